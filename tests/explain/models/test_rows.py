"""Models of tables: the built-in network, and anything with predict_proba."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from explain import models, render
from explain.data import read_dataset
from explain.errors import ExplainError
from explain.examples import explain_example
from explain.explanation import Explanation
from explain.modalities import MODALITIES

FEATURES = ["rate", "job", "age", "owner", "debt"]
FACTORY, MADE = f"{__name__}.factory", {}


def factory():
    return MADE["model"]


@pytest.fixture(scope="module")
def frame():
    """Rate and debt interact. Age and the job have effects of their own."""
    rng, count = np.random.default_rng(0), 4000
    rate, age, debt = rng.normal(size=(3, count))
    job = rng.choice(["clerk", "cook", "nurse"], count, p=[0.5, 0.3, 0.2])
    odds = 3 * rate * debt + 1.5 * age + 2 * (job == "cook")
    columns = [(0.1 + rate / 100).round(3), job, (40 + 10 * age).round(), rng.random(count) < 0.3, debt.round(2)]
    frame = pd.DataFrame(dict(zip(FEATURES, columns, strict=True)))
    frame.loc[::20, ["job", "age"]] = np.nan
    return frame.assign(risk=(rng.logistic(size=count) < odds).astype(int))


@pytest.fixture(scope="module")
def dataset(frame, tmp_path_factory):
    frame.to_csv(path := tmp_path_factory.mktemp("rows") / "loans.csv", index=False)
    return read_dataset(path, features=FEATURES, label="risk", classes={"1": "good", "0": "bad"})


@pytest.fixture(scope="module")
def mlp(dataset):
    return models.train("mlp", dataset, seed=0)


def reloaded(classifier, folder):
    with (folder / "model").open("wb") as file:
        classifier.save(file)
    return models.Classifier.load(folder / "model")


def typical_row(dataset):
    train = pd.DataFrame(dataset.train.inputs)
    numbers = {name: train[name].quantile(0.5, interpolation="lower") for name in ("rate", "age", "debt")}
    return numbers | {"job": "clerk", "owner": False}


def test_a_feature_s_score_is_what_it_changes_from_the_typical_row(mlp, dataset, tmp_path):
    row = {"rate": 0.11, "job": "nurse", "age": None, "owner": True, "debt": 1.5}
    explanation = Explanation.from_bytes(explain_example(reloaded(mlp, tmp_path), row, "occlusion").to_bytes())
    changed = [row | {name: typical_row(dataset)[name]} for name in FEATURES]
    own, *others = logit(mlp.probabilities([row, *changed])[:, 1].astype(float))

    scores = explanation.attribution.scores
    assert_allclose(scores[0] - scores[1], own - np.array(others), atol=1e-3)
    assert [feature.value for feature in explanation.features] == ["0.11", "nurse", "not known", "True", "1.5"]
    assert render.draw(explanation).reading == ("bars", "two_classes", "typical_row")


def test_acd_shows_the_planted_interaction_first(mlp, dataset):
    rows = [row for row in dataset.held_out.inputs if abs((row["rate"] - 0.1) * 100 * row["debt"]) > 1][:10]
    figures = [render.draw(explain_example(mlp, row, "acd")) for row in rows]
    assert ["<bdi>rate + debt</bdi>" in figure.html for figure in figures] == [True] * 10


def test_weakening_loses_the_accuracy_asked_for(mlp, dataset):
    weak, _ = models.weaken_by(mlp, 0.1, dataset, seed=0)
    strong, weak = (
        np.mean(m.probabilities(dataset.held_out.inputs).argmax(1) == dataset.held_out.labels) for m in (mlp, weak)
    )
    assert strong > 0.75  # Always saying "good" is right for 57%.
    assert strong - weak == pytest.approx(0.1, abs=0.025)


def test_a_typed_row_is_the_row_that_was_written_out(mlp, dataset):
    table = MODALITIES["table"]
    for row in [*dataset.held_out.inputs[:50], dataset.held_out.inputs[0] | {"debt": 1.234, "age": None}]:
        assert mlp.prepare(table.read(table.write(row))).x.tolist() == mlp.prepare(row).x.tolist()
    for change, message in ({"job": "pilot"}, "job has no value 'pilot'"), ({"age": "old"}, "'old' is not a number"):
        with pytest.raises(ExplainError, match=message):
            mlp.prepare(row | change)
    with pytest.raises(ExplainError, match="no value for rate"):
        mlp.prepare({})


def pipeline(frame):
    steps = make_column_transformer((OneHotEncoder(), ["job", "owner"]), remainder=SimpleImputer())
    return make_pipeline(steps, LogisticRegression(max_iter=500)), frame[FEATURES[::-1]]


def boosted(frame):
    return HistGradientBoostingClassifier(max_iter=15), frame[FEATURES].astype({"job": "category"})


@pytest.mark.parametrize("make", [pipeline, boosted])
def test_a_model_with_predict_proba_gives_its_own_probabilities(make, frame, dataset, tmp_path):
    model, inputs = make(frame)
    MADE["model"] = model.fit(inputs, frame["risk"])
    classifier = reloaded(models.from_factory(FACTORY, dataset), tmp_path)
    places = [int(name.removeprefix("row ")) - 2 for name in dataset.held_out.names]

    assert classifier.classes == ("bad", "good")
    assert_allclose(
        classifier.probabilities(dataset.held_out.inputs), model.predict_proba(inputs.iloc[places]), atol=1e-6
    )
    row = inputs.iloc[[places[0]] * 2].copy()
    row.iloc[1, row.columns.get_loc("age")] = typical_row(dataset)["age"]
    scores = explain_example(classifier, dataset.held_out.inputs[0], "occlusion").attribution.scores
    assert scores[0, 2] - scores[1, 2] == pytest.approx(-np.diff(model.decision_function(row))[0], abs=1e-6)


def test_the_sampling_methods_recover_a_logistic_regression_s_terms(frame, dataset):
    model, inputs = pipeline(frame)
    MADE["model"] = model.fit(inputs, frame["risk"])
    classifier, row = models.from_factory(FACTORY, dataset), dataset.held_out.inputs[1]
    terms, *others = (
        -np.diff(explain_example(classifier, row, method).attribution.scores, axis=0)[0]
        for method in ("occlusion", "shap", "lime")
    )
    assert_allclose(others[0], terms, atol=1e-6)
    assert_allclose(others[1], terms, atol=0.05 * np.abs(terms).max())


def test_what_such_a_model_cannot_do_is_refused(frame, tmp_path):
    frame.to_csv(tmp_path / "loans.csv")
    numbers = read_dataset(tmp_path / "loans.csv", features=["rate", "debt"], label="risk", held_out=1)
    forests = [RandomForestClassifier(3, random_state=seed) for seed in (0, 1)]
    first, second = (forest.fit(frame[["rate", "debt"]].to_numpy(), frame["risk"]) for forest in forests)
    MADE["model"] = {"model": first, "classes": ["0", "1"]}
    classifier = models.from_factory(FACTORY, numbers)

    for method in "ig", "cd":
        with pytest.raises(ExplainError, match="has no gradients"):
            explain_example(classifier, numbers.held_out.inputs[0], method)
    with pytest.raises(ExplainError, match="no weights to permute"):
        models.weaken(classifier, 0.5, seed=0)
    MADE["model"] = second
    with pytest.raises(ExplainError, match="now returns another model"):
        reloaded(classifier, tmp_path)
