"""A participant's whole sequence of pages, from the study's seed and their slot."""

from collections.abc import Sequence

from surveys.design import seeded
from surveys.items.item import Item
from surveys.spec import StudySpec
from surveys.trials.base import Page, PageKind


def sequence_for(spec: StudySpec, items: Sequence[Sequence[Item]], slot: int) -> list[tuple[int | None, Page]]:
    """Each page with the place of its block in the study."""
    pages: list[tuple[int | None, Page]] = [(None, Page(PageKind.WELCOME))]
    for place, block in enumerate(spec.blocks):
        rng = seeded(spec.seed, "block", place, slot)
        pages += [(place, page) for page in block.pages(items[place], spec.seed, slot, rng)]
    return pages


def condition_of(spec: StudySpec, slot: int) -> str:
    """The between-subjects arms of a slot; empty when everyone gets the same."""
    return ", ".join(dict.fromkeys(filter(None, (block.condition(spec.seed, slot) for block in spec.blocks))))


def balance_key(spec: StudySpec, slot: int) -> list[tuple[object, ...]]:
    return [block.balance_key(spec.seed, slot) for block in spec.blocks]


def expected_minutes(spec: StudySpec, items: Sequence[Sequence[Item]]) -> int:
    pages = sequence_for(spec, items, 0)
    seconds = sum(
        spec.blocks[place].seconds_per_page if place is not None and page.takes_answer else 20 for place, page in pages
    )
    return max(1, round(seconds / 60))
