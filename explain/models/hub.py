"""Pretrained models from Hugging Face, or from a folder laid out like one of its repositories."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from explain.errors import ExplainError
from explain.modalities.image import Crop
from explain.models import storage, transformer
from explain.models.catalog import ARCHITECTURES
from explain.models.classifier import Classifier
from explain.models.weights import photo_classifier

# No Python and no pickle is ever fetched.
_FILES = ["*.json", "model*.safetensors", "vocab.txt", "merges.txt", "*.model"]


def from_hub(name: str | Path, *, classes: Sequence[str] | None = None) -> Classifier:
    """A string is always a name on the hub, and a Path a local folder. `classes` renames the outputs, in order."""
    folder = name if isinstance(name, Path) else _download(name)
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except (OSError, ValueError) as error:
        raise ExplainError(f"{name} has no readable config.json, so its architecture is unknown.") from error
    if not any(folder.glob("model*.safetensors")):
        raise ExplainError(f"{name} has no model.safetensors. Pickled weights can run code, so they are not loaded.")
    if "pretrained_cfg" in config:
        return _timm(str(name), folder, config, classes)
    return transformer.load(str(name), folder, config, classes)


def _timm(name: str, folder: Path, config: Mapping[str, Any], classes: Sequence[str] | None) -> Classifier:
    known = [known for known, info in ARCHITECTURES.items() if not info.trainable]
    if config["architecture"] not in known:
        raise ExplainError(
            f"{name} is a {config['architecture']}. Of timm's architectures, {', '.join(known)} are built in; "
            "load any other with a factory."
        )
    settings = config["pretrained_cfg"]
    _, height, width = settings["input_size"]
    crop = Crop(height, width, settings["mean"], settings["std"], settings["crop_pct"], settings["interpolation"])
    tensors, _ = storage.read(folder / "model.safetensors")
    return photo_classifier(config["architecture"], tensors, crop, classes or config.get("label_names"))


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=_FILES, ignore_patterns="*/*"))
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise ExplainError(
            f"{name!r} cannot be downloaded from Hugging Face. Check the name and the connection. ({cause})"
        ) from error
