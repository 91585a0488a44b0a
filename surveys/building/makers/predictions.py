from typing import Any, BinaryIO

import numpy as np

from surveys.building.loading import load_classifier, load_dataset
from surveys.jobs.recipes import Progress

RANKED_OUTPUTS = 10


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    classifier, dataset = load_classifier(inputs["model"]), load_dataset(inputs["dataset"])
    truth = classifier.outputs_for(dataset.classes)[dataset.held_out.labels]
    probabilities = classifier.probabilities(dataset.held_out.inputs, progress)
    ranking = np.argsort(-probabilities, axis=1, kind="stable")[:, :RANKED_OUTPUTS]
    true_probability, confidence = probabilities[np.arange(len(truth)), truth], probabilities.max(axis=1)
    np.savez(out, truth=truth, ranking=ranking, true_probability=true_probability, confidence=confidence)
    return {"accuracy": float(np.mean(ranking[:, 0] == truth)), "examples": len(truth), "classes": classifier.classes}
