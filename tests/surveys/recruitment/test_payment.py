import csv
import io
from urllib.parse import quote

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from surveys.recruitment.erasure import withdraw
from surveys.recruitment.exclusions import exclude
from surveys.recruitment.prolific import Submission, read_submissions
from tests.fieldwork import CHOICES, COMPREHENSION, PROLIFIC, RATING, consent, prolific_link, run_of

HEADER = "Submission id,Participant id,Status,Started at,Time taken,Completion code,Age\n"
EXPORT = HEADER + (
    "s1,done,AWAITING REVIEW,2026-01-05T10:00:00Z,600,DONE42,31\n"
    "s2,excluded,AWAITING REVIEW,2026-01-05T10:00:00Z,600,NOCODE,DATA_EXPIRED\n"
    "s3,withdrew,AWAITING REVIEW,2026-01-05T10:00:00Z,600,DONE42,40\n"
    "s4,paid,APPROVED,2026-01-05T10:00:00Z,600,DONE42,22\n"
    "s5,slow,TIMED-OUT,2026-01-05T10:00:00Z,,,25\n"
    "s6,quit,AWAITING REVIEW,2026-01-05T10:00:00Z,20,DONE42,25\n"
    "s7,CONSENT_REVOKED,RETURNED,CONSENT_REVOKED,,,CONSENT_REVOKED\n"
    "s8,misread,REJECTED,2026-01-05T10:00:00Z,60,MISREAD,50\n"
    "s9,stranger,AWAITING REVIEW,2026-01-05T10:00:00Z,5,DONE42,19\n"
    "s0,done,RETURNED,2026-01-04T10:00:00Z,,,31\n"
)


@pytest.fixture
def study(make_study):
    study = make_study([COMPREHENSION], recruitment=PROLIFIC | {"bonus": 0.5})
    runs = {}
    for pid in "done", "excluded", "withdrew", "paid", "slow", "recent":
        runs[pid] = consent(prolific_link(pid))
        runs[pid].finish()
    exclude(run_of(runs["excluded"]), "a bot, perhaps")
    withdraw(run_of(runs["withdrew"]))
    consent(prolific_link("quit"))
    consent(prolific_link("revoked", "s7"))
    consent(prolific_link("misread")).finish(lambda screen: {"q1": "2"})
    return study


def list_payments(folder, export):
    (folder / "export.csv").write_text(export)
    call_command("list_payments", "trial", "--prolific", folder / "export.csv", "--out", folder / "out")
    return {path.name: path.read_bytes().decode() for path in (folder / "out").iterdir()}


def test_the_two_records_are_compared_and_the_lists_written(study, tmp_path):
    lists = list_payments(tmp_path, EXPORT)

    assert lists["approve.txt"] == "done\nexcluded\nwithdrew\n"
    assert lists["bonuses.txt"] == "done,0.50\nexcluded,0.50\nwithdrew,0.50\npaid,0.50\n"
    rows = list(csv.DictReader(io.StringIO(lists["comparison.csv"])))
    assert sorted((row["recruitment_id"], row["finding"]) for row in rows) == [
        ("done", "approve"),
        ("excluded", "approve"),
        ("misread", "records differ"),
        ("paid", "records agree"),
        ("quit", "records differ"),
        ("recent", "only in this study"),
        ("revoked", "records agree"),
        ("slow", "records differ"),
        ("stranger", "only on Prolific"),
        ("withdrew", "approve"),
    ]


def test_the_bonus_counts_right_answers(make_study, tmp_path):
    make_study([CHOICES], recruitment=PROLIFIC | {"bonus": 0.1, "bonus_per_right_answer": 0.025})
    visitor = consent(prolific_link("done"))
    visitor.to_question()
    for number, trial in enumerate(run_of(visitor).trials.filter(kind="question").order_by("position")):
        right = trial.facts["strong"]
        visitor.post(choice=right if number < 3 else "AB".replace(right, ""))
    assert list_payments(tmp_path, EXPORT)["bonuses.txt"] == "done,0.18\n"


def test_an_export_that_went_through_a_spreadsheet_reads_the_same():
    saved = "Batch 1\n\n" + EXPORT.replace(",", ";").replace("AWAITING REVIEW", " Awaiting review ").upper()
    saved = saved.replace("TIMED-OUT", "timed_out").replace("\n", "\r\n")
    assert read_submissions(saved.encode("utf-16")) == read_submissions(EXPORT.encode())
    assert Submission("", "s7", "RETURNED", "") in read_submissions(EXPORT.encode())


@pytest.mark.parametrize(
    ("export", "message"),
    [("id,age\n1,2\n", "no column 'Participant id' or 'Status'"), (f"{HEADER},,APPROVED,,,,\n", "Row 2")],
)
def test_another_file_is_refused_with_the_reason(study, tmp_path, export, message):
    with pytest.raises(CommandError, match=message):
        list_payments(tmp_path, export)


def test_the_payment_page_compares_an_upload(study, admin_client):
    url = reverse("admin:study_payment", args=[study.pk])
    page = admin_client.post(url, {"export": SimpleUploadedFile("export.csv", EXPORT.encode())}).text

    assert "readonly>done\nexcluded\nwithdrew\n</textarea>" in page
    assert "Prolific allows no rejection for this" in page
    assert "has no column" in admin_client.post(url, {"export": SimpleUploadedFile("a.csv", b"a,b\n1,2\n")}).text
    assert [account.recruitment_id for account in admin_client.get(url, {"q": "P0004"}).context["page"]] == ["paid"]


def test_script_and_formula_ids_stay_text(make_study, admin_client, tmp_path):
    study = make_study([RATING], recruitment=PROLIFIC)
    script = consent(prolific_link(quote("<script>alert(1)</script>")))
    consent(prolific_link(quote("=1+1"))).finish()
    pages = [
        admin_client.get(reverse("admin:study_payment", args=[study.pk])).text,
        admin_client.get(reverse("admin:study_manage_participant", args=[study.pk, run_of(script).pk])).text,
    ]

    assert all("&lt;script&gt;alert(1)" in page and "<script>alert" not in page for page in pages)
    assert "<script>alert" not in "".join(screen.html for screen in script.seen)
    assert "\n'=1+1,P0002,completed" in admin_client.get(reverse("admin:study_recruitment_ids", args=[study.pk])).text
    assert "\n'=1+1,P0002" in list_payments(tmp_path, EXPORT)["comparison.csv"]
