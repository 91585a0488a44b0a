"""Integrated gradients (Sundararajan, Taly and Yan, 2017), by Gauss-Legendre quadrature."""

from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
import torch

from explain.engine.blends import Blends
from explain.engine.trace.prediction import Prediction, to_numpy
from explain.errors import ExplainError
from explain.results import Attribution

MAX_STEPS = 5000
_quadrature = cache(np.polynomial.legendre.leggauss)


def explain(prediction: Prediction, targets: Any, *, reference: Any = 0.0, steps: int = 50) -> Attribution:
    if not isinstance(steps, Integral) or not 1 <= steps <= MAX_STEPS:
        raise ExplainError(f"`steps` must be a whole number from 1 to {MAX_STEPS}, not {steps!r}.")
    targets, blends = prediction.targets(targets), Blends(prediction, reference)
    nodes, weights = (torch.tensor(array, device=prediction.device) for array in _quadrature(steps))
    scores = blends.path_gradients((nodes + 1) / 2, weights / 2, targets)
    rise = to_numpy(prediction.logits - blends.empty_logits)[list(targets)]
    return prediction.result("ig", targets, scores, completeness_error=scores.sum(1) - rise)
