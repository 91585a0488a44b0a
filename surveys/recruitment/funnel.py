"""How far people get through a study, page by page."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any

from surveys.models import Participant, Trial

State = Participant.State
FUNNEL_FIELDS = ("pk", "condition", "length", "position", "skipped", "state", "withdrew_from", "status")


@dataclass
class PageCount:
    block: int | None
    kind: str
    reached: int = 0
    """Those who were shown the page, and so not those who skipped it."""
    last: Counter[str] = field(default_factory=Counter)
    """Those who got no further, by their status."""


def count_pages(people: Iterable[Any]) -> list[PageCount]:
    """`people` have the FUNNEL_FIELDS, of which `status` is the caller's own word for how they stand.

    Questions come in another order for everyone, but within a condition the blocks and kinds of page do not.
    """
    counts: dict[tuple[int, int, str], PageCount] = {}
    layouts: dict[tuple[str, int], list[PageCount]] = {}
    for person in people:
        if (alike := (person.condition, person.length)) not in layouts:
            pages = Trial.objects.filter(participant=person.pk).order_by("position").values_list("block", "kind")
            layouts[alike] = [
                counts.setdefault((-1 if block is None else block, step, kind), PageCount(block, kind))
                for block, own in groupby(pages, key=itemgetter(0))
                for step, (_, kind) in enumerate(own)
            ]
        # A run that has ended stands just past the page that ended it.
        ended = (person.withdrew_from or person.state) != State.ACTIVE
        shown = [
            page for at, page in enumerate(layouts[alike][: person.position + 1 - ended]) if at not in person.skipped
        ]
        for page in shown:
            page.reached += 1
        for page in shown[-1:]:
            page.last[person.status] += 1
    return [counts[key] for key in sorted(counts)]
