from typing import Any

from torch import Tensor

from explain.engine.blends import unit_gradients
from explain.engine.scorers import Scorer
from explain.engine.trace.prediction import Prediction
from explain.engine.units import Groups
from explain.results import Attribution


def unit_by_unit(method: str, prediction: Prediction, asked: Any, scorer: Scorer) -> Attribution:
    """Scores each unit as a group of its own."""
    targets = prediction.targets(asked)
    return prediction.result(method, targets, scorer(Groups.singles(prediction.units.count), targets).T)


def from_gradients(
    method: str,
    prediction: Prediction,
    asked: Any,
    logits: Tensor,
    sources: list[tuple[Tensor, Tensor]],
    times_input: bool = False,
) -> Attribution:
    """Sums over each unit the gradients at the sources, which come with their positions."""
    targets = prediction.targets(asked)
    return prediction.result(method, targets, unit_gradients(prediction, logits, targets, sources, times_input))
