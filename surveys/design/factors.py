"""Factors, and the levels that a participant or a trial gets."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from surveys.design.counterbalancing import seeded
from surveys.schema import Name, OneOrMore, SpecModel, repeated

EXPLANATION = "explanation"
"""The factor of this name picks the explanation. Every other one acts through `when`."""
MAX_CELLS = 256

Level = Annotated[str, StringConstraints(min_length=1, max_length=50, strip_whitespace=True)]
Levels = Mapping[str, str]
"""A level for each of some factors."""
When = dict[Name, Annotated[tuple[Level, ...], Field(min_length=1), OneOrMore]]
"""For each of some factors, the levels under which something applies."""


class Factor(SpecModel):
    between: tuple[Level, ...] = Field((), max_length=50)
    """The levels, of which each participant gets one."""
    within: tuple[Level, ...] = Field((), max_length=50)
    """The levels, all of which each participant meets, on different items."""

    @model_validator(mode="after")
    def _has_levels(self) -> Self:
        if bool(self.between) == bool(self.within):
            raise ValueError("give the levels under exactly one of between and within")
        if twice := repeated([level.casefold() for level in self.levels]):
            raise ValueError(f"the level '{twice}' is listed twice")
        return self

    @property
    def levels(self) -> tuple[str, ...]:
        return self.between or self.within


@dataclass(frozen=True)
class Assignment:
    """What a slot decides for every block."""

    seed: int
    turn: int
    """How many earlier slots had the same `levels`. Blocks rotate by it, which crosses them with the factors."""
    levels: Levels = field(default_factory=dict)
    """Of the between-subject factors."""
    within: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The levels of each within-subject factor."""
    unused: frozenset[str] = frozenset()
    """The factors that no block mentions. Those within subjects are still dealt out in every block of trials."""


def assign(factors: Mapping[str, Factor], seed: int, slot: int, unused: frozenset[str] = frozenset()) -> Assignment:
    """Block randomisation: each run of as many slots as there are cells has every cell once, in a random order."""
    cells = crossed({name: factor.between for name, factor in factors.items() if factor.between})
    turn, place = divmod(slot, len(cells))
    levels = seeded(seed, "cells", turn).sample(cells, len(cells))[place] if cells[1:] else cells[0]
    within = {name: factor.within for name, factor in factors.items() if factor.within}
    return Assignment(seed, turn, levels, within, unused)


def crossed(factors: Mapping[str, Sequence[str]]) -> list[dict[str, str]]:
    """Every combination of levels. With no factors there is one, which is empty."""
    return [dict(zip(factors, levels, strict=True)) for levels in itertools.product(*factors.values())]


def applies(when: When, levels: Levels) -> bool:
    """A factor that `levels` leaves open rules nothing out."""
    return all(levels[name] in allowed for name, allowed in when.items() if name in levels)


def can_coincide(*conditions: When) -> bool:
    """Whether some combination of levels meets all of these conditions."""
    names = {name for when in conditions for name in when}
    return all(set.intersection(*(set(when[name]) for when in conditions if name in when)) for name in names)


def rotate(factors: Mapping[str, Sequence[str]], count: int, lap: int) -> list[dict[str, str]]:
    """The levels of `count` trials in a row, each combination as often as the others.

    From lap to lap every factor's levels move on like the wheels of a counter, so in as many laps as there are
    combinations each trial has had each one.
    """
    order = _even_order(tuple(map(len, factors.values())))
    shift = order[lap % len(order)]
    return [
        {
            name: levels[(place + step) % len(levels)]
            for (name, levels), place, step in zip(factors.items(), order[trial % len(order)], shift, strict=True)
        }
        for trial in range(count)
    ]


@lru_cache(maxsize=32)
def _even_order(sizes: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Every combination once, ordered so that the first few already hold each factor's levels about equally often."""
    left, order, used = list(itertools.product(*map(range, sizes))), [], Counter[tuple[int, int]]()
    while left:
        order.append(min(left, key=lambda cell: sum(used[each] for each in enumerate(cell))))
        left.remove(order[-1])
        used.update(enumerate(order[-1]))
    return order
