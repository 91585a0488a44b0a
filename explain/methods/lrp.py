"""Layer-wise relevance propagation by the proportional rule, for convolutional text and image models."""

from typing import Any

from explain.engine.relevance import STABILISER, reweight
from explain.engine.trace.prediction import Prediction
from explain.methods._units import from_gradients
from explain.results import Attribution


def explain(prediction: Prediction, targets: Any, *, stabiliser: float = STABILISER) -> Attribution:
    graph = prediction.graph
    reweight(graph, stabiliser)
    sources = [(live.value, positions) for live, positions in graph.sources.items()]
    return from_gradients("lrp", prediction, targets, graph.logits.value, sources, times_input=True)
