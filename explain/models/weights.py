"""Safetensors weights for a built-in architecture."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from torch import Tensor

from explain.data import Dataset
from explain.errors import ExplainError
from explain.modalities.image import Crop
from explain.modalities.text import Vocabulary
from explain.models import storage
from explain.models.built_in import recipe_for
from explain.models.catalog import look_up
from explain.models.classifier import Classifier
from explain.models.labels import checked_classes, imagenet_classes

TORCHVISION_CROP = Crop(224, 224, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225), share=0.875)
_TIMM_VGG_NAMES = {"pre_logits.fc1": "classifier.0", "pre_logits.fc2": "classifier.3", "head.fc": "classifier.6"}


def from_weights(
    architecture: str,
    path: Path,
    dataset: Dataset | None = None,
    *,
    classes: Sequence[str] | None = None,
    vocabulary: Path | None = None,
    names: Mapping[str, str] | None = None,
) -> Classifier:
    """Safe for uploads: nothing in the file can name code to run.

    `classes` names the outputs in order; it defaults to the dataset's classes, or ImageNet's for 1,000 outputs.
    Text models need `vocabulary`, a file with the word of each id on its own line. A file from `Classifier.save`
    needs neither. `names` is as in `Classifier.renamed`.
    """
    info = look_up(architecture, dataset.modality if dataset else None)
    tensors, description = storage.read(path)
    if description is not None:
        classifier = _saved(architecture, tensors, description, classes).as_saved(description)
    elif info.trainable:
        classifier = _small(architecture, tensors, dataset, classes, vocabulary)
    else:
        classifier = photo_classifier(architecture, tensors, TORCHVISION_CROP, classes, dataset)
    if not all(tensor.isfinite().all() for tensor in classifier.module.state_dict().values()):
        raise ExplainError("The weights hold NaN or infinite values.")
    classifier = classifier.renamed(names or {})
    if dataset:
        classifier.outputs_for(dataset.classes)
    return classifier


def photo_classifier(
    architecture: str,
    tensors: Mapping[str, Tensor],
    crop: Crop,
    classes: Sequence[str] | None,
    dataset: Dataset | None = None,
) -> Classifier:
    """From weights with torchvision's or timm's names."""
    renamed = {}
    for name, tensor in tensors.items():
        layer, _, kind = name.removeprefix("module.").rpartition(".")
        if layer in _TIMM_VGG_NAMES:
            # timm stores VGG's dense layers as convolutions.
            layer, tensor = _TIMM_VGG_NAMES[layer], tensor.flatten(1) if tensor.dim() > 1 else tensor
        renamed[f"{layer}.{kind}"] = tensor
    outputs = _size(renamed, "classifier.6.weight" if architecture == "vgg16" else "fc.weight", 0, architecture)
    if not classes and outputs == len(imagenet_classes()):
        classes = imagenet_classes()
    return Classifier.assemble(recipe_for(architecture, crop, outputs), _names(classes, dataset, outputs), renamed)


def _small(
    architecture: str,
    tensors: Mapping[str, Tensor],
    dataset: Dataset | None,
    classes: Sequence[str] | None,
    vocabulary: Path | None,
) -> Classifier:
    if architecture == "mlp":
        raise ExplainError("Weights alone do not say how an mlp encodes its features. Load the model with a factory.")
    outputs = _size(tensors, "output.weight", 0, architecture)
    if architecture == "mnist_cnn":
        if dataset is None:
            raise ExplainError(f"Weights for {architecture} need the dataset, which gives the size of the pictures.")
        recipe = recipe_for(architecture, Crop.fit(dataset.train.inputs), outputs)
    else:
        sizes = {"width": _size(tensors, "embedding.weight", 1, architecture)}
        if architecture == "lstm":
            sizes["hidden"] = _size(tensors, "output.weight", 1, architecture)
        else:
            sizes["filters"] = _size(tensors, "convolutions.0.weight", 0, architecture)
        words = _read_vocabulary(vocabulary, len(tensors["embedding.weight"]))
        recipe = recipe_for(architecture, words, outputs, **sizes)
    return Classifier.assemble(recipe, _names(classes, dataset, outputs), tensors)


def _saved(
    architecture: str, tensors: Mapping[str, Tensor], description: object, classes: Sequence[str] | None
) -> Classifier:
    match description:
        case {"recipe": {"source": "built_in", "architecture": saved_as} as recipe, "classes": [*names]} if (
            saved_as == architecture
        ):
            try:
                return Classifier.assemble(
                    recipe, checked_classes(classes or names, recipe["sizes"]["classes"]), tensors
                )
            except (KeyError, TypeError, RuntimeError) as error:
                raise ExplainError(f"The description in the weights file is damaged: {error!r}") from error
    raise ExplainError(f"The weights file holds a saved model that is not a {architecture}.")


def _size(tensors: Mapping[str, Tensor], name: str, axis: int, architecture: str) -> int:
    if name not in tensors or tensors[name].dim() < 2:
        raise ExplainError(
            f"The weights do not fit {architecture}: they have no matrix {name}. "
            f"Their names begin {', '.join(sorted(tensors)[:3])}."
        )
    return tensors[name].shape[axis]


def _names(classes: Sequence[str] | None, dataset: Dataset | None, outputs: int) -> tuple[str, ...]:
    return checked_classes(classes or (dataset.classes if dataset else range(outputs)), outputs)


def _read_vocabulary(path: Path | None, size: int) -> Vocabulary:
    if path is None:
        raise ExplainError("Weights for a text model need a vocabulary: a file with the word of each id on its line.")
    try:
        words = [line.strip(" \t\r") for line in Path(path).read_text(encoding="utf-8-sig").split("\n")]
    except (OSError, UnicodeError) as error:
        raise ExplainError(f"The vocabulary cannot be read as UTF-8 text: {error}") from error
    words = [word for word in words if word]
    if len(words) != size:
        raise ExplainError(f"The vocabulary has {len(words):,} words, but the embedding has {size:,} rows.")
    return Vocabulary(words)
