"""What the methods return. Plain numpy, so that it can be stored and drawn without torch."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Group:
    """A set of units in a hierarchy."""

    mask: NDArray[np.bool_]
    """On the unit grid: (words,) or (rows, columns)."""
    score: float
    """The score that the hierarchy was built on: the first target's, less the other class's for two-class text."""
    scores: NDArray[np.floating]
    """One score for each target, in the units of its logit."""


@dataclass(frozen=True, eq=False)
class Attribution:
    """One method's account of one input."""

    method: str
    targets: tuple[int, ...]
    scores: NDArray[np.floating]
    """(targets, words) or (targets, rows, columns), in the units of each target's logit."""
    logits: NDArray[np.floating]
    """The model's output for the whole input, for every class."""
    unit: int = 1
    """Side of a unit in pixels. The last row and column are smaller where it does not divide the image."""
    levels: tuple[tuple[Group, ...], ...] = ()
    """Hierarchical methods only: the groups of each step, from fine to coarse."""
    completeness_error: NDArray[np.floating] | None = None
    """Integrated gradients only: for each target, the sum of the scores less logit(x) - logit(reference)."""
    signed: bool = True
    """False where the scores say how much a unit matters but not for which class. They are then never negative."""
    variant: str = ""
    """CD and ACD only: the rule that was used."""
