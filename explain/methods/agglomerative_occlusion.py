"""ACD's hierarchy, built on occlusion scores."""

from typing import Any

from explain.engine.trace.prediction import Prediction
from explain.hierarchy.build import hierarchy
from explain.methods.occlusion import scorer
from explain.results import Attribution


def explain(
    prediction: Prediction, targets: Any, *, reference: Any = 0.0, percentile: float | None = None, rounds: int = 5
) -> Attribution:
    occlusion = scorer(prediction, reference=reference)
    return hierarchy("agglomerative_occlusion", prediction, targets, occlusion, percentile, rounds)
