"""Build-up: the logit when everything but a group is set to the reference."""

from typing import Any

from explain.engine.scorers import Scorer, perturbation
from explain.engine.trace.prediction import Prediction
from explain.methods._units import unit_by_unit
from explain.results import Attribution


def scorer(prediction: Prediction, *, reference: Any = 0.0) -> Scorer:
    return perturbation(prediction, reference, keep=True)


def explain(prediction: Prediction, targets: Any, *, reference: Any = 0.0) -> Attribution:
    return unit_by_unit("build_up", prediction, targets, scorer(prediction, reference=reference))
