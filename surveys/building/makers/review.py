import json
from functools import lru_cache
from typing import Any, BinaryIO

from explain.render import Style, difference
from surveys.building.loading import load_explanation
from surveys.jobs.recipes import Progress
from surveys.models import Artifact

ALIKE_BELOW = 0.05
"""The share of two figures' colour that differs."""


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    figures = Artifact.objects.in_bulk({key for pair in inputs["pairs"] for key in pair[2:]})
    load, differences = lru_cache(maxsize=32)(load_explanation), []
    for done, (*views, first, second) in enumerate(inputs["pairs"]):
        explanations = [figures[key].summary["explanation"] for key in (first, second)]
        if all(explanations):
            one, other = (Style(**figures[key].inputs["style"]) for key in (first, second))
            differences.append((views, difference(load(explanations[0]), load(explanations[1]), (one, other))))
        else:
            differences.append((views, float(figures[first].sha256 != figures[second].sha256)))
        progress(done / len(inputs["pairs"]))
    out.write(json.dumps(differences).encode())
    return {"alike": [views for views, share in differences if share < ALIKE_BELOW]}
