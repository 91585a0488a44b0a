"""A labelled data set, already split, and the file that stores it."""

import base64
import io
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from explain.data.columns import Schema
from explain.data.image_store import ImageStore
from explain.errors import ExplainError

_SIGNATURE = b"xaistudy dataset 1\n"
_PREVIEW_EXAMPLES = 12
_PREVIEW_CHARACTERS = 300
_PREVIEW_PIXELS = 96


@dataclass(frozen=True, eq=False)
class Examples:
    inputs: Sequence[Any]
    """Texts, Pillow images in mode "L" or "RGB", or dicts from each feature to its value."""
    labels: NDArray[np.int64]
    """Indices into the data set's classes."""
    names: Sequence[str]
    """Where each came from: "row 12", "cats/a.jpg"."""

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True)
class Skipped:
    """The rows or files that were left out for one reason."""

    reason: str
    count: int
    where: tuple[str, ...]
    """The first few of them."""


@dataclass(frozen=True, eq=False)
class Dataset:
    modality: str
    classes: tuple[str, ...]
    train: Examples
    held_out: Examples
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    """What the reader decided, such as the encoding, in sentences for the researcher."""
    schema: Schema | None = None
    """Tables only: the features."""

    def summary(self) -> dict[str, Any]:
        """Class counts, a preview and what was skipped, as plain JSON values."""
        train, held_out = (np.bincount(part.labels, minlength=len(self.classes)).tolist() for part in self._parts)
        return {
            "modality": self.modality,
            "classes": list(self.classes),
            "counts": {name: {"train": train[i], "held_out": held_out[i]} for i, name in enumerate(self.classes)},
            "preview": self._preview(),
            "skipped": [asdict(skipped) | {"where": list(skipped.where)} for skipped in self.skipped],
            "notes": list(self.notes),
        }

    def save(self, file: BinaryIO) -> None:
        """Write a signature, a line of JSON, then the texts or rows (a line of JSON each) or the images' bytes."""
        stores = (
            [ImageStore.of(part.inputs) for part in self._parts] if isinstance(self.held_out.inputs[0], Image) else []
        )
        header = {
            "modality": self.modality,
            "classes": self.classes,
            "skipped": [asdict(skipped) for skipped in self.skipped],
            "notes": self.notes,
            "schema": self.schema and asdict(self.schema),
            "parts": [{"labels": np.asarray(part.labels).tolist(), "names": list(part.names)} for part in self._parts],
            "stores": [store.layout() for store in stores],
        }
        file.write(_SIGNATURE + json.dumps(header).encode() + b"\n")
        for store in stores:
            store.write(file)
        if not stores:
            for part in self._parts:
                file.writelines(json.dumps(text).encode() + b"\n" for text in part.inputs)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote. Images stay on disk until they are asked for."""
        with Path(path).open("rb") as file:
            if file.read(len(_SIGNATURE)) != _SIGNATURE:
                raise ExplainError(f"{Path(path).name} is not a saved data set.")
            header = json.loads(file.readline())
            inputs: list[Sequence[Any]]
            if header["stores"]:
                inputs = [ImageStore.read(file, layout) for layout in header["stores"]]
            else:
                inputs = [[json.loads(file.readline()) for _ in part["labels"]] for part in header["parts"]]
        train, held_out = (
            Examples(values, np.array(part["labels"], np.int64), part["names"])
            for values, part in zip(inputs, header["parts"], strict=True)
        )
        skipped = tuple(Skipped(each["reason"], each["count"], tuple(each["where"])) for each in header["skipped"])
        notes, schema = tuple(header.get("notes", ())), header.get("schema") and Schema.from_json(header["schema"])
        return cls(header["modality"], tuple(header["classes"]), train, held_out, skipped, notes, schema)

    @property
    def _parts(self) -> tuple[Examples, Examples]:
        return self.train, self.held_out

    def _preview(self) -> list[dict[str, str]]:
        """The first held-out examples, taking the classes in turn."""
        part = self.held_out
        labels = np.asarray(part.labels)
        by_class = np.argsort(labels, kind="stable")
        place_in_class = np.arange(len(part)) - np.searchsorted(labels[by_class], labels[by_class])
        chosen = by_class[np.argsort(place_in_class, kind="stable")[:_PREVIEW_EXAMPLES]]
        return [
            {
                "name": part.names[i],
                "label": self.classes[labels[i]],
                **_shortened(self.schema.summary(part.inputs[i]) if self.schema else part.inputs[i]),
            }
            for i in chosen.tolist()
        ]


def _shortened(example: Any) -> dict[str, str]:
    if isinstance(example, str):
        return {"text": example[:_PREVIEW_CHARACTERS] + "…" * (len(example) > _PREVIEW_CHARACTERS)}
    thumbnail, file = example.copy(), io.BytesIO()
    thumbnail.thumbnail((_PREVIEW_PIXELS, _PREVIEW_PIXELS))
    thumbnail.save(file, "PNG")
    return {"png": base64.b64encode(file.getvalue()).decode()}
