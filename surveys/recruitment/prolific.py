"""Reads the demographic export of a study on Prolific. The demographics themselves are never read."""

import re
from dataclasses import dataclass
from pathlib import Path

from explain.data.tables import read_table
from surveys.errors import StudyError

APPROVED, AWAITING_REVIEW = "APPROVED", "AWAITING REVIEW"
STATUSES = (APPROVED, AWAITING_REVIEW, "SCREENED OUT", "ACTIVE", "RESERVED", "REJECTED", "TIMED-OUT", "RETURNED")
"""Of someone's several submissions, the one whose status comes first here counts."""
WITHHELD = {"consent_revoked", "data_expired"}
PARTICIPANT, STATUS, SUBMISSION, CODE = "Participant id", "Status", "Submission id", "Completion code"


@dataclass(frozen=True)
class Submission:
    participant_id: str
    """In lower case, as `id` is. Empty where Prolific withholds it."""
    id: str
    status: str
    code: str


def read_submissions(source: Path | bytes, name: str | None = None) -> list[Submission]:
    """One submission for each person."""
    table = read_table(source, [PARTICIPANT, STATUS], optional=[SUBMISSION, CODE], name=name)
    blank = [""] * len(table.rows)
    cells = (table.columns.get(column, blank) for column in (PARTICIPANT, SUBMISSION, STATUS, CODE))
    spellings = {_letters(status): status for status in STATUSES}
    submissions = []
    for row, person, submission, status, code in zip(table.rows, *cells, strict=True):
        if not (person or status):  # A footer, such as a total.
            continue
        if not (_identifier(person) or _identifier(submission)):
            if person or submission:
                continue
            raise StudyError(f"Row {row} of the export has no participant id.")
        status = spellings.get(_letters(status), status.upper())
        submissions.append(Submission(_identifier(person), _identifier(submission), status, code))
    people: dict[str, Submission] = {}
    for each in sorted(submissions, key=lambda each: (*STATUSES, each.status).index(each.status)):
        people.setdefault(each.participant_id or each.id, each)
    return list(people.values())


def _identifier(cell: str) -> str:
    return "" if cell.lower() in WITHHELD else cell.lower()


def _letters(status: str) -> str:
    return re.sub("[^A-Z]", "", status.upper())
