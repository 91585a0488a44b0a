"""Contextual decomposition (Singh, Murdoch and Yu, 2019): the part of a logit that comes from a group alone."""

from typing import Any

from explain.engine.scorers import Scorer, decomposition
from explain.engine.trace.prediction import Prediction
from explain.methods._units import unit_by_unit
from explain.results import Attribution


def scorer(prediction: Prediction, *, variant: str = "paper") -> Scorer:
    return decomposition(prediction, variant)


def explain(prediction: Prediction, targets: Any, *, variant: str = "paper") -> Attribution:
    return unit_by_unit("cd", prediction, targets, scorer(prediction, variant=variant))
