import csv
import re
from datetime import timedelta

from django.utils import timezone

from surveys.models import Answer


def rows_in(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_the_export_gives_the_same_numbers_as_the_study(piloted, command, analysed, tmp_path):
    piloted.participants.filter(number=2).update(exclusion="=too fast")
    long_ago = timezone.now() - timedelta(days=2)
    piloted.participants.filter(number=5).update(state="active", position=4, seen_at=long_ago, finished_at=None)
    Answer.objects.filter(page__participant__number=5, page__position__gte=4).delete()
    command("export_results", "trial", "--simulated", "--out", tmp_path)

    expected = analysed("--simulated")
    assert (expected["n_participants"], expected["n_excluded"], expected["simulated"]) == (10, 2, True)
    assert analysed("--csv", tmp_path / "responses_all.csv") == expected
    assert analysed("--csv", tmp_path / "responses.csv")["analyses"] == expected["analyses"]
    assert len(rows_in(tmp_path / "responses.csv")) == 10 * 12

    people = rows_in(tmp_path / "participants.csv")
    assert [(p["outcome"], p["exclusion"]) for p in people if p["outcome"] != "counted"] == [
        ("excluded", "'=too fast"),
        ("dropped out", ""),
    ]


def test_the_export_is_anonymous_and_its_codebook_explains_every_column(piloted, command, tmp_path):
    command("export_results", "--simulated", "--out", tmp_path / "data")
    codebook = (tmp_path / "data/codebook.md").read_text()
    tokens = "|".join(piloted.participants.values_list("token", flat=True))
    for path in (tmp_path / "data").glob("*.csv"):
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        assert not re.search(rf"{tokens}|\d{{4}}-\d\d-\d\d", path.read_text())
        assert all(f"| `{column}` |" in codebook for column in path.read_text("utf-8-sig").split()[0].split(","))
