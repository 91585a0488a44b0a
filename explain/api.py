"""The two functions that explain a prediction."""

import importlib
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np
from torch import Tensor, nn

from explain.engine.trace.ops import naming_method
from explain.engine.trace.prediction import Prediction, evaluating
from explain.engine.units import Groups
from explain.errors import ExplainError
from explain.methods import NAMES, _custom
from explain.results import Attribution


def attribute(
    model: nn.Module,
    x: Tensor | np.ndarray,
    method: str | Callable[..., Any],
    *,
    targets: Sequence[int] | int | None = None,
    unit: int = 1,
    words: Sequence[int] | np.ndarray | None = None,
    **options: Any,
) -> Attribution:
    """Scores every word, or every `unit` x `unit` block of pixels, of one input.

    `x` is a float (channels, height, width) image or a row of token ids. `method` is one of `explain.methods.NAMES`,
    or a function `f(model, x, target)` that returns scores. `targets` are the classes to explain, by default the
    predicted one. For word pieces, `words` gives each token's word, or -1 for special and padding tokens.
    The model runs in eval mode on its own device, and is left as it was. Every mistake raises `ExplainError`.
    """
    with naming_method(method), evaluating(model) as device:
        prediction = Prediction(model, x, device, unit, words)
        if callable(method):
            return _custom.explain(method, prediction, targets, options)
        return _with_options(method, _module(method).explain, options, prediction, targets)


def group_scores(
    model: nn.Module,
    x: Tensor | np.ndarray,
    masks: Tensor | np.ndarray,
    method: str | Callable[..., Any] = "cd",
    *,
    unit: int = 1,
    words: Sequence[int] | np.ndarray | None = None,
    **options: Any,
) -> np.ndarray:
    """Scores (groups, classes) for boolean masks of shape (groups, words) or (groups, rows, columns).

    Methods that score only units, such as integrated gradients, give the sum over each group.
    """
    with naming_method(method), evaluating(model) as device:
        prediction = Prediction(model, x, device, unit, words)
        flat = prediction.units.checked(masks)
        if not callable(method) and hasattr(module := _module(method), "scorer"):
            scorer = _with_options(method, module.scorer, options, prediction)
            return scorer(Groups.of_masks(flat), range(len(prediction.logits)))
        classes = range(len(prediction.logits))
    scores = attribute(model, x, method, targets=classes, unit=unit, words=words, **options).scores
    return flat @ scores.reshape(len(classes), -1).T


def _module(method: str) -> ModuleType:
    if method not in NAMES:
        raise ExplainError(f"Unknown method {method!r}. Choose from: {', '.join(NAMES)}.")
    return importlib.import_module(f"explain.methods.{method}")


def _with_options(method: str, function: Callable[..., Any], options: dict[str, Any], *args: Any) -> Any:
    known = function.__kwdefaults__ or {}
    if unknown := sorted(options.keys() - known.keys()):
        raise ExplainError(f"The method {method} has no option {unknown[0]!r}. It has: {', '.join(known) or 'none'}.")
    return function(*args, **options)
