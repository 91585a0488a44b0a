import io
import json
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from surveys.studyfile import read_study_file
from tests.explain.models.samples import reviews

STUDY = """
slug: cues
title: Cues
datasets: {reviews: {path: reviews.csv}, few: {path: few.csv, held_out: 1}}
models: {cnn: {dataset: reviews, train: textcnn, epochs: 5}, weak: {weaken: cnn, permute: 0.1}}
"""


@pytest.fixture
def loaded(db, tmp_path):
    data = reviews()
    rows = [f"{text},{data.classes[label]}" for text, label in zip(data.train.inputs, data.train.labels, strict=True)]
    (tmp_path / "reviews.csv").write_text("\n".join(["text,label", *rows]))
    (tmp_path / "few.csv").write_text("text,label\na dull film,bad\na superb film,good")
    (tmp_path / "study.yaml").write_text(STUDY)
    call_command("load_study", tmp_path / "study.yaml", stdout=io.StringIO())


def test_a_model_is_evaluated_on_another_dataset_and_the_results_are_saved(loaded, tmp_path):
    out, arguments = io.StringIO(), ["--model", "cnn", "--dataset", "few", "--set", "lengths=1", "--set", "top=1"]
    call_command("evaluate_explanations", "cues", "top_phrases", *arguments, "--out", tmp_path / "out", stdout=out)
    assert "Top phrases for the class good" in out.getvalue()
    tables = json.loads((tmp_path / "out" / "top_phrases.json").read_text())["tables"]
    assert [table["rows"][0][1] for table in tables] == ["dull", "superb"]


def test_mistakes_get_a_message_that_names_the_choices(loaded):
    for arguments, message in [
        ([], "with --model: cnn, weak"),
        (["--model", "cnn", "--dataset", "other"], "with --dataset: reviews, few"),
        (["--set", "examples"], "OPTION=VALUE"),
        (["--model", "cnn", "--set", "seed=1"], "no option 'seed'"),
    ]:
        with pytest.raises(CommandError, match=message):
            call_command("evaluate_explanations", "cues", "deletion", *arguments)


@pytest.mark.parametrize("slug", ["evaluation-acd", "evaluation-textcnn"])
def test_the_example_study_files_are_valid(slug):
    assert read_study_file(Path(__file__).parents[3] / "examples" / f"{slug}.yaml").slug == slug
