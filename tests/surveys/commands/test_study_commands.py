import io
import json
from collections import Counter

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from PIL import Image

import explain
from surveys.admin.editing.changes import change_study
from surveys.building.loading import load_classifier, load_dataset
from surveys.models import Participant, Study
from surveys.results.responses import answers_by_block
from surveys.studyfile import parse_study_file


def run(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out)
    return out.getvalue()


def test_a_dumped_folder_loads_as_the_same_study(study, tmp_path):
    assert parse_study_file(run("dump_study", "trial").encode(), "dump") == study.spec

    run("dump_study", "trial", "--out", tmp_path)
    file = tmp_path / "trial.yaml"
    file.write_text(file.read_text().replace("slug: trial", "slug: again"))
    printed = run("load_study", file, "--open")

    again = Study.objects.get(slug="again", state="open")
    assert set(again.stimuli.values_list("key", "figure")) == set(study.stimuli.values_list("key", "figure"))
    assert "Participant link: http://127.0.0.1:8000/s/again/" in printed
    assert "Drawing" not in printed

    run("load_study", file)
    file.write_text(file.read_text().replace("seed: 1", "seed: 2"))
    with pytest.raises(CommandError, match="has been opened"):
        run("load_study", file)


@pytest.mark.parametrize("edit", [{"consent": "Approved by the board."}, {"recruitment": {"max_participants": 7}}])
def test_loading_a_file_again_never_silently_undoes_edits_made_in_the_admin(make_trials, tmp_path, edit):
    study = make_trials(open=False)
    run("dump_study", "trial", "--out", tmp_path / "before")
    change_study(study, lambda data: data.update(edit))
    edited = study.spec

    with pytest.raises(CommandError, match="edited in the admin"):
        run("load_study", tmp_path / "before/trial.yaml", "--open")
    assert (Study.objects.get().spec, Study.objects.get().state) == (edited, "draft")
    run("dump_study", "trial", "--out", tmp_path / "after")
    run("load_study", tmp_path / "before/trial.yaml", "--replace")
    assert Study.objects.get().spec != edited

    # A file that has the edits needs no option, and from then on the files lead again.
    change_study(study, lambda data: data.update(edit))
    run("load_study", tmp_path / "after/trial.yaml")
    run("load_study", tmp_path / "before/trial.yaml")


def test_a_missing_study_file_is_one_message(db):
    with pytest.raises(CommandError, match=r"There is no study file absent\.yaml"):
        run("load_study", "absent.yaml")


def test_simulated_participants_finish_and_take_no_seat(study):
    run("simulate_participants", "trial", "--count", 6, "--skill", "ig=1")

    assert Counter(Participant.objects.values_list("kind", "state", "seat")) == {("simulated", "completed", None): 6}
    answers = [answer for _, block, given in answers_by_block(study, "simulated") if block == 0 for answer in given]
    wrong = {answer.page.method for answer in answers if answer.value["choice"] != answer.page.facts["strong"]}
    assert wrong == {"acd", "cd", "occlusion"}
    with pytest.raises(CommandError, match="give one of acd, cd, ig, occlusion"):
        run("simulate_participants", "trial", "--skill", "lime=1")


def test_explain_input_writes_a_text_page_and_its_numbers(study, tmp_path):
    text = "not <b>bad</b> at all"
    run("explain_input", "--model", "lstm", "--text", text, "--methods", "acd,ig", "--out", tmp_path)

    numbers, classifier = (
        json.loads((tmp_path / "explanations.json").read_text()),
        load_classifier(study.artifacts["model"]["lstm"]),
    )
    expected = explain.attribute(classifier.module, classifier.prepare(text).x, "cd", targets=[1, 0])
    np.testing.assert_allclose(numbers["methods"]["acd"]["scores"], expected.scores, atol=1e-6)
    assert numbers["methods"]["acd"]["levels"][-1][0]["units"] == list(range(len(numbers["words"])))
    assert "<b>bad" not in (tmp_path / "explanations.html").read_text()


def test_explain_input_writes_pictures_for_a_named_class(study, tmp_path):
    load_dataset(study.artifacts["dataset"]["digits"]).held_out.inputs[0].save(tmp_path / "digit.png")
    run(
        "explain_input",
        "--model",
        "cnn",
        "--image",
        tmp_path / "digit.png",
        "--target",
        8,
        "--unit",
        4,
        "--out",
        tmp_path,
    )

    numbers = json.loads((tmp_path / "explanations.json").read_text())
    assert (numbers["classes"], np.shape(numbers["methods"]["ig"]["scores"])) == (["8"], (1, 7, 7))
    assert {Image.open(tmp_path / f"{method}.png").format for method in numbers["methods"]} == {"PNG"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "gru", "--text", "a"], "no built model 'gru'. It has: "),
        (["--model", "cnn", "--text", "a"], "classifies image data"),
        (["--model", "lstm", "--text", " "], "has no words"),
        (["--model", "lstm", "--text", "a", "--methods", "lemon"], "no method 'lemon'"),
        (["--model", "cnn", "--image", "absent.png"], r"absent\.png"),
    ],
)
def test_explain_input_names_a_mistake(study, tmp_path, arguments, message):
    with pytest.raises(CommandError, match=message):
        run("explain_input", *arguments, "--out", tmp_path)
