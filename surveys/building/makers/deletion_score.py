from typing import Any, BinaryIO

from explain.evaluation.deletion import deletion_score
from surveys.building.loading import load_classifier, load_dataset, load_explanation
from surveys.jobs.recipes import Progress


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    example = load_dataset(inputs["dataset"]).held_out.inputs[inputs["example"]]
    return {"score": deletion_score(load_classifier(inputs["model"]), example, load_explanation(inputs["explanation"]))}
