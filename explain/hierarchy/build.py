"""A hierarchy from any group scorer."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from explain.engine.scorers import Scorer
from explain.engine.trace.prediction import Prediction
from explain.errors import ExplainError
from explain.hierarchy import features, image, text
from explain.hierarchy.scores import ScoreCache
from explain.results import Group

MOST_IMAGE_UNITS = 128 * 128
MOST_FEATURES = 1000
"""Merging scores every pair of groups, so its time grows as the square of these."""
_NOISE = 8
"""A priority counts as 0 if it is below this many rounding errors of the largest logit."""


def hierarchy(
    prediction: Prediction,
    targets: Sequence[int],
    scorer: Scorer,
    percentile: float | None,
    rounds: int,
    contrast: bool,
) -> tuple[np.ndarray, tuple[tuple[Group, ...], ...]]:
    """The scores of the units, (targets, units), and the groups of each level, from fine to coarse.

    With `contrast`, groups are chosen by the first target's score less the other class's.
    """
    _check_size(prediction)
    logits = prediction.logits
    rival = 1 - targets[0] if contrast else None
    noise = _NOISE * torch.finfo(torch.promote_types(logits.dtype, torch.float32)).eps * float(logits.abs().max())
    ahead = text.all_phrases(prediction.units.count, scorer.cheap_groups) if prediction.is_text else []
    cache = ScoreCache(scorer, prediction.units.shape, targets, rival, noise, ahead)
    if prediction.is_image:
        found = image.agglomerate(cache, 95 if percentile is None else percentile, rounds)
    elif prediction.is_text:
        found = text.agglomerate(cache, 90 if percentile is None else percentile)
    else:
        joins = scorer.joins
        found = features.agglomerate(ScoreCache(joins, cache.shape, targets, rival, noise) if joins else cache)
    distinct = dict.fromkeys(members for level in found for members in level)
    cache.fetch((members, []) for members in distinct)
    groups = {members: cache.group(members) for members in distinct}
    return cache.unit_scores, tuple(tuple(groups[members] for members in level) for level in found)


def _check_size(prediction: Prediction) -> None:
    count = prediction.units.count
    if prediction.is_image and count > MOST_IMAGE_UNITS:
        raise ExplainError(
            f"A hierarchy takes at most {MOST_IMAGE_UNITS:,} pixels or blocks, not {count:,}. "
            f"Set `unit` to the side of larger blocks, such as {math.ceil(max(prediction.x.shape[1:]) / 16)}."
        )
    if prediction.is_table and count > MOST_FEATURES:
        raise ExplainError(f"A hierarchy takes at most {MOST_FEATURES:,} features, not {count:,}.")
