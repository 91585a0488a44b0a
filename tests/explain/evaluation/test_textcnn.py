import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from captum.attr import LayerGradientXActivation

import explain
from explain.data import Examples
from explain.errors import ExplainError
from explain.evaluation import run
from explain.evaluation.documents import Documents
from tests.explain.models.samples import reviews, trained


@pytest.mark.parametrize("method", ["lrp", "saliency"])
def test_batched_relevance_is_that_of_each_document_alone(method):
    classifier, targets = trained("textcnn", 3), torch.tensor([2, 0, 1, 2])
    texts = ["superb", "the plot was awful", "the " * 5995 + "plot was a weird cast", "this is strange"]
    documents = Documents(classifier, texts)
    relevance, means = documents.relevance(method, targets), documents.mean_vectors()
    for row, text in enumerate(texts):
        ids = classifier.prepare(text).x
        if method == "lrp":
            words = torch.tensor(explain.attribute(classifier.module, ids, method, targets=int(targets[row])).scores[0])
        else:  # The TextCNN paper's saliency is the signed gradient, summed over each word.
            saliency = LayerGradientXActivation(
                classifier.module, classifier.module.embedding, multiply_by_inputs=False
            )
            words = saliency.attribute(ids[None], target=int(targets[row]))[0].sum(1).detach()
        vectors = classifier.module.embedding(ids).detach()
        np.testing.assert_allclose(relevance.weighted[row], (words[:, None] * vectors).mean(0), atol=1e-4)
        np.testing.assert_allclose(means[row], vectors.mean(0), atol=1e-5)
        assert float(relevance.columns[row].sum()) == pytest.approx(float(words.sum()), abs=1e-3)


def naive_predictions(classifier, texts, name, count, rank):
    """One document at a time, by zeroing weights of a copy. With ReLUs, LRP's scores are gradient times input."""
    predictions = []
    for text in texts:
        network, ids = copy.deepcopy(classifier.module), classifier.prepare(text).x[None]
        embedded = network.embedding(ids)
        pooled = network.features(embedded, ids > 0)
        layer, logits = embedded if name == "column_removal" else pooled, network.output(pooled)[0]
        scores = [torch.autograd.grad(logit, layer, retain_graph=True)[0] * layer for logit in logits]
        removed = rank([score.flatten(0, -2).sum(0) for score in scores]).topk(count).indices
        (network.embedding if name == "column_removal" else network.output).weight.data[:, removed] = 0
        predictions.append(int(network(ids).argmax()))
    return np.array(predictions)


@pytest.mark.parametrize(("name", "count"), [("column_removal", 200), ("filter_removal", 60)])
def test_removal_agrees_with_zeroing_the_weights_for_one_document_at_a_time(name, count):
    classifier, held_out = trained("textcnn", 3), reviews(3).held_out
    largest, smallest, moves = run(name, classifier, reviews(3), counts=[count], source="Good").tables
    texts = [text for text, label in zip(held_out.inputs, held_out.labels, strict=True) if label == 1]
    assert largest.rows[1][:2] == [f"Class good ({len(texts)})", count]
    by_largest = naive_predictions(classifier, texts, name, count, lambda scores: scores[1])
    by_smallest = naive_predictions(classifier, texts, name, count, lambda scores: -scores[1].abs())
    assert largest.rows[1][-1] == pytest.approx(100 * np.mean(by_largest == 1))
    assert smallest.rows[1][-1] == pytest.approx(100 * np.mean(by_smallest == 1))
    assert largest.rows[0][-1] < largest.rows[0][2] <= smallest.rows[0][-1]

    assert "A: good. B: odd. C: bad." in moves.note
    by_difference = naive_predictions(classifier, texts, name, count, lambda scores: scores[1] - scores[2])
    column = moves.columns.index("LRP A − B")
    assert [row[column] for row in moves.rows] == [np.sum(by_difference == output) for output in (1, 2, 0)]


def test_two_classes_are_each_reported_and_have_no_table_of_moves():
    tables = run("filter_removal", trained("textcnn"), reviews(), counts="5").tables
    assert [[row[0] for row in table.rows] for table in tables] == [
        ["All (100)", "Class bad (50)", "Class good (50)"]
    ] * 2


def test_only_the_true_class_weighting_recovers_labels_that_the_text_does_not_hold():
    dataset = reviews()
    shuffled = np.random.default_rng(0).permutation(dataset.held_out.labels)
    dataset = replace(dataset, held_out=Examples(dataset.held_out.inputs, shuffled, dataset.held_out.names))
    predicted, true = (
        run("document_embeddings", trained("textcnn"), dataset, **options).tables[0]
        for options in ({}, {"weight_by": "true"})
    )
    assert predicted.columns == ["Classifier", "Unweighted", "Saliency", "LRP"]
    assert max(row[3] for row in predicted.rows) < 65
    assert max(row[3] for row in true.rows) > 90
    assert "leaks the label" in true.note


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("column_removal", {"counts": "50, 301"}, "has 300 embedding columns"),
        ("filter_removal", {"source": "other"}, "'other' for source: choose from bad, good"),
        ("document_embeddings", {"examples": 5}, "at least 20 held-out documents"),
    ],
)
def test_a_request_beyond_the_model_or_the_data_names_its_cause(name, options, message):
    with pytest.raises(ExplainError, match=message):
        run(name, trained("textcnn"), reviews(), **options)
