"""Scorers: functions from groups to their scores, (groups, classes)."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from explain.engine.batches import budget, in_batches
from explain.engine.blends import Blends, unit_gradients
from explain.engine.compile.program import Program
from explain.engine.compile.rules import compile_graph
from explain.engine.compile.splits import EarlierSplit, LinearSplit, NoSplit, Split
from explain.engine.compile.transformers import ExtensionWarning, is_transformer, with_attention_held
from explain.engine.sparse.windows import Windows
from explain.engine.trace.graph import Graph
from explain.engine.trace.prediction import Prediction, finite, to_numpy
from explain.engine.units import Groups
from explain.errors import ExplainError

Scorer = Callable[[Groups, Sequence[int]], np.ndarray]
_VARIANTS = {"paper": Split, "s7": EarlierSplit}


def split_for(prediction: Prediction, variant: str) -> tuple[Graph, Split]:
    if variant not in _VARIANTS:
        raise ExplainError(f"Unknown variant {variant!r}. Choose from: {', '.join(_VARIANTS)}.")
    if prediction.is_text and variant == "paper" and is_transformer(prediction.graph):
        message = "CD for transformers is an extension of the published method, with attention held fixed."
        warnings.warn(message, ExtensionWarning, stacklevel=1)
        return with_attention_held(prediction.graph), LinearSplit()
    return prediction.graph, _VARIANTS[variant]()


def decomposition(prediction: Prediction, variant: str) -> Scorer:
    """β of the logits."""
    graph, split = split_for(prediction, variant)
    program = compile_graph(graph, split)
    if isinstance(split, LinearSplit):
        return _additive(prediction, program)
    windows = Windows(prediction, program, {node: node.value for node in graph.sources}, None)
    return _batched(prediction, windows, windows.costs)


def _additive(prediction: Prediction, program: Program) -> Scorer:
    """For a linear program, in which a group's score is the sum of its units'."""
    sources = [(node.value.detach().requires_grad_(), at) for node, at in program.graph.sources.items()]
    with torch.enable_grad():
        registers: dict[Hashable, Tensor] = {
            node: source[None] for node, (source, _) in zip(program.graph.sources, sources, strict=True)
        }
        for instruction in program.instructions:
            program.store(
                registers, instruction, instruction.step(*(registers[register] for register in instruction.inputs))
            )

    @cache
    def units(classes: tuple[int, ...]) -> np.ndarray:
        return finite(unit_gradients(prediction, registers[program.graph.logits], classes, sources, times_input=True))

    return lambda groups, classes: groups.masks(prediction.units.count)[:, :-1] @ units(tuple(classes)).T


def perturbation(prediction: Prediction, reference: Any, keep: bool) -> Scorer:
    """The logits when everything but the group (`keep`), or else the group, is set to the reference."""
    blends = Blends(prediction, reference)
    try:
        graph = prediction.graph
        program = None if graph.branches else compile_graph(graph, NoSplit())
    except ExplainError:  # the model itself needs no rules, and says what is wrong if anything is
        program = None
    if program is None:
        return direct_perturbation(blends, keep)
    references = {node: blends.reference(node.value).expand_as(node.value) for node in graph.sources}
    changes = {node: (node.value - value) * (1 if keep else -1) for node, value in references.items()}
    roots: dict[Hashable, Tensor] = {node: node.value for node in graph.sources}
    if keep:
        nothing = blends.edit(torch.zeros(1, prediction.units.count, device=prediction.device))
        roots = {node: nothing(node.value, positions) for node, positions in graph.sources.items()}
    else:
        roots |= {node: node.value for operation in graph.operations for node in operation.outputs if node}
    windows = Windows(prediction, program, changes, roots)
    return _batched(prediction, windows, windows.costs)


def direct_perturbation(blends: Blends, keep: bool) -> Scorer:
    prediction = blends.prediction
    cost = budget(prediction.device) / blends.batch_size()

    def run(groups: Groups, wanted: int) -> Tensor:
        masks = groups.masks(prediction.units.count)[-wanted:, :-1]
        return blends.logits(torch.from_numpy(masks == keep).to(prediction.device))

    return _batched(prediction, run, lambda groups: np.full(len(groups), cost))


def _batched(
    prediction: Prediction, run: Callable[[Groups, int], Tensor], costs: Callable[[Groups], np.ndarray]
) -> Scorer:
    """`run` scores the last so many of some groups; those before them are their parents."""

    def score(groups: Groups, classes: Sequence[int]) -> np.ndarray:
        scores = np.empty((len(groups), len(classes)))

        def fill(start: int, stop: int) -> None:
            with torch.inference_mode():
                logits = run(groups.part(start, stop), stop - start).reshape(stop - start, -1)
            scores[start:stop] = to_numpy(logits)[:, classes]

        in_batches(costs(groups), budget(prediction.device), fill)
        return finite(scores)

    return score
