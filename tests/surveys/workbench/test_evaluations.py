import csv
import io
import zipfile

import pytest

from explain.evaluation import run
from surveys.admin.evaluations import MOST_UNFINISHED
from surveys.building.loading import load_classifier, load_dataset
from surveys.errors import StudyError
from surveys.models import Researcher
from surveys.workbench.makers import evaluation
from tests.exploring import url, work


def start(client, study, **options):
    fields = {"model": "lstm", "examples": 4, "methods": ["cd", "saliency"]} | options
    return client.post(url(study, "new_evaluation", "deletion"), fields)


def test_each_evaluation_is_offered_for_the_models_that_it_suits(client, study):
    offered = {kind.name: models for kind, models in client.get(url(study, "evaluate")).context["kinds"]}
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
    assert all(f">{cell}</td>" in text for row in table.cells for cell in row)
    archive = zipfile.ZipFile(io.BytesIO(client.get(page + "download/").getvalue()))
    assert set(archive.namelist()) == {"deletion.json", "deletion.md", "deletion-1.png", "deletion-1.csv"}
    _, *rows = csv.reader(archive.read("deletion-1.csv").decode("utf-8-sig").splitlines())
    assert [float(row[1]) for row in rows] == pytest.approx([row[1] for row in table.rows])

    client.force_login(Researcher.objects.create(username="other", is_staff=True))
    assert client.get(page + "download/").status_code == 404


def test_a_wrong_option_is_named_beside_its_field(client, study):
    assert "takes whole numbers" in start(client, study, examples="many").context["form"].errors["examples"][0]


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
