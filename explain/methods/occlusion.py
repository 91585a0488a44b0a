"""Occlusion: how far a logit falls when a group is set to the reference."""

from typing import Any

from explain.engine.scorers import Scorer, perturbation
from explain.engine.trace.prediction import Prediction, to_numpy
from explain.methods._units import unit_by_unit
from explain.results import Attribution


def scorer(prediction: Prediction, *, reference: Any = 0.0) -> Scorer:
    without = perturbation(prediction, reference, keep=False)
    logits = to_numpy(prediction.logits)
    return lambda groups, classes: logits[list(classes)] - without(groups, classes)


def explain(prediction: Prediction, targets: Any, *, reference: Any = 0.0) -> Attribution:
    return unit_by_unit("occlusion", prediction, targets, scorer(prediction, reference=reference))
