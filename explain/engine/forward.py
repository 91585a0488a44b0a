"""A model's logits for many large images, through its compiled and packed program."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from explain.engine.compile.packed import packed
from explain.engine.compile.program import Program
from explain.engine.compile.rules import compile_graph
from explain.engine.compile.splits import NoSplit
from explain.engine.trace.prediction import Prediction, evaluating
from explain.errors import ExplainError

LARGE_IMAGE = 1 << 14
"""From this many numbers in an image on, compiling the model saves more time than it takes."""


def plain_program(prediction: Prediction) -> Program | None:
    """The model's own forward pass as a program, or None if another input might not take the same way through it."""
    try:
        return None if prediction.graph.branches else compile_graph(prediction.graph, NoSplit())
    except ExplainError:  # Calling the model directly needs no rules, and reports any real fault again.
        return None


def compiled_forward(model: nn.Module, x: Tensor) -> Callable[[Tensor], Tensor] | None:
    """Gives the logits of a batch of images like `x`. None where that would not be faster than the model."""
    if x.ndim != 3 or x.numel() < LARGE_IMAGE:
        return None
    with evaluating(model) as device:
        if device.type != "cpu" or not (plain := plain_program(Prediction(model, x, device))):
            return None
        program, [source] = packed(plain), plain.graph.sources

    @torch.no_grad()
    def forward(batch: Tensor) -> Tensor:
        given = batch[:, None].to(source.value.dtype, copy=True)
        return program.run({source: given}, 0, len(program.instructions)).flatten(1)

    return forward
