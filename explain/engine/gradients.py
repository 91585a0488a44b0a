"""Gradients of logits: at the input, at noisy copies of it, and at the last feature map."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from explain.engine.batches import in_batches
from explain.engine.blends import Blends, gradients
from explain.engine.trace.graph import Graph, Node, Operation
from explain.engine.trace.ops import ACTIVATIONS, channels_last
from explain.engine.trace.prediction import Prediction, to_numpy
from explain.errors import ExplainError

Summary = Literal["sum", "norm", "times input"]
"""How the gradients at a unit's pixels, columns or embeddings become one number."""
Sources = list[tuple[Tensor, Tensor]]
"""The tensors that a pass started from, each with its positions."""
_NORMS = {"layer_norm", "rms_norm"}
_ATTENTION = {"scaled_dot_product_attention", "multi_head_attention_forward", "softmax"}


def unit_gradients(
    prediction: Prediction, logits: Tensor, targets: Sequence[int], sources: Sources, summary: Summary, copies: int = 1
) -> np.ndarray:
    """(targets, units), summed over the copies of the input that the pass ran on."""
    scores = np.empty((len(targets), prediction.units.count))
    for row, target in zip(scores, targets, strict=True):
        chosen = np.zeros((copies, logits.numel() // copies), np.float32)
        chosen[:, target] = 1
        found = gradients(logits, [source for source, _ in sources], torch.from_numpy(chosen).to(logits))
        by_copy = np.zeros((copies, len(row)))
        for gradient, (source, positions) in zip(found, sources, strict=True):
            terms = gradient if summary == "sum" else gradient * (gradient if summary == "norm" else source)
            by_copy += _by_unit(prediction, to_numpy(terms.sum_to_size(positions.shape)), positions, copies)
        row[:] = (np.sqrt(by_copy) if summary == "norm" else by_copy).sum(0)
    return scores


def _by_unit(prediction: Prediction, terms: np.ndarray, positions: Tensor, copies: int) -> np.ndarray:
    """(copies, units): the sums of the terms at some positions."""
    if prediction.has_pixel_units:
        return terms.reshape(copies, -1)
    count, owners = prediction.units.count, prediction.units.owners
    # Bin 0 takes the tokens of no word. After it come the first copy's units, then the second copy's, and so on.
    bins = np.append(np.where(owners < 0, 0, owners + 1 + count * np.arange(copies)[:, None]), 0)
    sums = np.bincount(bins[positions.flatten().cpu().numpy()], terms.ravel(), 1 + copies * count)
    return sums[1:].reshape(copies, count)


def watched_pass(
    prediction: Prediction, copies: int = 1, noise: float = 0, rng: np.random.Generator | None = None
) -> tuple[Tensor, Sources]:
    """The logits with their autograd graph. `noise` is a standard deviation, as a share of the input's range."""
    sources: Sources = []

    def watched(source: Tensor, positions: Tensor) -> Tensor:
        source = source.detach()
        if rng is not None:
            # Numpy's numbers are the same whatever the device.
            normal = torch.from_numpy(rng.standard_normal(source.shape, np.float32)).to(source)
            in_a_unit = torch.cat([prediction.owners[:-1].repeat(copies), prediction.owners[-1:]])[positions] >= 0
            source = source + normal * in_a_unit * (noise * (source.max() - source.min()))
        sources.append((channels_last(source).requires_grad_(), positions))
        return sources[-1][0].clone()  # The model may write to it.

    with torch.enable_grad():
        return prediction.call(copies, watched), sources


def noisy_gradients(
    prediction: Prediction, targets: Sequence[int], summary: Summary, samples: int, noise: float, seed: int
) -> np.ndarray:
    """(targets, units): the mean over noisy copies of the input."""
    total, rng = np.zeros((len(targets), prediction.units.count)), np.random.default_rng(seed)

    def run(start: int, stop: int) -> None:
        logits, sources = watched_pass(prediction, stop - start, noise, rng)
        total[:] += unit_gradients(prediction, logits, targets, sources, summary, stop - start)

    in_batches(np.ones(samples), Blends(prediction, 0.0).batch_size(gradients=True), run)
    return total / samples


def feature_map(graph: Graph, shape: Sequence[int], targets: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The last feature map of an image of this shape, (channels, rows, columns), and each target's gradient at it."""
    node, are_tokens = _last_map(graph)
    with torch.enable_grad():
        found = [gradients(graph.logits.value.flatten()[target], [node.value])[0] for target in targets]
    arrays = to_numpy(torch.stack([node.value, *found]))
    if are_tokens:
        tokens, (height, width) = arrays.reshape(len(arrays), -1, arrays.shape[-1]), shape[1:]
        rows = max(1, math.isqrt(tokens.shape[1] * height // width))
        columns = max(1, rows * width // height)
        # Class and register tokens come before the patches.
        arrays = tokens[:, -rows * columns :].reshape(len(arrays), rows, columns, -1).transpose(0, 3, 1, 2)
    arrays = arrays.reshape(len(arrays), -1, *arrays.shape[-2:])
    return arrays[0], arrays[1:]


def _last_map(graph: Graph) -> tuple[Node, bool]:
    """The map, and whether it is a transformer's tokens rather than a convolution's channels."""
    operations = graph.operations
    for place in reversed(range(len(operations))):
        if operations[place].name in _ATTENTION:
            # Before the block's normalisation, a few background tokens with huge norms outweigh all the others.
            tokens = _block_input(graph, place)
            norms = (each.output for each in operations[:place] if each.name in _NORMS and tokens in each.inputs)
            return next(norms, tokens), True
        if operations[place].name == "conv2d" and _is_map(operations[place].output):
            return _after_activation(operations[place:]), False
    raise ExplainError("Grad-CAM needs a model with 2-D convolutions, or a vision transformer.")


def _is_map(node: Node) -> bool:
    return node.value.ndim >= 3 and math.prod(node.value.shape[-2:]) > 1


def _after_activation(operations: Sequence[Operation]) -> Node:
    """The operations start with a convolution. Normalisation and residual sums keep its activation's size."""
    maps = [(each.name, node) for each in operations for node in each.outputs if node and _is_map(node)]
    first = operations[0].output
    activated = (node for name, node in maps if name in ACTIVATIONS and node.value.shape[-3] == first.value.shape[-3])
    size = next(activated, first).value.shape[-2:]
    return [node for _, node in maps if node.value.shape[-2:] == size][-1]


def _block_input(graph: Graph, attention: int) -> Node:
    """The last tensor before an attention through which every path from the input to the logits goes."""
    needed = {graph.logits}
    for place in reversed(range(len(graph.operations))):
        operation = graph.operations[place]
        needed = needed.difference(operation.outputs).union(operation.inputs)
        if place <= attention and len(needed) == 1 and (node := next(iter(needed))).value.ndim > 2:
            return node
    raise ExplainError("Grad-CAM finds no tensor of patch tokens before the model's last attention.")
