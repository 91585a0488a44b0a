"""What a completed run earns beyond its reward. It is stored when the run ends, and nothing takes it away."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import ROUND_HALF_UP

from surveys.lifecycle import locked
from surveys.models import Answer, Participant, Study
from surveys.sequence import levels_of
from surveys.spec import StudySpec
from surveys.trials.base import PageKind


def bonus_cents(spec: StudySpec, slot: int, answers: Iterable[Answer]) -> int:
    levels = levels_of(spec, slot)
    amount = spec.recruitment.rate("bonus", levels)
    if each := spec.recruitment.rate("bonus_per_right_answer", levels):
        amount += each * right_answers(spec, answers)
    return int((100 * amount).to_integral_value(ROUND_HALF_UP))


def right_answers(spec: StudySpec, answers: Iterable[Answer]) -> int:
    """Practice does not count."""
    by_block = defaultdict(list)
    for answer in sorted(answers, key=lambda answer: answer.page.position):
        page = answer.page
        if page.block is not None and page.kind == PageKind.QUESTION:
            by_block[page.block].append(answer.answered)
    return sum(spec.blocks[place].right_answers(own) for place, own in by_block.items())


def top_ups(study: Study) -> Iterator[tuple[Participant, int]]:
    """Those who would have earned more at today's rates, with that higher amount."""
    for participant in study.participants.filter(kind=Participant.Kind.REAL):
        if participant.earned_state == Participant.State.COMPLETED:
            answers = Answer.objects.filter(page__participant=participant).select_related("page")
            if (cents := bonus_cents(study.spec, participant.slot, answers)) > participant.bonus_cents:
                yield participant, cents


def apply_top_ups(study: Study) -> int:
    """Returns how many people's bonus rose."""
    raised = list(top_ups(study))
    with locked(study):
        return sum(
            study.participants.filter(pk=participant.pk, bonus_cents__lt=cents).update(bonus_cents=cents)
            for participant, cents in raised
        )


def money(cents: int) -> str:
    """In pounds or dollars, as Prolific's bonus lists take it."""
    return f"{cents // 100}.{cents % 100:02d}"
