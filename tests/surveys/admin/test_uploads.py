"""What must not be imported is refused with its cause, and leaves nothing behind."""

import gzip
import io
import pickle
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from surveys import files
from surveys.models import Study
from tests.explain.data.helpers import zipped as zip_of
from tests.exploring import url
from tests.studies import PAPER_BLOCKS

NEW = "/admin/surveys/study/add/"


def zipped(name, content):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize(
    ("start", "name", "content", "cause"),
    [
        ("paper", "data.pkl", lambda: pickle.dumps({"text": ["a"]}), "pickle"),
        ("paper", "outside.zip", lambda: zipped("../cats/1.png", b"x"), "outside"),
        ("paper", "bomb.zip", lambda: zipped("cats/1.png", bytes(50 << 20)), "expands"),
        ("paper", "bomb.csv.gz", lambda: gzip.compress(bytes(50 << 20)), "expands"),
        ("file", "deep.yaml", lambda: b"a: " + b"[" * 5000, "nested more than 20 levels"),
        ("file", "large.yaml", lambda: b"#" * 1_000_001, "at most 1,000,000 bytes"),
    ],
)
def test_a_dangerous_file_starts_no_study(admin_client, start, name, content, cause):
    stored = set(files.stored_names())
    data = {"slug": "new", "items": 3, "source" if start == "paper" else "file": SimpleUploadedFile(name, content())}
    assert cause in admin_client.post(f"{NEW}?start={start}", data).text
    assert (Study.objects.count(), set(files.stored_names())) == (0, stored)


def test_the_columns_are_suggested_from_the_file_that_will_be_read(admin_client):
    rows = "".join(f"{n},a review of some length {n},{n % 2}\n" for n in range(10))
    entries = {"sample_submission.csv": "id,guess\n1,0\n", "test.csv": "id,review\n1,so so\n"}
    source = SimpleUploadedFile("a.zip", zip_of(entries | {"train.csv": "id,review,liked\n" + rows}))
    admin_client.post(f"{NEW}?start=paper", {"slug": "new", "items": 3, "source": source})
    dataset = Study.objects.get().spec.datasets["data"]
    assert (dataset.text, dataset.label) == ("review", "liked")


def test_an_oversized_upload_is_refused_with_the_limit(admin_client, settings):
    settings.MAX_UPLOAD_MB = 2
    response = admin_client.post(NEW, {"slug": "new", "source": SimpleUploadedFile("big.csv", bytes(3 << 20))})
    assert (response.status_code, response.text) == (413, "A request may have at most 2 MB.")


def test_pickled_weights_are_refused(admin_client, make_study):
    study = make_study(PAPER_BLOCKS[:1], build=False)
    weights = SimpleUploadedFile("model.safetensors", pickle.dumps({}))
    data = {"name": "mine", "dataset": "sentences", "architecture": "lstm", "weights": weights}
    assert "Pickles" in admin_client.post(url(study, "section", "models") + "?origin=weights", data).text
    assert "mine" not in Study.objects.get().spec.models
