"""What a figure shows, apart from its layout: scores as shades from -1 to 1, and which groups to draw."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explain.errors import ExplainError
from explain.explanation import Explanation
from explain.results import Attribution, Group

MAX_MAPS = 5
MAX_LEVELS = 6
T = TypeVar("T")
Shades = dict[str, NDArray[np.float64]]
"""The shades that a figure shows, by the panel or row that they are in."""


@dataclass(frozen=True)
class Phrase:
    start: int
    stop: int
    score: float
    row: int = 0
    """Words are row 0."""


def unit_scores(explanation: Explanation, result: Attribution) -> NDArray[np.float64]:
    """The maps to draw, (maps, *unit grid)."""
    scores = np.asarray(result.scores, float)
    if explanation.contrast:
        return scores[:1] - scores[1:2] if result.signed else scores[:1]
    return scores[:MAX_MAPS]


def group_score(explanation: Explanation, group: Group) -> float:
    """In the same terms as the first map."""
    return float(group.scores[0] - group.scores[1] if explanation.contrast else group.scores[0])


def largest(*scores: ArrayLike) -> float:
    """The score that gets the full colour. Dividing by it is safe."""
    peak = np.max([np.abs(np.asarray(each, float)).max(initial=0) for each in scores])
    if not np.isfinite(peak):
        raise ExplainError("The explanation cannot be drawn: some of its scores are not finite numbers.")
    return float(peak) or 1.0


def percentile_scale(scores: NDArray[np.float64], percentile: float) -> float:
    """Like `largest`, but a few extreme pixels cannot leave the rest of a map blank. Zeros do not count."""
    peak = largest(scores)
    return (
        float(np.percentile(np.abs(scores[scores != 0]), percentile, method="inverted_cdf")) if scores.any() else peak
    )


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
    kept = set(_evenly(range(1, max((phrase.row for phrase in phrases), default=0) + 1), rows))
    return _stacked(phrase for phrase in phrases if phrase.row in kept)


def growing_levels(levels: Sequence[tuple[Group, ...]]) -> list[tuple[Group, ...]]:
    """The levels that add pixels, as against those that only merge groups."""
    areas = [0] + [sum(int(group.mask.sum()) for group in level) for level in levels]
    return [level for place, level in enumerate(levels) if level and areas[place + 1] != areas[place]]


def chosen_levels(levels: Sequence[tuple[Group, ...]], count: int) -> list[tuple[Group, ...]]:
    """Levels that add pixels come first, as the many that only merge groups look alike. The last is always shown."""
    growing = growing_levels(levels)
    merging = [level for before, level in pairwise(levels) if level not in growing and 0 < len(level) != len(before)]
    chosen = _evenly(growing, count - bool(merging))
    chosen += _evenly(merging[::-1], count - len(chosen))
    return sorted(chosen, key=levels.index)


def level_shades(explanation: Explanation, levels: Sequence[tuple[Group, ...]]) -> list[NDArray[np.float64]]:
    """Groups of pixels have a scale of their own: on a shared one they would bleach the heat maps."""
    scale = largest([group_score(explanation, group) for level in levels for group in level])
    return [
        np.sum([g.mask * (group_score(explanation, g) / scale) for g in level], axis=0).clip(-1, 1) for level in levels
    ]


def to_pixels(grid: NDArray[Any], unit: int, shape: tuple[int, ...]) -> NDArray[Any]:
    return grid[np.ix_(np.arange(shape[0]) // unit, np.arange(shape[1]) // unit)]


def _stacked(phrases: Iterable[Phrase]) -> list[Phrase]:
    """Put each phrase one row above its highest part."""
    by_length = sorted(phrases, key=lambda phrase: (phrase.stop - phrase.start, phrase.start))
    heights = np.zeros(max((phrase.stop for phrase in by_length), default=0), int)
    stacked = []
    for phrase in by_length:
        heights[phrase.start : phrase.stop] = row = int(heights[phrase.start : phrase.stop].max()) + 1
        stacked.append(replace(phrase, row=row))
    return stacked


def _evenly(items: Sequence[T], count: int) -> list[T]:
    return [items[round(place)] for place in np.linspace(0, len(items) - 1, min(count, len(items)))]
