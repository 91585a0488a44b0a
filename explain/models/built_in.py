"""Recipes for the built-in architectures."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from torch import nn

from explain.modalities import MODALITIES, Preparer
from explain.modalities.base import FittedPreparer
from explain.models.catalog import ARCHITECTURES
from explain.models.networks import MLP, SentenceLSTM, SmallCNN, TextCNN
from explain.models.photo_networks import VGG16, ResNet

NETWORKS: dict[str, Callable[..., nn.Module]] = {
    "lstm": SentenceLSTM,
    "textcnn": TextCNN,
    "mnist_cnn": SmallCNN,
    "mlp": MLP,
    "vgg16": VGG16,
    "resnet18": partial(ResNet, (2, 2, 2, 2), False),
    "resnet50": partial(ResNet, (3, 4, 6, 3), True),
}
_LATER_DEFAULTS = [("unicode_words", True), ("mode", "center")]
"""Recipes leave these out, so that a model keeps the hash that release 0.1.0 gave it. Uploaded scores depend on it."""


def recipe_for(architecture: str, preparer: FittedPreparer, classes: int, **sizes: int) -> dict[str, Any]:
    if ARCHITECTURES[architecture].trainable:
        sizes |= preparer.sizes
    sizes["classes"] = classes
    settings = {key: value for key, value in asdict(preparer).items() if (key, value) not in _LATER_DEFAULTS}
    return {"source": "built_in", "architecture": architecture, "sizes": sizes, "input": settings}


def assemble(recipe: Mapping[str, Any]) -> tuple[nn.Module, Preparer]:
    architecture = recipe["architecture"]
    preparer = MODALITIES[ARCHITECTURES[architecture].modality].preparer
    return NETWORKS[architecture](**recipe["sizes"]), preparer(**recipe["input"])
