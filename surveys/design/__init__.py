"""Who gets what. All of it follows from the study's seed and a participant's slot, and none of it is stored here."""

from surveys.design.counterbalancing import (
    Cell,
    balanced_draws,
    balanced_latin_square,
    cell_of,
    count_shares,
    interleave,
    seeded,
    share_of,
)
from surveys.design.factors import Assignment, Factor, Levels, When, applies, assign, crossed

__all__ = [
    "Assignment",
    "Cell",
    "Factor",
    "Levels",
    "When",
    "applies",
    "assign",
    "balanced_draws",
    "balanced_latin_square",
    "cell_of",
    "count_shares",
    "crossed",
    "interleave",
    "seeded",
    "share_of",
]
