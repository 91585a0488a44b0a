from typing import Any, BinaryIO

from explain import models
from explain.modalities import MODALITIES
from surveys import files
from surveys.building import code
from surveys.building.loading import device, load_classifier, load_dataset
from surveys.jobs.recipes import Progress


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    share, seed = inputs.get("permute"), inputs.get("seed", 0)
    names = dict(inputs.get("names", ()))
    if "hub" in inputs:
        classifier = models.from_hub(inputs["hub"], classes=inputs.get("classes")).renamed(names)
    elif "permute" in inputs:
        classifier = models.weaken(load_classifier(inputs["weaken"]), inputs["permute"], seed=inputs["seed"])
    elif "pairs" in inputs:
        dataset = load_dataset(inputs["dataset"])
        classifier, share, seed = models.weaken_for_pairs(
            load_classifier(inputs["weaken"]),
            inputs["accuracy_drop"],
            dataset,
            pairs=inputs["pairs"],
            unusable=MODALITIES[dataset.modality].unsuitable(dataset.held_out.inputs, *inputs["words"]),
            seed=seed,
            progress=progress,
        )
    elif "accuracy_drop" in inputs:
        original, dataset = load_classifier(inputs["weaken"]), load_dataset(inputs["dataset"])
        classifier, share = models.weaken_by(
            original, inputs["accuracy_drop"], dataset, seed=inputs["seed"], progress=progress
        )
    elif "weights" in inputs:
        classifier = models.from_weights(
            inputs["architecture"],
            files.local_path(inputs["weights"]),
            load_dataset(inputs["dataset"]),
            classes=inputs.get("classes"),
            vocabulary=files.local_path(inputs["vocabulary"]) if "vocabulary" in inputs else None,
            names=names,
        )
    elif "factory" in inputs:
        code.load(inputs["factory"], inputs["code"])
        classifier = models.from_factory(inputs["factory"], load_dataset(inputs["dataset"]), names=names)
    else:
        classifier = models.train(
            inputs["train"],
            load_dataset(inputs["dataset"]),
            seed=inputs["seed"],
            epochs=inputs.get("epochs"),
            device=device(),
            progress=progress,
        )
    classifier.save(out)
    return {
        "weights_hash": classifier.weights_hash,
        "permuted_share": share,
        "seed": seed,
        "classes": classifier.classes,
    }
