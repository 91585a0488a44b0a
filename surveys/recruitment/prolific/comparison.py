"""Sets the study's record of who took part beside Prolific's, and says whom to approve and to pay."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.output.table import csv_file
from surveys.models import Participant, Study, Submission
from surveys.recruitment.accounts import Account, accounts_of, bonus_list, plain_list
from surveys.recruitment.earnings import money
from surveys.recruitment.prolific.submissions import APPROVED, AWAITING_REVIEW

State = Participant.State
APPROVE, AGREED = "approve", "records agree"
ONLY_HERE, ONLY_THERE, DIFFERENT = "only in this study", "only on Prolific", "records differ"
UNPAID = {"RETURNED", "TIMED-OUT", "REJECTED"}
EXPECTED = {
    State.COMPLETED.value: {APPROVED},
    State.ACTIVE.value: UNPAID | {"ACTIVE"},
    State.SCREENED_OUT.value: {"SCREENED OUT", APPROVED},
    State.FAILED_COMPREHENSION.value: {"RETURNED", "TIMED-OUT"},
    State.FAILED_ATTENTION.value: UNPAID,
}
"""The statuses on Prolific that leave nothing to do, by how the run ended."""
ADVICE = {
    State.COMPLETED.value: "They completed the study, so they are owed their reward.",
    State.ACTIVE.value: "They did not finish. Ask what happened, or ask them to return the submission.",
    State.SCREENED_OUT.value: "They were screened out. Prolific requires that you pay them for their time.",
    State.FAILED_COMPREHENSION.value: "Ask them to return the submission. Prolific allows no rejection for this.",
    State.FAILED_ATTENTION.value: "Ask them to return the submission, or reject it.",
}


@dataclass(frozen=True)
class Match:
    account: Account | None
    submission: Submission | None
    finding: str
    advice: str = ""

    @property
    def recruitment_id(self) -> str:
        if self.submission and self.submission.participant_id:
            return self.submission.participant_id
        return self.account.recruitment_id if self.account else ""

    @property
    def cells(self) -> list[str]:
        ours = [str(self.account.participant), self.account.outcome] if self.account else ["", ""]
        theirs = [self.submission.status, self.submission.code] if self.submission else ["", ""]
        return [self.recruitment_id, *ours, *theirs, self.finding, self.advice]


def compare(study: Study) -> list[Match]:
    """Everyone in either record, once. Empty until Prolific's record has been read."""
    if not (submissions := list(study.submissions.order_by("pk"))):
        return []
    accounts, by_id = accounts_of(study), dict[str, Account]()
    for account in sorted(accounts, key=lambda account: not account.completed):
        by_id.setdefault(account.recruitment_id.lower(), account)
    by_submission = {account.submission_id.lower(): account for account in accounts if account.submission_id}
    no_run = "They have no run here, as when someone does not consent."
    if study.ids_purged:
        no_run = "The earlier ids have been deleted, so their run cannot be found. They may have completed the study."
    matched, matches = set(), []
    for each in submissions:
        found = by_id.get(each.participant_id) if each.participant_id else by_submission.get(each.prolific_id)
        if not found:
            matches.append(Match(None, each, ONLY_THERE, "" if each.status in UNPAID else no_run))
        elif found.participant.pk not in matched:
            matched.add(found.participant.pk)
            matches.append(_match(found, each))
    advice = "Prolific’s record may be older than their run, or of another study. Any bonus waits until they are in it."
    matches += [Match(each, None, ONLY_HERE, advice) for each in accounts if each.participant.pk not in matched]
    return sorted(matches, key=lambda match: (not match.advice, match.finding, match.recruitment_id))


def owed_a_bonus(matches: Sequence[Match]) -> list[Account]:
    """Whatever their status. Prolific refuses a whole list if one id in it has no submission to the study."""
    owed = [each.account for each in matches if each.account and each.submission and each.account.owed_cents]
    return sorted(owed, key=lambda account: account.participant.number)


def has_unrecorded_bonus(account: Account, submission: Submission) -> bool:
    """It was paid on Prolific's site, say, or after the backup that this server was restored from."""
    return bool(account.owed_cents) and submission.bonus_cents > account.paid_cents


def payment_lists(matches: Sequence[Match]) -> dict[str, bytes]:
    """The first two are pasted into Prolific as they are."""
    return {
        "approve.txt": plain_list([each.recruitment_id] for each in matches if each.finding == APPROVE).encode(),
        "bonuses.txt": bonus_list(owed_a_bonus(matches)).encode(),
        "comparison.csv": comparison_table(matches),
    }


def comparison_table(matches: Sequence[Match]) -> bytes:
    header = ["recruitment_id", "participant", "outcome", "prolific_status", "entered_code", "finding", "advice"]
    return csv_file([header, *(match.cells for match in matches)])


def _match(account: Account, submission: Submission) -> Match:
    state, advice = account.participant.earned_state, []
    if account.completed and submission.status == AWAITING_REVIEW:
        finding = APPROVE
    elif submission.status in EXPECTED[state] or (state == State.SCREENED_OUT and submission.bonus_cents):
        finding = AGREED
    else:
        finding = DIFFERENT
        advice = ["They were paid without completing the study." if submission.status == APPROVED else ADVICE[state]]
    if has_unrecorded_bonus(account, submission):
        advice.append(
            f"Prolific has paid them {money(submission.bonus_cents - account.paid_cents)} more in bonuses than is "
            "recorded here, so this server sends them no bonus. Pay any rest by hand, then mark the list as paid."
        )
    return Match(account, submission, finding, " ".join(advice))
