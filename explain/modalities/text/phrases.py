"""The phrases of a hierarchy, stacked in rows above their words."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from explain.drawing.shades import evenly, group_score
from explain.explanation import Explanation
from explain.results import Attribution


@dataclass(frozen=True)
class Phrase:
    start: int
    stop: int
    score: float
    row: int = 0
    """Words are row 0."""


def phrases_of(explanation: Explanation, result: Attribution) -> list[Phrase]:
    """Each group of several words, once."""
    spans = {}
    for level in result.levels:
        for group in level:
            if len(words := np.flatnonzero(group.mask)) > 1:
                spans[int(words[0]), int(words[-1]) + 1] = group_score(explanation, group)
    return _stacked(Phrase(start, stop, score) for (start, stop), score in spans.items())


def thinned(phrases: list[Phrase], rows: int) -> list[Phrase]:
    """The phrases of at most so many evenly spaced rows, the lowest and highest among them."""
    kept = set(evenly(range(1, max((phrase.row for phrase in phrases), default=0) + 1), rows))
    return _stacked(phrase for phrase in phrases if phrase.row in kept)


def _stacked(phrases: Iterable[Phrase]) -> list[Phrase]:
    """Put each phrase one row above its highest part."""
    by_length = sorted(phrases, key=lambda phrase: (phrase.stop - phrase.start, phrase.start))
    heights = np.zeros(max((phrase.stop for phrase in by_length), default=0), int)
    stacked = []
    for phrase in by_length:
        heights[phrase.start : phrase.stop] = row = int(heights[phrase.start : phrase.stop].max()) + 1
        stacked.append(replace(phrase, row=row))
    return stacked
