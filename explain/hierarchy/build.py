"""A hierarchical attribution from any group scorer."""

import math
from typing import Any

from explain.engine.scorers import Scorer
from explain.engine.trace.prediction import Prediction
from explain.errors import ExplainError
from explain.hierarchy import image, text
from explain.hierarchy.scores import ScoreCache
from explain.results import Attribution

MOST_IMAGE_UNITS = 128 * 128
"""Merging scores every pair of patches, so its time grows as the square of this."""


def hierarchy(
    method: str, prediction: Prediction, asked: Any, scorer: Scorer, percentile: float | None, rounds: int
) -> Attribution:
    if percentile is None:
        percentile = 90 if prediction.is_text else 95
    if not prediction.is_text and prediction.units.count > MOST_IMAGE_UNITS:
        raise ExplainError(
            f"A hierarchy takes at most {MOST_IMAGE_UNITS:,} pixels or blocks, not {prediction.units.count:,}. "
            f"Set `unit` to the side of larger blocks, such as {math.ceil(max(prediction.x.shape[1:]) / 16)}."
        )
    targets = prediction.targets(asked)
    rival = 1 - targets[0] if prediction.is_text and len(prediction.logits) == 2 else None
    cache = ScoreCache(scorer, prediction.units.shape, targets, rival)
    found = text.agglomerate(cache, percentile) if prediction.is_text else image.agglomerate(cache, percentile, rounds)
    groups = {members: cache.group(members) for members in set().union(*found)}
    levels = tuple(tuple(groups[members] for members in level) for level in found)
    return prediction.result(method, targets, cache.unit_scores, levels=levels)
