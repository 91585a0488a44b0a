"""Approves submissions and pays bonuses. Each has a step that only finds the total, and a step that spends it.

Approving twice does no harm, but Prolific pays a bonus as often as it is asked to. So a payment is recorded as sent
before it is sent, and it is never sent again.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from django.db import transaction
from django.utils import timezone

from surveys.errors import StudyError
from surveys.lifecycle import locked
from surveys.models import BonusPayment, Study
from surveys.recruitment.accounts import accounts_of, bonus_list, record_payment
from surveys.recruitment.earnings import money
from surveys.recruitment.prolific.client import Client, NoAnswer, Refused, field
from surveys.recruitment.prolific.comparison import APPROVE, Match, compare, has_unrecorded_bonus, owed_a_bonus
from surveys.recruitment.prolific.drafts import linked_id
from surveys.recruitment.prolific.submissions import read_from_api, store_submissions

APPROVALS_A_REQUEST, BONUSES_A_REQUEST = 1000, 200
SETTLING_TIME = timedelta(minutes=10)
"""Prolific pays in the background, so its pages may not show a payment at once."""

T = TypeVar("T")


@dataclass(frozen=True)
class Quote:
    """Bonuses that Prolific has priced, and has not paid."""

    prolific_id: str
    shares: Sequence[tuple[int, int, int]]
    """For each participant: their primary key, the cents that they had been paid before, and the cents to pay."""
    total_cents: int
    """With Prolific's fees and tax."""

    @property
    def cents(self) -> int:
        return sum(cents for *_, cents in self.shares)


def refresh(study: Study, client: Client) -> list[Match]:
    if not (prolific_id := linked_id(study)):
        raise StudyError("This study is not linked to one on Prolific.")
    store_submissions(study, read_from_api(client, prolific_id))
    return compare(study)


def to_approve(matches: Sequence[Match]) -> list[str]:
    return [each.submission.prolific_id for each in matches if each.submission and each.finding == APPROVE]


def approve(study: Study, client: Client, confirmed: Collection[str]) -> int:
    """Approve those of the confirmed submissions that still await it, and say how many they are."""
    ids = [each for each in to_approve(refresh(study, client)) if each in confirmed]
    for batch in _batches(ids, APPROVALS_A_REQUEST):
        client.call("POST", "submissions/bulk-approve/", {"submission_ids": batch})
    return len(ids)


def quote_bonuses(study: Study, client: Client) -> list[Quote]:
    matches = [
        each
        for each in refresh(study, client)
        if each.account and each.submission and not has_unrecorded_bonus(each.account, each.submission)
    ]
    quotes = []
    for accounts in _batches(owed_a_bonus(matches), BONUSES_A_REQUEST):
        body = {"study_id": linked_id(study), "csv_bonuses": bonus_list(accounts).lower().strip()}
        reply = client.call("POST", "submissions/bonus-payments/", body)
        shares = [(each.participant.pk, each.paid_cents, each.owed_cents) for each in accounts]
        quote = Quote(str(field(reply, "id")), shares, round(field(reply, "total_amount")))
        # The list is in pounds or dollars and the reply in cents, and a mix-up would pay a hundred times too much.
        if (priced := round(field(reply, "amount"))) != quote.cents:
            raise StudyError(f"Prolific reads the bonuses of {money(quote.cents)} as {money(priced)}, so none is paid.")
        quotes.append(quote)
    return quotes


def pay(study: Study, client: Client, quote: Quote) -> None:
    with transaction.atomic(durable=True), locked(study):
        if sent := BonusPayment.objects.filter(prolific_id=quote.prolific_id).first():
            if sent.state == BonusPayment.State.PAID:
                return
            raise StudyError("This payment has been sent before, and is not sent again. Its outcome is listed below.")
        paid = {each.participant.pk: each.paid_cents for each in accounts_of(study)}
        if any(paid.get(pk) != before for pk, before, _ in quote.shares):
            raise StudyError("What is owed has changed since you saw the total, so this payment was not sent.")
        cents = {pk: cents for pk, _, cents in quote.shares}
        payment = record_payment(study, cents, BonusPayment.State.SENT, quote.prolific_id)
    recorded = study.bonus_payments.filter(pk=payment.pk)
    try:
        client.post_once(f"bulk-bonus-payments/{quote.prolific_id}/pay/")
    except Refused:
        recorded.update(state=BonusPayment.State.FAILED)
        raise
    except NoAnswer as error:
        raise StudyError(f"{error} It is unknown whether the bonuses were paid, and they are not sent again.") from None
    recorded.update(state=BonusPayment.State.PAID)


def settle(payment: BonusPayment, was_paid: bool) -> None:
    """Record what a researcher found on Prolific about a payment whose outcome was unknown."""
    if not was_paid and payment.created_at > timezone.now() - SETTLING_TIME:
        minutes = SETTLING_TIME.seconds // 60
        raise StudyError(f"Prolific may still be paying it. Look again once {minutes} minutes have passed.")
    state = BonusPayment.State.PAID if was_paid else BonusPayment.State.FAILED
    BonusPayment.objects.filter(pk=payment.pk, state=BonusPayment.State.SENT).update(state=state)


def _batches(values: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))
