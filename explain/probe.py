"""Everything that a method can ask of a model. Arrays go in and come out as numpy's, so methods need no torch."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from explain.engine import scorers
from explain.engine.blends import Blends, unit_gradients
from explain.engine.decomposition import Decomposition
from explain.engine.device import differentiable
from explain.engine.relevance import reweight
from explain.engine.scorers import Scorer as Scorer
from explain.engine.trace.ops import channels_last
from explain.engine.trace.prediction import Prediction, to_numpy
from explain.engine.units import Groups
from explain.hierarchy.build import hierarchy
from explain.results import Attribution


class Probe:
    """One method's access to one prediction. Scores have the shape (targets, units)."""

    def __init__(self, method: str, prediction: Prediction, asked: Any) -> None:
        self._method, self._prediction, self._asked = method, prediction, asked
        self.units, self.shape = prediction.units, tuple(prediction.x.shape)
        self._variant: dict[str, str] = {}
        self.is_embedded = not prediction.x.is_floating_point()

    @cached_property
    def targets(self) -> tuple[int, ...]:
        """Found late, because the method's own first pass then gives the logits, which saves a call of the model."""
        return self._prediction.targets(self._asked)

    @property
    def logits(self) -> np.ndarray:
        return to_numpy(self._prediction.logits)

    def result(self, scores: np.ndarray, **more: Any) -> Attribution:
        return self._prediction.result(self._method, self.targets, scores, **self._variant, **more)

    def decomposition(self, variant: str, reference: Any, mask_token: int | None) -> Scorer:
        """Gives the part of each logit that comes from a group."""
        scorer = Decomposition(self._prediction, variant, reference, mask_token)
        self._variant = {"variant": scorer.variant}
        return scorer

    def perturbation(self, reference: Any, *, keep: bool) -> Scorer:
        """Gives the logits when everything but a group (`keep`), or else the group, is set to the reference."""
        return scorers.perturbation(self._prediction, reference, keep)

    def unit_by_unit(self, scorer: Scorer) -> Attribution:
        return self.result(scorer(Groups.singles(self.units.count), self.targets).T)

    def hierarchy(self, scorer: Scorer, percentile: float | None, rounds: int) -> Attribution:
        scores, levels = hierarchy(self._prediction, self.targets, scorer, percentile, rounds)
        return self.result(scores, levels=levels)

    def path_gradients(self, reference: Any, points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weighted sum of gradient * (input - reference) at points on the line, and each target's rise along it."""
        targets, blends = self.targets, Blends(self._prediction, reference)
        along, by = (torch.tensor(array, device=self._prediction.device) for array in (points, weights))
        return blends.path_gradients(along, by, targets), (self.logits - to_numpy(blends.empty_logits))[list(targets)]

    def gradients(self) -> np.ndarray:
        sources: list[tuple[Tensor, Tensor]] = []

        def watched(source: Tensor, positions: Tensor) -> Tensor:
            sources.append((channels_last(source.detach()).requires_grad_(), positions))
            return sources[-1][0].clone()  # The model may write to it.

        def run() -> Tensor:
            sources.clear()
            with torch.enable_grad():
                return self._prediction.call(1, watched)

        logits = self._prediction.first_pass(run, lambda logits: logits)
        return unit_gradients(self._prediction, logits, self.targets, sources, times_input=False)

    def relevance(self, stabiliser: float) -> np.ndarray:
        graph = self._prediction.graph
        reweight(graph, stabiliser)
        sources = [(node.value, positions) for node, positions in graph.sources.items()]
        return unit_gradients(self._prediction, graph.logits.value, self.targets, sources, times_input=True)

    def call(self, function: Callable[..., Any], target: int, arguments: Mapping[str, Any]) -> Any:
        """Runs a user's function. It may well call backward(), which must not leave gradients on the model."""
        model = self._prediction.model
        held = {parameter: parameter.grad for parameter in model.parameters()}
        try:
            model.zero_grad()
            with differentiable(model):
                result = function(model, self._prediction.x.clone(), target, **arguments)
        finally:
            for parameter, gradient in held.items():
                parameter.grad = gradient
        return to_numpy(result) if isinstance(result, Tensor) else result
