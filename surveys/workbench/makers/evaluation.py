import json
from typing import Any, BinaryIO

from explain.evaluation import run
from surveys.building.loading import load_classifier, load_dataset
from surveys.jobs.recipes import Progress


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    classifier, dataset = load_classifier(inputs["model"]), load_dataset(inputs["dataset"])
    evaluation = run(inputs["name"], classifier, dataset, seed=inputs["seed"], progress=progress, **inputs["options"])
    out.write(json.dumps(evaluation.to_json()).encode())
    return {}
