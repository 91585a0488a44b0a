from functools import partial
from typing import Any, BinaryIO

from explain.data import read_dataset
from surveys import files
from surveys.building.holding_out import fitted_share
from surveys.jobs.recipes import Progress


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    options = inputs["options"] | {"classes": dict(inputs["classes"]) or None}
    if "is_trained_on" in inputs:
        options["held_out"] = partial(fitted_share, is_trained_on=inputs["is_trained_on"])
    if codebook := inputs.get("codebook"):
        options |= {"codebook": files.local_path(codebook["file"]), "codebook_name": codebook["name"]}
    dataset = read_dataset(files.local_path(inputs["file"]), name=inputs["name"], **options)
    dataset.save(out)
    return dataset.summary()
