from typing import Any, BinaryIO

from explain import render
from explain.engine.batches import before_each_batch
from explain.examples import attribute_prepared
from explain.modalities.image.drawing import small_map
from surveys.jobs.recipes import Progress
from surveys.workbench.explored import Explored, as_json
from surveys.workbench.methods import load_method


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    """One method's figure, and for a picture's hierarchy also the view with its groups' scores for five classes."""
    explored = Explored.of(inputs)
    prepared, contrast = explored.prepared, len(explored.targets) == 2
    method = load_method(inputs)
    widened = prepared.image is not None and method.hierarchical and not contrast
    targets = explored.shown_classes if widened else explored.targets
    # Reporting progress is where a job learns that it has been stopped.
    with before_each_batch(lambda: progress(0)):
        result = attribute_prepared(explored.classifier, prepared, method, targets)
    (prediction,) = explored.names(explored.ranked[:1])
    explanation = prepared.explanation(explored.names(targets), prediction, result, contrast)
    if prepared.image is None:
        return {"figure": as_json(render.detail(explanation))}
    figure, scale = small_map(explanation)
    return {
        "figure": as_json(figure),
        "scale": scale,
        "classes": explored.names(explored.targets),
        "hierarchy": as_json(render.detail(explanation)) if result.levels else None,
    }
