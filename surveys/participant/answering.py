"""Stores an answer and moves the run on, as one step that happens once."""

from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from surveys.models import Answer, Participant, ParticipantPage
from surveys.participant.queries import move_on
from surveys.recruitment.admission import reseat
from surveys.recruitment.earnings import bonus_cents
from surveys.recruitment.flags import flags_of, rule_reason
from surveys.trials import Move


def complete_page(participant: Participant, page: ParticipantPage, answer: Answer | None) -> bool:
    """False if another request completed this page first, whose answer then stands. Updates `participant`."""
    while participant.state == Participant.State.ACTIVE and participant.position == page.position:
        if participant.needs_seat:
            reseat(participant)
        changes = progress_after(participant, page, answer)
        if "state" in changes:
            earlier = Answer.objects.filter(page__participant=participant).select_related("page")
            changes |= verdict(participant, changes, [*earlier, answer] if answer else list(earlier))
        if move_on(participant, changes, answer):
            vars(participant).update(changes)
            return True
        participant.refresh_from_db()
    return False


def progress_after(participant: Participant, page: ParticipantPage, answer: Answer | None) -> dict[str, Any]:
    """The participant's fields that change when this page is done. They include the state if the run ends here."""
    spec, move = participant.study.spec, Move()
    if answer and page.block is not None:
        move = spec.blocks[page.block].move(page.content, answer.value)
    now, position, end = timezone.now(), page.position + move.pages, move.end
    changes: dict[str, Any] = {"position": position, "seen_at": now}
    if move.pages > 1:
        changes["skipped"] = [*participant.skipped, *range(page.position + 1, position)]
    if move.failed_check:
        changes["failed_checks"] = participant.failed_checks + 1
        if changes["failed_checks"] == spec.exclusions.stop_after_failures:
            end = Participant.State.FAILED_ATTENTION
    if end:
        changes |= {"state": end, "finished_at": now, "seat": None}
    elif position >= participant.length:
        changes |= {"state": Participant.State.COMPLETED, "finished_at": now}
    return changes


def verdict(participant: Participant, ending: dict[str, Any], answers: Sequence[Answer]) -> dict[str, Any]:
    """The flags of a run that ends, its bonus, and any exclusion by a declared rule, which frees the seat at once."""
    spec = participant.study.spec
    flags = flags_of(spec, answers, ending.get("failed_checks", participant.failed_checks))
    changes: dict[str, Any] = {"flags": flags}
    if ending["state"] == Participant.State.COMPLETED:
        changes["bonus_cents"] = bonus_cents(spec, participant.slot, answers)
        if reason := rule_reason(spec.exclusions, flags):
            changes |= {"exclusion": reason, "seat": None}
    return changes
