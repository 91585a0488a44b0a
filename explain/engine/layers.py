"""A look inside a model: scores at its inner layers."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from explain.engine.blends import gradients
from explain.engine.compile.program import MEMBERS
from explain.engine.compile.rules import compile_graph
from explain.engine.decomposition import Decomposition
from explain.engine.relevance import STABILISER, reweight
from explain.engine.trace import ops
from explain.engine.trace.graph import record
from explain.engine.trace.prediction import Prediction, evaluating
from explain.engine.units import Groups
from explain.errors import ExplainError


@dataclass(frozen=True, eq=False)
class DocumentScores:
    """Tensors on the model's device. Scores are relevances for "lrp" and gradients for "saliency"."""

    logits: Tensor
    """(documents, classes)."""
    targets: Tensor
    """(documents,)."""
    embedded: Tensor
    """(documents, tokens, width)."""
    embedding_scores: Tensor
    """(documents, tokens, width)."""
    pooled: Tensor
    """(documents, filters): the results of the model's max poolings, joined in the order in which it makes them."""
    filter_scores: Tensor
    """(documents, filters)."""


def document_scores(
    model: nn.Module,
    ids: Tensor,
    method: Literal["lrp", "saliency"],
    targets: Any = None,
    stabiliser: float = STABILISER,
) -> DocumentScores:
    """Scores at the embeddings and the pooled filters of a TextCNN, for a padded (documents, tokens) batch.

    `targets` is one class, or one for each document; by default the predicted ones. The batch runs in one piece.
    """
    if method not in ("lrp", "saliency"):
        raise ExplainError(f"Only lrp and saliency have scores at inner layers, not {method!r}.")
    if ids.ndim != 2 or ids.is_floating_point() or not ids.numel():
        raise ExplainError(f"The batch must be token ids of shape (documents, tokens), not {tuple(ids.shape)}.")
    with ops.naming_method(method), evaluating(model) as device:
        graph = record(model, ids.to(device))
        if method == "lrp":
            reweight(graph, stabiliser)
        pools = [operation.output.value for operation in graph.operations if operation.name in ops.MAXIMA]
        if not pools or len(graph.sources) != 1:
            raise ExplainError("Scores at the filters need a model with one embedding table and max pooling.")
        ((source, positions),) = graph.sources.items()
        logits = graph.logits.value
        chosen = logits.argmax(1) if targets is None else torch.as_tensor(targets, device=device).clone().flatten()
        if len(chosen) not in (1, len(ids)) or chosen.min() < 0 or chosen.max() >= logits.shape[1]:
            raise ExplainError(f"`targets` must be a class from 0 to {logits.shape[1] - 1}, or one for each document.")
        chosen, layers = chosen.long().expand(len(ids)), [source.value, *pools]
        with torch.enable_grad():
            scores = gradients(logits.gather(1, chosen[:, None]).sum(), layers)
        if method == "lrp":
            scores = [layer * score for layer, score in zip(layers, scores, strict=True)]
        # The model may have turned or padded the ids before it embedded them.
        order = positions.flatten().argsort()[-ids.numel() :]
        embedded, by_token = (t.flatten(0, -2)[order].view(*ids.shape, -1) for t in (source.value, scores[0]))
        pooled, by_filter = (torch.cat([t.reshape(len(ids), -1) for t in parts], 1) for parts in (pools, scores[1:]))
        return DocumentScores(logits.detach(), chosen, embedded, by_token, pooled, by_filter)


@dataclass(frozen=True, eq=False)
class LayerSplit:
    """One tensor of the forward pass as β + γ, in its own shape, with the batch axis of one."""

    operation: str
    """"input", or the name of the torch operation that made it, such as "conv2d" or "relu"."""
    beta: np.ndarray
    gamma: np.ndarray


def split_by_layer(
    model: nn.Module, x: Any, mask: Any, *, unit: int = 1, words: Any = None, variant: str = "auto"
) -> list[LayerSplit]:
    """One group's decomposition after each operation, from the input to the logits (Figure S1 of the ACD paper).

    `mask` is boolean, on the unit grid. Operations that only rearrange are left out.
    """
    with ops.naming_method("cd"), evaluating(model) as device:
        prediction = Prediction(model, x, device, unit, words)
        group = Groups.of_masks(prediction.units.checked(torch.as_tensor(mask)[None]))
        graph, decomposition = prediction.graph, Decomposition(prediction, variant)
        members = prediction.members(group)
        starts = decomposition.starts
        registers: dict[Any, Tensor] = {node: starts[node] * members[:, at] for node, at in graph.sources.items()}
        registers[MEMBERS] = members
        for instruction in compile_graph(graph, decomposition.split, fuse=False).instructions:
            registers[instruction.output] = instruction.step(*(registers[register] for register in instruction.inputs))
        names = dict.fromkeys(graph.sources, "input")
        names |= {step.output: step.name for step in graph.operations if step.name not in ops.MOVES | ops.DROPOUTS}
        return [
            LayerSplit(name, registers[node][0].cpu().numpy(), (node.value - registers[node][0]).cpu().numpy())
            for node, name in names.items()
        ]
