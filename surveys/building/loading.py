"""Stored artifacts as objects. A worker keeps the last few, since its next job mostly needs the same."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from django.conf import settings

from explain.data import Dataset
from explain.explanation import Explanation
from surveys import files
from surveys.building import code
from surveys.models import Artifact
from surveys.trials import Predictions

if TYPE_CHECKING:
    import torch

    from explain.models import Classifier


def device() -> "torch.device":
    from explain.engine.device import choose_device

    return choose_device(settings.XAISTUDY_DEVICE)


@lru_cache(maxsize=2)
def load_dataset(key: str) -> Dataset:
    return Dataset.load(files.local_path(_file_of(key)))


@lru_cache(maxsize=2)
def load_classifier(key: str) -> "Classifier":
    from explain.models import Classifier

    code.make_importable()  # A factory's model is loaded by calling the factory.
    return Classifier.load(files.local_path(_file_of(key)), device())


def load_predictions(artifact: Artifact) -> Predictions:
    with np.load(files.local_path(str(artifact.file))) as arrays:
        return Predictions(artifact.summary["classes"], **arrays)


def load_explanation(key: str) -> Explanation:
    return Explanation.from_bytes(files.read(_file_of(key)))


def _file_of(key: str) -> str:
    return str(Artifact.objects.values_list("file", flat=True).get(key=key))
