"""Agglomerative contextual decomposition (Singh, Murdoch and Yu, 2019): a hierarchy built on CD scores."""

from typing import Any

from explain.engine.trace.prediction import Prediction
from explain.hierarchy.build import hierarchy
from explain.methods.cd import scorer
from explain.results import Attribution


def explain(
    prediction: Prediction, targets: Any, *, variant: str = "paper", percentile: float | None = None, rounds: int = 5
) -> Attribution:
    return hierarchy("acd", prediction, targets, scorer(prediction, variant=variant), percentile, rounds)
