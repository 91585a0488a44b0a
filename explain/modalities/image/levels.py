"""Which levels of a picture's hierarchy to draw, and the shades of their pixels."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explain.drawing.shades import evenly, group_score, largest
from explain.explanation import Explanation
from explain.results import Group

MAX_LEVELS = 6


def percentile_scale(scores: NDArray[np.float64], percentile: float) -> float:
    """Like `largest`, but a few extreme pixels cannot leave the rest of a map blank. Zeros do not count."""
    peak = largest(scores)
    return (
        float(np.percentile(np.abs(scores[scores != 0]), percentile, method="inverted_cdf")) if scores.any() else peak
    )


def growing_levels(levels: Sequence[tuple[Group, ...]]) -> list[tuple[Group, ...]]:
    """The levels that add pixels, as against those that only merge groups."""
    areas = [0] + [sum(int(group.mask.sum()) for group in level) for level in levels]
    return [level for place, level in enumerate(levels) if level and areas[place + 1] != areas[place]]


def chosen_levels(levels: Sequence[tuple[Group, ...]], count: int) -> list[tuple[Group, ...]]:
    """Levels that add pixels come first, as the many that only merge groups look alike. The last is always shown."""
    growing = growing_levels(levels)
    merging = [level for before, level in pairwise(levels) if level not in growing and 0 < len(level) != len(before)]
    chosen = evenly(growing, count - bool(merging))
    chosen += evenly(merging[::-1], count - len(chosen))
    return sorted(chosen, key=levels.index)


def level_shades(explanation: Explanation, levels: Sequence[tuple[Group, ...]]) -> list[NDArray[np.float64]]:
    """Groups of pixels have a scale of their own: on a shared one they would bleach the heat maps."""
    scale = largest([group_score(explanation, group) for level in levels for group in level])
    return [
        np.sum([g.mask * (group_score(explanation, g) / scale) for g in level], axis=0).clip(-1, 1) for level in levels
    ]


def to_pixels(grid: NDArray[Any], unit: int, shape: tuple[int, ...]) -> NDArray[Any]:
    return grid[np.ix_(np.arange(shape[0]) // unit, np.arange(shape[1]) // unit)]
