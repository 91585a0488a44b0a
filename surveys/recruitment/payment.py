"""Sets the study's record of who took part beside Prolific's, and writes the lists that Prolific pays from."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from analysis.output.table import write_csv
from surveys.models import Participant, Study
from surveys.recruitment.prolific import APPROVED, AWAITING_REVIEW, Submission
from surveys.results.responses import answers_by_block

State = Participant.State
APPROVE, AGREED = "approve", "records agree"
ONLY_HERE, ONLY_THERE, DIFFERENT = "only in this study", "only on Prolific", "records differ"
UNPAID = {"RETURNED", "TIMED-OUT", "REJECTED"}
EXPECTED = {
    State.COMPLETED.value: {APPROVED},
    State.ACTIVE.value: UNPAID | {"ACTIVE"},
    State.SCREENED_OUT.value: {"SCREENED OUT", "RETURNED", APPROVED},
    State.FAILED_COMPREHENSION.value: {"RETURNED", "TIMED-OUT"},
    State.FAILED_ATTENTION.value: UNPAID,
}
"""The statuses on Prolific that leave nothing to do, by how the run ended."""
ADVICE = {
    State.COMPLETED.value: "They completed the study, so they are owed their reward.",
    State.ACTIVE.value: "They did not finish. Ask what happened, or ask them to return the submission.",
    State.SCREENED_OUT.value: "Pay them for the screening, or ask them to return the submission.",
    State.FAILED_COMPREHENSION.value: "Ask them to return the submission. Prolific allows no rejection for this.",
    State.FAILED_ATTENTION.value: "Ask them to return the submission, or reject it.",
}


@dataclass(frozen=True)
class Account:
    """One participant who came with a recruitment id."""

    participant: Participant
    recruitment_id: str
    submission: str
    bonus: Decimal

    @property
    def completed(self) -> bool:
        """Neither exclusion nor a later withdrawal takes this away."""
        return self.participant.earned_state == State.COMPLETED

    @property
    def outcome(self) -> str:
        participant = self.participant
        ending = str(State(participant.earned_state).label).lower()
        if participant.earned_state == State.ACTIVE:
            ending = f"unfinished, at page {participant.position + 1} of {participant.length}"
        return f"{ending}, then withdrew" if participant.withdrew_from else ending


@dataclass(frozen=True)
class Match:
    account: Account | None
    submission: Submission | None
    finding: str
    advice: str = ""

    @property
    def recruitment_id(self) -> str:
        return (
            (self.submission and self.submission.participant_id) or (self.account and self.account.recruitment_id) or ""
        )

    @property
    def cells(self) -> list[str]:
        ours = [str(self.account.participant), self.account.outcome] if self.account else ["", ""]
        theirs = [self.submission.status, self.submission.code] if self.submission else ["", ""]
        return [self.recruitment_id, *ours, *theirs, self.finding, self.advice]


def accounts_of(study: Study) -> list[Account]:
    recruitment = study.spec.recruitment
    right = _right_answers(study) if recruitment.bonus_per_right_answer else Counter()
    flat, each = Decimal(str(recruitment.bonus)), Decimal(str(recruitment.bonus_per_right_answer))
    accounts = []
    for known in study.recruitment_ids.select_related("participant").order_by("participant__number"):
        person = known.participant
        bonus = flat + each * right[person.number] if person.earned_state == State.COMPLETED else Decimal(0)
        accounts.append(Account(person, known.value, known.submission, bonus.quantize(Decimal("0.01"), ROUND_HALF_UP)))
    return accounts


def reconcile(accounts: Sequence[Account], submissions: Sequence[Submission]) -> list[Match]:
    """Everyone in either record, once."""
    by_id: dict[str, Account] = {}
    for account in sorted(accounts, key=lambda account: not account.completed):
        by_id.setdefault(account.recruitment_id.lower(), account)
    by_submission = {account.submission.lower(): account for account in accounts if account.submission}
    matched, matches = set(), []
    for submission in submissions:
        found = by_id.get(submission.participant_id) if submission.participant_id else by_submission.get(submission.id)
        if not found:
            advice = "" if submission.status in UNPAID else "They have no run here, as when someone does not consent."
            matches.append(Match(None, submission, ONLY_THERE, advice))
        elif found.participant.pk not in matched:
            matched.add(found.participant.pk)
            matches.append(_compare(found, submission))
    advice = "The export may be older than their run, or of another study on Prolific."
    matches += [Match(each, None, ONLY_HERE, advice) for each in accounts if each.participant.pk not in matched]
    return sorted(matches, key=lambda match: (not match.advice, match.finding, match.recruitment_id))


def payment_lists(matches: Sequence[Match]) -> dict[str, str]:
    """The first two are pasted into Prolific as they are."""
    approve = [[match.recruitment_id] for match in matches if match.finding == APPROVE]
    bonuses = [
        [match.recruitment_id, match.account.bonus]
        for match in matches
        if match.finding in (APPROVE, AGREED) and match.account and match.account.bonus
    ]
    header = ["recruitment_id", "participant", "outcome", "prolific_status", "entered_code", "finding", "advice"]
    return {
        "approve.txt": _csv(approve),
        "bonuses.txt": _csv(bonuses),
        "comparison.csv": _csv([header, *(match.cells for match in matches)]),
    }


def ids_table(accounts: Sequence[Account]) -> str:
    rows = ([each.recruitment_id, str(each.participant), each.outcome, each.bonus] for each in accounts)
    return _csv([["recruitment_id", "participant", "outcome", "bonus"], *rows])


def _compare(account: Account, submission: Submission) -> Match:
    state = account.participant.earned_state
    if account.completed and submission.status == AWAITING_REVIEW:
        return Match(account, submission, APPROVE)
    if submission.status in EXPECTED[state]:
        return Match(account, submission, AGREED)
    advice = "They have been paid without completing the study." if submission.status == APPROVED else ADVICE[state]
    return Match(account, submission, DIFFERENT, advice)


def _right_answers(study: Study) -> Counter[int]:
    """Only question types with a chance level have answers that are right or wrong."""
    right, blocks = Counter[int](), study.spec.explanation_blocks
    for number, place, answers in answers_by_block(study, Participant.Kind.REAL):
        if place in blocks and blocks[place].chance:
            right[number] += sum(each.value == 1 for each in blocks[place].measures(answers) if not each.name)
    return right


def _csv(rows: Iterable[Iterable[Any]]) -> str:
    out = io.StringIO(newline=None)
    write_csv(out, rows)
    return out.getvalue()
