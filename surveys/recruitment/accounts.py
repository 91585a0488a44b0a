"""What each participant has earned and been paid, and the lists from which a researcher pays the rest."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Sum

from analysis.output.table import csv_file
from surveys.errors import StudyError
from surveys.lifecycle import locked
from surveys.models import Bonus, BonusPayment, Participant, Study
from surveys.recruitment.earnings import money

State = Participant.State


@dataclass(frozen=True)
class Account:
    """One participant who came with a recruitment id."""

    participant: Participant
    recruitment_id: str
    submission_id: str
    paid_cents: int
    """This includes payments whose outcome is unknown, so that they are never made again."""

    @property
    def owed_cents(self) -> int:
        return self.participant.bonus_cents - self.paid_cents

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


def accounts_of(study: Study) -> list[Account]:
    bonuses = Bonus.objects.filter(payment__study=study).exclude(payment__state=BonusPayment.State.FAILED)
    paid = dict(bonuses.values_list("participant").annotate(Sum("cents")))
    ids = study.recruitment_ids.select_related("participant").order_by("participant__number")
    return [Account(each.participant, each.value, each.submission, paid.get(each.pk, 0)) for each in ids]


def doubt_about(study: Study) -> str:
    """Why the bonuses that seem to be owed may have been paid already, if there is such a reason."""
    if "0.1.0" not in study.versions.get("xaistudy", "").split() or study.bonus_payments.exists():
        return ""
    return (
        "This study was built with release 0.1.0, which kept no record of payments. "
        "If you paid bonuses then, they are listed again. Record them as paid before you pay the rest."
    )


def accounts_table(accounts: Iterable[Account]) -> bytes:
    rows = (
        [each.recruitment_id, str(each.participant), each.outcome]
        + [Decimal(money(cents)) for cents in (each.participant.bonus_cents, each.paid_cents, each.owed_cents)]
        for each in accounts
    )
    return csv_file([["recruitment_id", "participant", "outcome", "bonus", "bonus_paid", "bonus_owed"], *rows])


def plain_list(rows: Iterable[Iterable[object]]) -> str:
    """Lines to paste into a recruiting service."""
    return csv_file(rows).decode("utf-8-sig").replace("\r\n", "\n")


def bonus_list(accounts: Iterable[Account]) -> str:
    return plain_list([each.recruitment_id, Decimal(money(each.owed_cents))] for each in accounts if each.owed_cents)


def record_payment(
    study: Study, cents: Mapping[int, int], state: BonusPayment.State, prolific_id: str = ""
) -> BonusPayment:
    """`cents` is by the participant's primary key. The caller holds the study's lock."""
    payment = study.bonus_payments.create(state=state, prolific_id=prolific_id)
    Bonus.objects.bulk_create(Bonus(payment=payment, participant_id=pk, cents=each) for pk, each in cents.items())
    return payment


def record_paid_list(study: Study, text: str) -> list[int]:
    """Note that a bonus list has been paid by hand, and return the amounts. Noting it again changes nothing."""
    with locked(study):
        # Of two ids that differ only in letter case, the one that is owed something is meant.
        accounts = {
            _as_listed(plain_list([[each.recruitment_id]])): each
            for each in sorted(accounts_of(study), key=lambda each: each.owed_cents)
        }
        cents = {}
        for number, line in enumerate(text.splitlines(), start=1):
            if not line.strip(" \t,;"):
                continue
            if not (parts := re.fullmatch(r'(.+?)[,;\t][\s"]*(\d{1,7}(?:[.,]\d\d?)?)[\s",;]*', line)):
                raise StudyError(f"Line {number} is not an id and an amount, such as 5f3c0a1b,1.50. Give no header.")
            if not (account := accounts.get(_as_listed(parts[1]))):
                raise StudyError(f"Line {number} has an id that is not in this study, so nothing was recorded.")
            if amount := min(account.owed_cents, int(100 * Decimal(parts[2].replace(",", ".")))):
                cents[account.participant.pk] = amount
        if cents:
            record_payment(study, cents, BonusPayment.State.PAID)
    return list(cents.values())


def _as_listed(cell: str) -> str:
    return cell.strip().strip('"').strip().lower()
