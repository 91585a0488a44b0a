"""What a figure shows, apart from its layout: scores as shades from -1 to 1."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explain.errors import ExplainError
from explain.explanation import Explanation
from explain.results import Attribution, Group

MAX_MAPS = 5
T = TypeVar("T")
Shades = dict[str, NDArray[np.float64]]
"""The shades that a figure shows, by the panel or row that they are in."""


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


def evenly(items: Sequence[T], count: int) -> list[T]:
    return [items[round(place)] for place in np.linspace(0, len(items) - 1, min(count, len(items)))]
