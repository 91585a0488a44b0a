import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from explain.errors import ExplainError
from explain.evaluation import run
from explain.evaluation.deletion import deletion_score
from explain.examples import explain_example
from explain.modalities.image import preparing
from tests.explain.models.samples import reviews, squares, trained


def test_the_score_of_a_picture_is_the_mean_fall_as_its_top_blocks_are_zeroed():
    classifier, picture = trained("mnist_cnn"), squares().held_out.inputs[0]
    explanation = explain_example(classifier, picture, "ig", unit=4)
    x, target = classifier.prepare(picture).x, explanation.attribution.targets[0]
    ranked, probabilities = np.argsort(-explanation.attribution.scores[0].ravel()), []
    for percentage in range(0, 51, 5):
        changed = x.clone()
        for row, column in (divmod(block, 4) for block in ranked[: math.ceil(16 * percentage / 100)]):
            changed[:, 4 * row : 4 * row + 4, 4 * column : 4 * column + 4] = 0
        probabilities.append(classifier.module(changed[None]).softmax(1)[0, target].item())
    expected = probabilities[0] - np.mean(probabilities[1:])
    assert deletion_score(classifier, picture, explanation) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("text", "predicted"), [("awful film", 0), ("superb film", 1)])
def test_two_class_text_loses_the_evidence_for_whichever_class_is_predicted(text, predicted):
    classifier = trained("textcnn")
    network, ids = classifier.module, classifier.prepare(text).x[None]
    without_cue = network.embedding(ids) * torch.tensor([0.0, 1])[:, None]
    after = network.output(network.features(without_cue, ids > 0)).softmax(1)[0, predicted].item()
    score = deletion_score(classifier, text, explain_example(classifier, text, "occlusion"))
    assert score == pytest.approx(classifier.probabilities([text])[0, predicted] - after, abs=1e-5)


def test_a_photographs_pixel_scores_are_removed_in_the_blocks_that_other_methods_use(monkeypatch):
    monkeypatch.setattr(preparing, "unit_for", lambda pixels: 5)
    classifier, picture = trained("mnist_cnn"), squares().held_out.inputs[0]
    by_pixel, by_block = (explain_example(classifier, picture, "gradient_x_input", unit=unit) for unit in (1, 5))
    assert deletion_score(classifier, picture, by_pixel) == deletion_score(classifier, picture, by_block)


def test_coarser_scores_are_removed_in_those_blocks_too(monkeypatch):
    monkeypatch.setattr(preparing, "unit_for", lambda pixels: 4)
    classifier, picture = trained("mnist_cnn"), squares().held_out.inputs[0]
    coarse = explain_example(classifier, picture, "shap")
    assert coarse.attribution.unit == 8
    fine = replace(coarse.attribution, scores=coarse.attribution.scores.repeat(2, 1).repeat(2, 2), unit=4)
    assert deletion_score(classifier, picture, coarse) == deletion_score(
        classifier, picture, replace(coarse, attribution=fine)
    )


def test_unsigned_scores_of_two_class_text_are_ranked_by_their_size():
    classifier, text = trained("lstm"), "a superb film"
    signed = explain_example(classifier, text, "occlusion")
    sizes = replace(signed.attribution, scores=np.array([[0.0, 1, 0], [0, 2, 0]]), signed=False)
    cue_first = replace(signed.attribution, scores=np.array([[0.0, 1, 0], [0, 0, 0]]))
    found, expected = (deletion_score(classifier, text, replace(signed, attribution=a)) for a in (sizes, cue_first))
    assert found == expected > 0


def test_the_control_condition_has_no_score():
    assert deletion_score(trained("lstm"), "dull", explain_example(trained("lstm"), "dull", "none")) is None


def test_methods_beat_chance_and_one_without_rules_is_named_and_left_out():
    shares = []
    evaluation = run("deletion", trained("lstm"), reviews(), examples=6, progress=shares.append)
    (table,) = evaluation.tables
    scores = {method: score for method, score, _ in table.rows}
    assert min(scores[method] for method in ("acd", "cd", "ig", "occlusion")) > 1.5 * scores["Random"] > 0
    assert "lrp" not in scores
    assert "Left out: lrp" in table.note
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_it_is_an_error_when_no_method_can_explain_the_model():
    with pytest.raises(ExplainError, match="no rule"):
        run("deletion", trained("lstm"), reviews(), methods="lrp")


def test_a_pictures_hierarchy_is_scored_by_its_order_and_not_as_cd():
    table = run("deletion", trained("mnist_cnn"), squares(), examples=3, methods="acd,cd").tables[0]
    acd, cd, chance = (score for _, score, _ in table.rows)
    assert acd != cd
    assert min(acd, cd) > chance
