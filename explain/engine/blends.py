"""Calls the model itself on blends of the input and a reference. This works for any model, as it needs no rules."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from explain.engine.batches import budget
from explain.engine.trace.call import Edit
from explain.engine.trace.graph import Graph, Node
from explain.engine.trace.ops import channels_last
from explain.engine.trace.prediction import Prediction
from explain.errors import ExplainError

_LARGE_SHARE_OF_GRAPH = 16
"""A backward pass keeps every activation, so its batches may take this many times the budget for one tensor."""


class Blends:
    """Inputs in which each unit is `reference + weight * (input - reference)`. Tokens of no word stay as they are."""

    def __init__(self, prediction: Prediction, reference: Any) -> None:
        self.prediction = prediction
        try:
            self._reference = torch.as_tensor(reference, dtype=torch.float64, device=prediction.device).detach()
        except (TypeError, ValueError):
            raise ExplainError(f"`reference` must be a number or an array, not {reference!r}.") from None

    def reference(self, source: Tensor) -> Tensor:
        """The reference, broadcastable to an image or to embeddings."""
        reference = self._reference.to(source.dtype)
        one = source.shape[-1:] if self.prediction.is_text else source.shape[1:]
        if reference.ndim == 1 and self.prediction.is_image:
            reference = reference.view(-1, 1, 1)
        sizes = zip(reversed(reference.shape), reversed(one), strict=False)
        if reference.ndim > len(one) or any(size not in (1, wanted) for size, wanted in sizes):
            raise ExplainError(
                f"`reference` must be a number, or fit the shape {tuple(one)}, not {tuple(self._reference.shape)}."
            )
        return reference

    def edit(self, weights: Tensor) -> Edit:
        """The edit that turns a batch of copies into blends, for weights of shape (blends, units)."""

        def blend(source: Tensor, positions: Tensor) -> Tensor:
            spread, owners = weights.to(source.dtype), self.prediction.owners
            if self.prediction.is_text:
                spread = torch.nn.functional.pad(spread, (0, 1), value=1)[:, owners]
                spread = torch.cat([spread[:, :-1].flatten(), spread[0, -1:]])[positions]
            else:
                by_pixel = spread if self.prediction.has_pixel_units else spread.index_select(1, owners[:-1])
                spread = by_pixel.reshape(positions.shape)
            return channels_last(torch.lerp(self.reference(source), source, spread))

        return blend

    def empty_sources(self, graph: Graph) -> dict[Node, Tensor]:
        """The graph's sources with every unit at the reference."""
        edit = self.edit(torch.zeros(1, self.prediction.units.count, device=self.prediction.device))
        return {source: edit(source.value, positions) for source, positions in graph.sources.items()}

    def logits(self, weights: Tensor) -> Tensor:
        """The logits, (blends, classes), for weights of shape (blends, units)."""
        return self.prediction.call(len(weights), self.edit(weights)).reshape(len(weights), -1)

    @cached_property
    def empty_logits(self) -> Tensor:
        """The logits of the reference."""
        return self.logits(torch.zeros(1, self.prediction.units.count, device=self.prediction.device))[0]

    @cached_property
    def _takes_batches(self) -> bool:
        """False for a model written for one input, or one in which the inputs of a batch affect one another."""
        alone = torch.stack([self.empty_logits, self.prediction.logits])
        weights = torch.arange(2, device=self.prediction.device)[:, None].expand(2, self.prediction.units.count)
        try:
            together = self.prediction.call(2, self.edit(weights))
        except Exception:  # The model has just run on each input alone, so the batch is the cause.
            return False
        if together.numel() != alone.numel() or len(together) != 2:
            return False
        tolerance = 200 * torch.finfo(alone.dtype).eps * alone.abs().max()
        return bool((together.reshape(alone.shape) - alone).abs().max() <= tolerance)

    def batch_size(self, gradients: bool = False) -> int:
        call, limit = self.prediction.measured, budget(self.prediction.device)
        size = limit // max(call.largest_bytes, 8 * len(self.prediction.owners))
        if gradients:
            size = min(size, limit * _LARGE_SHARE_OF_GRAPH // call.total_bytes)
        return size if size > 1 and self._takes_batches else 1


def gradients(output: Tensor, inputs: list[Tensor], weights: Tensor | None = None) -> list[Tensor]:
    """The gradients of a scalar, or of a weighted sum. Autograd's graph is kept, so one pass serves every class."""
    weights = None if weights is None else weights.view(output.shape)
    found = torch.autograd.grad(output, inputs, weights, True, allow_unused=True) if output.requires_grad else ()
    if all(gradient is None for gradient in found):
        raise ExplainError("No gradient reaches the input: the model uses detach() or no_grad(). Occlusion needs none.")
    return [torch.zeros_like(x) if gradient is None else gradient for x, gradient in zip(inputs, found, strict=True)]
