"""Contextual decomposition: chooses the variant that suits a model, and scores groups with it."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

import torch
from torch import Tensor

from explain.engine.blends import Blends
from explain.engine.compile.lstm import Recurrent
from explain.engine.compile.program import Program
from explain.engine.compile.rules import compile_graph
from explain.engine.compile.splits import PaperSplit, ReferenceSplit, Split, SupplementSplit
from explain.engine.scorers import Scorer, perturbation
from explain.engine.sparse.windows import Windows
from explain.engine.trace.graph import Graph, Node, record, replay
from explain.engine.trace.ops import NoRuleError
from explain.engine.trace.prediction import Prediction
from explain.errors import ExplainError

_HALVINGS = 7


class Decomposition(Scorer):
    """A scorer that gives each group's β of the logits."""

    variant: str
    """The one in use, so never "auto"."""
    starts: dict[Node, Tensor]
    """β of each source when the group is the whole input."""
    program: Program

    def __init__(
        self, prediction: Prediction, variant: str = "auto", reference: Any = None, fillers: Sequence[int] | None = None
    ) -> None:
        has_reference = reference is not None or fillers is not None
        if has_reference and variant in ("paper", "s7"):
            raise ExplainError(f"The variant {variant} has no reference input. Use the variant `reference`.")
        graph = prediction.graph
        self.starts = {source: source.value for source in graph.sources}
        if variant == "auto" and (has_reference or prediction.is_table or _is_beyond_the_paper(graph)):
            variant = "reference"
        if variant != "reference":
            try:
                self._compile(graph, SupplementSplit() if variant == "s7" else PaperSplit())
                variant = "s7" if variant == "s7" else "paper"
            except NoRuleError as error:
                if variant != "auto":
                    raise ExplainError(
                        f"The variant {variant} has no rule for {error}. The variant `reference` has one."
                    ) from None
                variant = "reference"
        if variant == "reference":
            references = _reference_pass(prediction, reference, fillers)
            self.starts = {source: source.value - references[source] for source in graph.sources}
            self._compile(graph, ReferenceSplit(references))
            if prediction.is_table:
                # The two-term rule shares an interaction of two features evenly, so their scores still add up.
                self.joins = perturbation(prediction, 0.0 if reference is None else reference, keep=True)
        self.variant = variant
        if sizes := [
            each.step.recurrence.size for each in self.program.instructions if isinstance(each.step, Recurrent)
        ]:
            # A small LSTM's time goes on starting each step's operations. The constants are from measurements.
            self.cheap_groups = 15_000_000 // max(size * (size + 200) for size in sizes)
        super().__init__(prediction, Windows(prediction, self.program, self.starts, None))

    def _compile(self, graph: Graph, split: Split) -> None:
        self.split, self.program = split, compile_graph(graph, split)


def _is_beyond_the_paper(graph: Graph) -> bool:
    """Whether the model has batch norm or skip connections.

    The paper's rules can be applied to those, but the shares of the biases then add up until they outweigh the group.
    """
    ancestors: dict[Node | None, int] = {source: 1 << bit for bit, source in enumerate(graph.sources)}  # bit sets
    for operation in graph.operations:
        sets = [ancestors[node] for node in operation.inputs]
        skips = operation.name == "add" and len(sets) == 2 and sets[0] | sets[1] in sets
        if skips or operation.name == "batch_norm":
            return True
        for output in operation.outputs:
            ancestors[output] = reduce(or_, sets, 1 << len(ancestors))
    return False


def _reference_pass(prediction: Prediction, reference: Any, fillers: Sequence[int] | None) -> dict[Node, Tensor]:
    """Every node's value for the reference input."""
    if reference is not None and fillers is not None:
        raise ExplainError("Give `reference` or `fillers`, not both.")
    graph = prediction.graph
    if reference is None and fillers is None and prediction.is_text:
        fillers = getattr(prediction.model, "filler_ids", None)
    if fillers:
        ends = [_filled_sources(prediction, token) for token in fillers]
        sources = _undecided_blend(graph, ends[0], ends[-1])
    else:
        sources = Blends(prediction, 0.0 if reference is None else reference).empty_sources(graph)
    values = replay(graph.operations, sources)
    if not values[graph.logits].isfinite().all():
        raise ExplainError("The model's logits for the reference input are NaN or infinite. Set another `reference`.")
    return values


def _undecided_blend(graph: Graph, first: list[Tensor], second: list[Tensor]) -> dict[Node, Tensor]:
    """The blend of two references at which the model is torn between their classes, or their mean if they have one.

    The whole input's score is its logit less the reference's, so a reference that leans one way could flip its sign.
    """

    def blend(share: float) -> dict[Node, Tensor]:
        return {node: torch.lerp(a, b, share) for node, a, b in zip(graph.sources, first, second, strict=True)}

    def logits(share: float) -> Tensor:
        return replay(graph.operations, blend(share))[graph.logits].flatten()

    share = 0.5
    if first is not second and (one := logits(0).argmax()) != (other := logits(1).argmax()):
        for halving in range(2, 2 + _HALVINGS):
            found = logits(share)
            share += 0.5**halving if found[one] > found[other] else -(0.5**halving)
    return blend(share)


def _filled_sources(prediction: Prediction, token: int) -> list[Tensor]:
    """The embeddings of the text with one token in place of every word."""
    if not prediction.is_text:
        raise ExplainError("`fillers` is for text.")
    ids = prediction.x.masked_fill(prediction.owners[:-1] >= 0, token)
    try:
        filled = [node.value for node in record(prediction.model, ids[None], prediction.time_major).sources]
    except (IndexError, RuntimeError) as error:
        raise ExplainError(f"The model fails on the filler token {token}: {error}") from error
    if [value.shape for value in filled] != [node.value.shape for node in prediction.graph.sources]:
        raise ExplainError(f"The model takes the filler token {token} for padding. Give other `fillers`.")
    return filled
