"""A participant's whole sequence of pages, from the study's seed and their slot."""

from collections.abc import Iterator, Sequence

from surveys.design import Assignment, Levels, applies, assign, seeded
from surveys.spec import StudySpec
from surveys.trials import Block, Item
from surveys.trials.base import SECONDS_TO_READ, Page, PageKind

Items = Sequence[Sequence[Item]]


def assignment_of(spec: StudySpec, slot: int) -> Assignment:
    return assign(spec.factors, spec.seed, slot, spec.unused_factors)


def levels_of(spec: StudySpec, slot: int) -> Levels:
    """Of the between-subject factors."""
    return assignment_of(spec, slot).levels


def blocks_for(spec: StudySpec, assignment: Assignment) -> Iterator[tuple[int, Block]]:
    return ((place, block) for place, block in enumerate(spec.blocks) if applies(block.when, assignment.levels))


def sequence_for(spec: StudySpec, items: Items, slot: int) -> list[tuple[int | None, Page]]:
    """Each page with the place of its block in the study."""
    pages: list[tuple[int | None, Page]] = [(None, Page(PageKind.WELCOME))]
    assignment = assignment_of(spec, slot)
    for place, block in blocks_for(spec, assignment):
        rng = seeded(spec.seed, "block", place, slot)
        pages += [(place, page) for page in block.pages(items[place], assignment, rng)]
    return pages


def describe_levels(levels: Levels) -> str:
    return ", ".join(f"{factor}: {level}" for factor, level in levels.items())


def condition_of(spec: StudySpec, slot: int) -> str:
    """The between-subject levels and arms of a slot; empty when everyone gets the same."""
    assignment = assignment_of(spec, slot)
    arms = (block.arm(assignment) for _, block in blocks_for(spec, assignment))
    return ", ".join(dict.fromkeys(filter(None, [describe_levels(assignment.levels), *arms])))


def first_slots(spec: StudySpec) -> dict[str, int]:
    """The first slot of each condition, in the order of their names."""
    arms = max((len(block.methods) for block in spec.explanation_blocks.values()), default=1)
    return dict(sorted({condition_of(spec, slot): slot for slot in reversed(range(spec.between_cells * arms))}.items()))


def balance_key(spec: StudySpec, items: Items, slot: int) -> list[object]:
    """Slots with equal keys can stand in for each other."""
    assignment = assignment_of(spec, slot)
    return [
        assignment.levels,
        *(block.balance_key(items[at], assignment) for at, block in blocks_for(spec, assignment)),
    ]


def expected_minutes(spec: StudySpec, items: Items) -> int:
    """Of the longest condition, since people agree before they have one."""
    seconds = (
        sum(
            SECONDS_TO_READ if place is None else spec.blocks[place].seconds_on(page)
            for place, page in sequence_for(spec, items, slot)
        )
        for slot in first_slots(spec).values()
    )
    return max(1, round(max(seconds) / 60))
