"""Scorers: functions from groups to their scores, (groups, classes)."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from explain.engine.batches import budget, in_batches
from explain.engine.blends import Blends
from explain.engine.compile.rules import compile_graph
from explain.engine.compile.splits import NoSplit
from explain.engine.sparse.windows import Windows
from explain.engine.trace.prediction import Prediction, finite, to_numpy
from explain.engine.units import Groups
from explain.errors import ExplainError

Scorer = Callable[[Groups, Sequence[int]], np.ndarray]


def perturbation(prediction: Prediction, reference: Any, keep: bool, dense: bool = False) -> Scorer:
    """The logits when everything but the group (`keep`), or else the group, is set to the reference."""
    blends = Blends(prediction, reference)
    try:
        graph = prediction.graph
        program = None if graph.branches else compile_graph(graph, NoSplit())
    except ExplainError:  # Calling the model directly needs no rules, and reports any real fault again.
        program = None
    if program is None:
        return direct_perturbation(blends, keep)
    references = {node: blends.reference(node.value).expand_as(node.value) for node in graph.sources}
    changes = {node: (node.value - value) * (1 if keep else -1) for node, value in references.items()}
    roots: dict[Hashable, Tensor] = {node: node.value for node in graph.sources}
    if keep:
        roots = dict(blends.empty_sources(graph).items())
    else:
        roots |= {node: node.value for operation in graph.operations for node in operation.outputs if node}
    windows = Windows(prediction, program, changes, roots, dense)
    return in_groups(prediction, windows, windows.costs)


def direct_perturbation(blends: Blends, keep: bool) -> Scorer:
    prediction = blends.prediction
    cost = budget(prediction.device) / blends.batch_size()

    def run(groups: Groups, wanted: int) -> Tensor:
        masks = groups.masks(prediction.units.count)[-wanted:, :-1]
        return blends.logits(torch.from_numpy(masks == keep).to(prediction.device))

    return in_groups(prediction, run, lambda groups: np.full(len(groups), cost))


def in_groups(
    prediction: Prediction, run: Callable[[Groups, int], Tensor], costs: Callable[[Groups], np.ndarray]
) -> Scorer:
    """A scorer that works in batches, given the bytes that each group `costs`.

    `run(groups, wanted)` gives the logits of the last `wanted` groups. Any groups before those are their parents.
    """

    def score(groups: Groups, classes: Sequence[int]) -> np.ndarray:
        scores = np.empty((len(groups), len(classes)))

        def fill(start: int, stop: int) -> None:
            with torch.inference_mode():
                logits = run(groups.part(start, stop), stop - start).reshape(stop - start, -1)
            scores[start:stop] = to_numpy(logits)[:, classes]

        in_batches(costs(groups), budget(prediction.device), fill)
        return finite(scores)

    return score
