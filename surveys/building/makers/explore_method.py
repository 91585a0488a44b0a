from typing import Any, BinaryIO

import explain
from explain import render
from explain.explanation import Explanation
from explain.render.heat_map import heat_map
from surveys.building import code
from surveys.building.exploring import HIERARCHICAL
from surveys.building.makers._explored import Explored, as_json
from surveys.jobs.recipes import Progress


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    """One method's figure, and for a picture's hierarchy also the view with its groups' scores for five classes."""
    explored = Explored.of(inputs)
    prepared, contrast = explored.prepared, len(explored.targets) == 2
    widened = prepared.image is not None and inputs["built_in"] in HIERARCHICAL and not contrast
    targets = explored.shown_classes if widened else explored.targets
    result = explain.attribute(
        explored.classifier.module,
        prepared.x,
        inputs["built_in"] or code.load(inputs["python"], inputs["code"]),
        targets=targets,
        words=prepared.word_ids,
        **{"unit": prepared.unit} | inputs["options"],
    )
    (prediction,) = explored.names(explored.ranked[:1])
    explanation = Explanation(prepared.words, prepared.image, explored.names(targets), prediction, result, contrast)
    if prepared.image is None:
        return {"figure": as_json(render.detail(explanation))}
    figure, scale = heat_map(explanation)
    return {
        "figure": as_json(figure),
        "scale": scale,
        "classes": explored.names(explored.targets),
        "hierarchy": as_json(render.detail(explanation)) if result.levels else None,
    }
