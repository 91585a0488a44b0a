import csv
from statistics import fmean

import numpy as np
import pytest
import torch

from surveys import files, lifecycle
from surveys.building.loading import load_classifier, load_dataset, load_explanation
from surveys.building.makers import deletion
from surveys.building.plan import Plan
from surveys.building.progress import start_build
from surveys.building.running import build_here
from surveys.participant.simulation import simulate_participant
from surveys.results.report import study_report
from surveys.results.study_answers import StudyAnswers
from surveys.spec import parse_spec
from tests.studies import IMAGE_MODELS, study_data


def blocks(*methods, items=2):
    return [{"ask": "choose_model", "models": IMAGE_MODELS, "methods": list(methods), "items": items}]


def cells_of(study):
    return [study.artifact("deletion", name).summary for name in study.artifacts["deletion"]]


def by_hand(study, stimulus):
    """Zero the highest-scoring pixels and run the model."""
    classifier = load_classifier(study.artifacts["model"][stimulus.model])
    x = classifier.prepare(load_dataset(study.artifacts["dataset"]["digits"]).held_out.inputs[stimulus.example]).x
    scores = load_explanation(stimulus.figure.summary["explanation"]).attribution.scores[0]
    order, batch = np.argsort(-scores.ravel(), kind="stable"), x.repeat(11, 1, 1, 1)
    for step in range(1, 11):
        batch[step].view(-1)[torch.from_numpy(order[: -(-784 * 5 * step // 100)])] = 0
    probabilities = classifier.logits(batch).softmax(1)
    curve = probabilities[:, probabilities[0].argmax()]
    return float(curve[0] - curve[1:].mean())


def test_the_report_sets_the_deletion_score_beside_the_human_result(make_study):
    study = make_study(blocks("cd", "saliency"))
    for _ in range(3):
        simulate_participant(study, {})
    report = study_report(StudyAnswers(study, simulated=True))
    written = report.files()["tables/deletion-choose-model-digits.csv"].decode("utf-8-sig")
    rows = {row["Method"]: row for row in csv.DictReader(written.splitlines())}

    for human in report.results.analyses[0].methods:
        assert float(rows[human.method]["Human mean"]) == human.mean
        for model in IMAGE_MODELS:
            expected = fmean(by_hand(study, each) for each in study.stimuli.filter(model=model, method=human.method))
            assert float(rows[human.method][f"Deletion, {model}"]) == pytest.approx(expected, abs=1e-4)


def test_uploaded_scores_get_one_and_the_control_does_not(make_study, tmp_path):
    design = blocks("none", "mine", items=1)
    study = make_study(design, methods={"mine": {}}, build=False)
    start_build(study)
    build_here(study)
    (plan := Plan(study)).add_stimuli()
    scores = np.random.default_rng(0).normal(size=(5, 28, 28))
    np.savez(tmp_path / "mine.npz", **{plan.figure_id(view): scores for view in plan.views()})
    with (tmp_path / "mine.npz").open("rb") as file:
        uploads = {"mine.npz": lifecycle.Upload("mine.npz", files.store("sources", file))}
    lifecycle.edit_study(study, parse_spec(study_data(design, methods={"mine": {"file": "mine.npz"}})), uploads)
    start_build(study)
    build_here(study)

    cells = cells_of(study)
    assert {(cell["model"], cell["method"]) for cell in cells} == {("cnn", "mine"), ("cnn-weak", "mine")}
    for cell in cells:
        expected = [by_hand(study, each) for each in study.stimuli.filter(model=cell["model"], method="mine")]
        assert sorted(cell["scores"]) == pytest.approx(sorted(expected), abs=1e-4)


def test_a_build_ends_well_when_the_scores_cannot_be_computed(make_study, monkeypatch):
    def fail(*args):
        raise MemoryError

    monkeypatch.setattr(deletion, "make", fail)
    study = make_study(blocks("lrp", items=1))
    assert study.build_state == "ready"
    assert [job.state for job in study.jobs.filter(kind="deletion")] == ["failed"] * 2


def test_few_large_pictures_are_scored(make_study, monkeypatch):
    monkeypatch.setattr(deletion, "LARGEST_SMALL_SIDE", 27)
    monkeypatch.setattr(deletion, "MOST_PHOTOGRAPHS", 3)
    study = make_study(blocks("saliency", items=3))
    assert [len(cell["scores"]) for cell in cells_of(study)] == [3, 3]
