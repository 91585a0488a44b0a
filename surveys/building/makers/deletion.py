from typing import Any, BinaryIO

from surveys.building.loading import load_explanation
from surveys.jobs.recipes import Progress, Recipe, obtain
from surveys.models import Artifact

MOST_PHOTOGRAPHS = 10
"""A score takes a dozen forward passes, which for VGG-16 on a CPU is seconds."""
LARGEST_SMALL_SIDE = 64


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    """Each figure's score is an artifact too, so that replacing one example computes only its own."""
    by_key, scores = Artifact.objects.in_bulk(inputs["figures"]), []
    figures = [by_key[key] for key in inputs["figures"]]
    image = load_explanation(figures[0].summary["explanation"]).image
    if image is not None and max(image.shape[:2]) > LARGEST_SMALL_SIDE:
        figures = figures[:MOST_PHOTOGRAPHS]
    for place, figure in enumerate(figures):
        progress(place / len(figures))
        source = {key: figure.inputs["explanation"][key] for key in ("model", "dataset", "example")}
        recipe = Recipe("deletion_score", source | {"explanation": figure.summary["explanation"]})
        scores.append(obtain(recipe, progress).summary["score"])
    return {key: inputs[key] for key in ("block", "model", "method")} | {"scores": scores}
