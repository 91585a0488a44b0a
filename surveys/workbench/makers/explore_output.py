import math
from itertools import compress
from typing import Any, BinaryIO

from explain.render.layers import png_uri
from surveys.jobs.recipes import Progress
from surveys.workbench.explored import Explored


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    """The likeliest classes, and the input as the model sees it, in the units that a group is picked from."""
    explored = Explored.of(inputs)
    prepared, top, probabilities = explored.prepared, explored.shown_classes, explored.logits.softmax(0)
    classes = [
        {"name": name, "probability": float(probabilities[each]), "logit": float(explored.logits[each])}
        for each, name in zip(top, explored.names(top), strict=True)
    ]
    if prepared.image is None:
        words = prepared.unit_names
        unknown = list(dict.fromkeys(compress(words, prepared.unknown)))
        return {"classes": classes, "words": words, "units": len(words), "unknown": unknown}
    height, width = prepared.image.shape[:2]
    rows, columns = (math.ceil(side / prepared.unit) for side in (height, width))
    # The last row and column are narrower where the unit does not divide the picture.
    tracks = [
        " ".join(f"{min(prepared.unit, side - start)}fr" for start in range(0, side, prepared.unit))
        for side in (height, width)
    ]
    picture = {"uri": png_uri(prepared.image), "width": width, "height": height, "grid": " / ".join(tracks)}
    return {"classes": classes, "picture": picture, "units": rows * columns}
