"""A user's function as a method."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from explain.engine.trace.prediction import Prediction, to_numpy
from explain.errors import ExplainError
from explain.results import Attribution


def explain(function: Callable[..., Any], prediction: Prediction, asked: Any, options: dict[str, Any]) -> Attribution:
    name = getattr(function, "__name__", type(function).__name__)
    targets, rows = prediction.targets(asked), []
    # The function may well call backward(), which must not leave gradients on the model.
    held = {parameter: parameter.grad for parameter in prediction.model.parameters()}
    try:
        for target in targets:
            prediction.model.zero_grad()
            with torch.enable_grad():
                rows.append(
                    _per_unit(name, prediction, function(prediction.model, prediction.x.clone(), target, **options))
                )
    finally:
        for parameter, gradient in held.items():
            parameter.grad = gradient
    return prediction.result(name, targets, np.stack(rows))


def _per_unit(name: str, prediction: Prediction, result: Any) -> np.ndarray:
    try:
        scores = to_numpy(result) if isinstance(result, torch.Tensor) else np.asarray(result, float)
    except (TypeError, ValueError):
        raise ExplainError(f"The method {name} must return an array, not a {type(result).__name__}.") from None
    if result is None or not np.isfinite(scores).all():
        raise ExplainError(f"The method {name} returned {'nothing' if result is None else 'NaN or infinite scores'}.")
    shape, units = tuple(prediction.x.shape), prediction.units
    positions = shape if prediction.is_text else shape[1:]
    for array in (scores, scores[0]) if scores.shape[:1] == (1,) else (scores,):  # with or without a batch axis
        if array.shape in (shape, positions, (1, *positions)):
            return units.total(array.reshape(-1, len(units.owners)).sum(0))
        if prediction.is_text and array.ndim == 2 and len(array) == shape[0]:
            return units.total(array.sum(1))
        if array.shape == units.shape:
            return array.ravel()
    allowed = " or ".join(map(str, dict.fromkeys([shape, positions, units.shape])))
    raise ExplainError(f"The method {name} returned scores of shape {scores.shape}. They must be {allowed}.")
