import json
from typing import Any, BinaryIO

from analysis.output.findings import with_pictures
from explain.evaluation import run
from surveys.building.loading import load_classifier, load_dataset
from surveys.jobs.recipes import Progress
from surveys.workbench.methods import load_method


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    out.write(json.dumps(with_pictures(evaluate(inputs, progress))).encode())
    return {}


def evaluate(inputs: dict[str, Any], progress: Progress) -> dict[str, Any]:
    classifier, dataset = load_classifier(inputs["model"]), load_dataset(inputs["dataset"])
    methods = {name: load_method(method) for name, method in inputs.get("methods", {}).items()}
    settings = {"seed": inputs["seed"], "progress": progress, "own_methods": methods}
    return run(inputs["name"], classifier, dataset, **settings, **inputs["options"]).to_json()
