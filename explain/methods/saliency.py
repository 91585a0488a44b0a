"""Signed saliency: the gradient of a logit, summed over each unit's pixels or embedding."""

from typing import Any

import torch
from torch import Tensor

from explain.engine.trace.ops import channels_last
from explain.engine.trace.prediction import Prediction
from explain.methods._units import from_gradients
from explain.results import Attribution


def explain(prediction: Prediction, targets: Any) -> Attribution:
    sources: list[tuple[Tensor, Tensor]] = []

    def watched(source: Tensor, positions: Tensor) -> Tensor:
        sources.append((channels_last(source.detach()).requires_grad_(), positions))
        return sources[-1][0].clone()  # the model may write to it

    def run() -> Tensor:
        sources.clear()
        with torch.enable_grad():
            return prediction.call(1, watched)

    return from_gradients("saliency", prediction, targets, prediction.first_pass(run, lambda logits: logits), sources)
