"""Safetensors weights for a built-in architecture."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from torch import Tensor

from explain.data import Dataset
from explain.errors import ExplainError
from explain.modalities import MODALITIES
from explain.modalities.image.preparing import Crop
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
        sizes, inputs = _sizes(tensors, architecture), dataset.train.inputs if dataset else None
        preparer = MODALITIES[info.modality].preparer_for_weights(architecture, sizes, inputs, vocabulary)
        recipe = recipe_for(architecture, preparer, **sizes)
        classifier = Classifier.assemble(recipe, _names(classes, dataset, sizes["classes"]), tensors)
    else:
        classifier = photo_classifier(architecture, tensors, TORCHVISION_CROP, classes, dataset)
    if not all(tensor.isfinite().all() for tensor in classifier.module.state_dict().values()):
        raise ExplainError("The weights hold NaN or infinite values.")
    return classifier.renamed(names or {}).checked_against(dataset)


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
    outputs = _sizes(renamed, architecture)["classes"]
    if not classes and outputs == len(imagenet_classes()):
        classes = imagenet_classes()
    return Classifier.assemble(recipe_for(architecture, crop, outputs), _names(classes, dataset, outputs), renamed)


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


def _sizes(tensors: Mapping[str, Tensor], architecture: str) -> dict[str, int]:
    places = look_up(architecture).sizes
    if absent := [name for name, _ in places.values() if name not in tensors or tensors[name].dim() < 2]:
        raise ExplainError(
            f"The weights do not fit {architecture}: they have no matrix {absent[0]}. "
            f"Their names begin {', '.join(sorted(tensors)[:3])}."
        )
    return {size: tensors[name].shape[axis] for size, (name, axis) in places.items()}


def _names(classes: Sequence[str] | None, dataset: Dataset | None, outputs: int) -> tuple[str, ...]:
    return checked_classes(classes or (dataset.classes if dataset else range(outputs)), outputs)
