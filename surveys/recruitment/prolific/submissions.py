"""Prolific's record of who took part, from its export or its API. Demographics and addresses are never kept."""

import re
from collections.abc import Iterable
from pathlib import Path

from explain.readers.tables import read_table
from surveys.errors import USER_ERRORS, StudyError
from surveys.lifecycle import locked
from surveys.models import Study, Submission
from surveys.recruitment.prolific.client import Client, field

APPROVED, AWAITING_REVIEW = "APPROVED", "AWAITING REVIEW"
STATUSES = (APPROVED, AWAITING_REVIEW, "SCREENED OUT", "ACTIVE", "RESERVED", "REJECTED", "TIMED-OUT", "RETURNED")
"""Of someone's several submissions, the one whose status comes first here counts."""
WITHHELD = {"consent_revoked", "data_expired"}
PARTICIPANT, STATUS, SUBMISSION, CODE = "Participant id", "Status", "Submission id", "Completion code"


def read_export(source: Path | bytes, name: str | None = None) -> tuple[list[Submission], list[str]]:
    """The submissions, and the reader's notes on what it left out or had to guess."""
    try:
        table = read_table(source, [PARTICIPANT, STATUS], optional=[SUBMISSION, CODE], name=name)
    except USER_ERRORS as error:
        raise StudyError(f"{error} Give the CSV file that “Download demographic data” saves on Prolific.") from None
    blank = [""] * len(table.rows)
    cells = (table.columns.get(column, blank) for column in (PARTICIPANT, SUBMISSION, STATUS, CODE))
    submissions = []
    for row, person, submission, status, code in zip(table.rows, *cells, strict=True):
        if status and not (person or submission):
            raise StudyError(f"Row {row} of the export has no participant id.")
        if person or status:  # Other rows are a footer, such as a total.
            submissions.append(_submission(person, submission, status, code))
    if not submissions:
        raise StudyError("The export lists no submissions.")
    return _one_each(submissions), table.notes


def read_from_api(client: Client, prolific_id: str) -> list[Submission]:
    return _one_each(
        _submission(
            row.get("participant_id") or "",
            row["id"],
            field(row, "status"),
            row.get("study_code") or "",
            bonus_cents=round(sum(row.get("bonus_payments") or ())),
        )
        for row in client.listing("submissions/", study=prolific_id)
    )


def store_submissions(study: Study, submissions: list[Submission]) -> None:
    """They take the place of those read before."""
    with locked(study):
        if study.ids_purged and not study.recruitment_ids.exists():
            raise StudyError("This study’s recruitment ids have been deleted, so there is nothing to compare with.")
        study.submissions.all().delete()
        for submission in submissions:
            submission.study = study
        Submission.objects.bulk_create(submissions)


def _submission(person: str, submission: str, status: str, code: str, bonus_cents: int = 0) -> Submission:
    status = next((known for known in STATUSES if _letters(known) == _letters(status)), status.upper())
    person, submission = ("" if each.lower() in WITHHELD else each.lower() for each in (person, submission))
    return Submission(participant_id=person, prolific_id=submission, status=status, code=code, bonus_cents=bonus_cents)


def _one_each(submissions: Iterable[Submission]) -> list[Submission]:
    people: dict[str, Submission] = {}
    for each in sorted(submissions, key=lambda each: (*STATUSES, each.status).index(each.status)):
        if (first := people.setdefault(each.participant_id or each.prolific_id, each)) is not each:
            first.bonus_cents += each.bonus_cents
    return [each for key, each in people.items() if key]


def _letters(status: str) -> str:
    return re.sub("[^A-Z]", "", status.upper())
