import math
from dataclasses import asdict
from typing import Any, BinaryIO

import numpy as np

from explain.engine.layers import split_by_layer
from explain.render.layers import draw_layers
from surveys.errors import StudyError
from surveys.jobs.recipes import Progress
from surveys.workbench.explored import Explored


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    """A group's β and γ in each layer, and in the logits of the classes asked for and the likeliest."""
    explored = Explored.of(inputs)
    prepared, group = explored.prepared, inputs["group"]
    sides = (len(prepared.unit_names),) if prepared.image is None else prepared.image.shape[:2]
    mask = np.zeros([math.ceil(side / prepared.unit) for side in sides], bool)
    if mask.size != group["of"]:
        raise StudyError("This model divides the input differently. Make it the first model to pick a group for it.")
    mask.flat[group["units"]] = True
    *layers, logits = split_by_layer(
        explored.classifier.module, prepared.x, mask, unit=prepared.unit, words=prepared.word_ids
    )
    shown = explored.shown_classes
    return {
        "layers": [asdict(layer) for layer in draw_layers(layers, prepared.words)],
        "logits": [
            {"name": name, "beta": beta, "gamma": gamma, "logit": beta + gamma}
            for name, beta, gamma in zip(
                explored.names(shown), logits.beta.flat[shown].tolist(), logits.gamma.flat[shown].tolist(), strict=True
            )
        ],
    }
