"""Scorers, which give groups their scores: (groups, classes)."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from explain.engine.batches import budget, in_batches
from explain.engine.blends import Blends
from explain.engine.compile.packed import packed
from explain.engine.forward import plain_program
from explain.engine.sparse.windows import Windows
from explain.engine.trace.prediction import Prediction, finite, to_numpy
from explain.engine.units import Groups


class Scorer:
    """Scores groups in batches that fit the device."""

    cheap_groups = 0
    """So many groups take less time in one call than a hierarchy's many small calls take."""
    joins: "Scorer | None" = None
    """The scorer by which a table's hierarchy finds interactions, where this one cannot show them."""
    fall_from: np.ndarray | None = None
    """If given, a score is how far a logit falls below these."""

    def __init__(self, prediction: Prediction, runner: "Windows | _Direct") -> None:
        self.prediction, self.runner = prediction, runner

    def __call__(self, groups: Groups, classes: Sequence[int]) -> np.ndarray:
        return self.collect(groups, len(classes), self.runner, lambda logits: self.scores(logits, classes))

    def scores(self, logits: Tensor, classes: Sequence[int]) -> np.ndarray:
        chosen = finite(to_numpy(logits)[:, classes])
        return chosen if self.fall_from is None else self.fall_from[list(classes)] - chosen

    def collect(
        self, groups: Groups, width: int, run: Callable[[Groups, int], Tensor], keep: Callable[[Tensor], np.ndarray]
    ) -> np.ndarray:
        """`run(groups, wanted)` gives the results of the last `wanted` groups. Any before those are their parents."""
        found = np.empty((len(groups), width))

        def fill(start: int, stop: int) -> None:
            with torch.inference_mode():
                found[start:stop] = keep(run(groups.part(start, stop), stop - start).reshape(stop - start, -1))

        in_batches(self.runner.costs(groups), budget(self.prediction.device), fill)
        return found


def perturbation(prediction: Prediction, reference: Any, keep: bool, dense: bool = False) -> Scorer:
    """The logits when everything but the group (`keep`), or else the group, is set to the reference."""
    blends = Blends(prediction, reference)
    if not (program := plain_program(prediction)):
        return direct_perturbation(blends, keep)
    graph = program.graph
    references = {node: blends.reference(node.value).expand_as(node.value) for node in graph.sources}
    changes = {node: (node.value - value) * (1 if keep else -1) for node, value in references.items()}
    roots: dict[Hashable, Tensor] = {node: node.value for node in graph.sources}
    if keep:
        roots = dict(blends.empty_sources(graph).items())
    else:
        roots |= {node: node.value for operation in graph.operations for node in operation.outputs if node}
    return Scorer(prediction, Windows(prediction, packed(program) if dense else program, changes, roots, dense))


def direct_perturbation(blends: Blends, keep: bool) -> Scorer:
    return Scorer(blends.prediction, _Direct(blends, keep, budget(blends.prediction.device) / blends.batch_size()))


@dataclass(frozen=True)
class _Direct:
    """Calls the model itself, in place of `Windows`."""

    blends: Blends
    keep: bool
    cost: float

    def costs(self, groups: Groups) -> np.ndarray:
        return np.full(len(groups), self.cost)

    def __call__(self, groups: Groups, wanted: int) -> Tensor:
        prediction = self.blends.prediction
        masks = groups.masks(prediction.units.count)[-wanted:, :-1]
        return self.blends.logits(torch.from_numpy(masks == self.keep).to(prediction.device))
