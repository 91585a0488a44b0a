import csv
import io
import sys
import zipfile

import pytest

from explain.evaluation import run
from surveys.building import code
from surveys.building.loading import load_classifier, load_dataset
from surveys.errors import StudyError
from surveys.models import RegisteredCode, Researcher
from surveys.workbench.evaluations import MOST_UNFINISHED, result_of
from surveys.workbench.makers import evaluation
from tests.exploring import BLOCKS, url, work


def start(client, study, **options):
    fields = {"model": "lstm", "examples": 4, "methods": ["cd", "saliency"]} | options
    return client.post(url(study, "new_evaluation", "deletion"), fields)


def test_each_evaluation_is_offered_for_the_models_that_it_suits(client, study):
    offered = {kind["name"]: kind["models"] for kind in client.get(url(study, "evaluate")).context["kinds"]}
    assert offered["deletion"] == ["lstm", "lstm-weak", "cnn", "cnn-weak"]
    assert offered["robustness"] == ["cnn", "cnn-weak"]
    assert offered["filter_removal"] == []
    assert 'value="1, 3, 5, 8"' in client.get(url(study, "new_evaluation", "top_phrases")).text


def test_the_page_and_the_download_hold_the_librarys_result(client, study):
    page = start(client, study).url
    assert "No worker is running" in client.get(page).text
    work()

    sources = load_classifier(study.artifacts["model"]["lstm"]), load_dataset(study.artifacts["dataset"]["sentences"])
    (table,) = run("deletion", *sources, seed=1, examples=4, methods=["cd", "saliency"]).tables
    text = client.get(page).text
    assert all(f">{score:z.3f}</td>" in text for _, score, _ in table.rows)
    archive = zipfile.ZipFile(io.BytesIO(client.get(page + "download/").getvalue()))
    assert set(archive.namelist()) == {"deletion.json", "deletion.md", "deletion-1.png", "deletion-1.csv"}
    _, *rows = csv.reader(archive.read("deletion-1.csv").decode("utf-8-sig").splitlines())
    assert [float(row[1]) for row in rows] == pytest.approx([row[1] for row in table.rows])

    client.force_login(Researcher.objects.create(username="other", is_staff=True))
    assert client.get(page + "download/").status_code == 404


def test_a_wrong_option_is_named_beside_its_field(client, study):
    assert "should be a valid integer" in start(client, study, examples="many").context["form"].errors["examples"][0]


def test_a_failure_shows_its_cause_and_can_be_tried_again(client, study, monkeypatch):
    def fail(*args, **options):
        raise StudyError("The disk is full.")

    page = start(client, study).url
    with monkeypatch.context() as patch:
        patch.setattr(evaluation, "run", fail)
        work()
    assert "The disk is full." in client.get(page).text

    page = client.post(page + "retry/").url
    work()
    assert "Deletion score" in client.get(page).text


def test_only_so_many_wait_until_one_is_cancelled(client, study):
    pages = [start(client, study, examples=n + 1).url for n in range(MOST_UNFINISHED)]
    assert "Wait for one to end" in start(client, study, examples=50).text
    client.post(pages[0] + "remove/")
    assert start(client, study, examples=50).status_code == 302


def test_a_run_is_removed_only_after_a_question(client, study):
    page = start(client, study).url
    work()
    assert f'href="{page}remove/"' in client.get(page).text
    assert "Remove “Deletion: lstm”?" in client.get(page + "remove/").text
    assert client.get(page).status_code == 200
    client.post(page + "remove/")
    assert client.get(page).status_code == 404


def test_a_studys_own_methods_are_scored_even_under_a_built_in_name(client, owner, make_study, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "evaluated.py").write_text("def first(model, x, target): return [0] * len(x)")
    code.register("evaluated.first", RegisteredCode.Kind.METHOD, tmp_path)
    methods = {"ig": {"built_in": "occlusion"}, "Mine": {"python": "evaluated.first"}, "saliency": {}}
    study = make_study(BLOCKS, owner=owner, methods=methods)

    offered = client.get(url(study, "new_evaluation", "deletion")).context["form"].initial["methods"]
    assert "Mine" in offered
    assert "saliency" not in offered
    start(client, study, methods=["ig", "occlusion", "Mine"])
    work()
    scores = {row[0]: row[1] for row in result_of(study.jobs.get(kind="evaluation"))["tables"][0]["rows"]}
    assert scores["ig"] == scores["occlusion"] > scores["Mine"]
