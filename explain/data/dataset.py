"""A labelled data set, already split, and the file that stores it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from explain.errors import ExplainError
from explain.modalities import MODALITIES
from explain.readers.found import Examples, Skipped

_SIGNATURE = b"xaistudy dataset 1\n"
_PREVIEW_EXAMPLES = 12


@dataclass(frozen=True, eq=False)
class Dataset:
    modality: str
    classes: tuple[str, ...]
    train: Examples
    held_out: Examples
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    """What the reader decided, such as the encoding, in sentences for the researcher."""
    schema: Mapping[str, Any] | None = None
    """What the inputs have in common, such as a table's features, as JSON."""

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
        """Write a signature, a line of JSON, then the inputs as their modality stores them."""
        stored = [MODALITIES[self.modality].stored(part.inputs) for part in self._parts]
        header = {
            "modality": self.modality,
            "classes": self.classes,
            "skipped": [asdict(skipped) for skipped in self.skipped],
            "notes": self.notes,
            "schema": self.schema,
            "parts": [{"labels": np.asarray(part.labels).tolist(), "names": list(part.names)} for part in self._parts],
            "stores": [layout for layout, _ in stored if layout],
        }
        file.write(_SIGNATURE + json.dumps(header).encode() + b"\n")
        for _, chunks in stored:
            file.writelines(chunks)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote. Images stay on disk until they are asked for."""
        with Path(path).open("rb") as file:
            if file.read(len(_SIGNATURE)) != _SIGNATURE:
                raise ExplainError(f"{Path(path).name} is not a saved data set.")
            header = json.loads(file.readline())
            loaded = MODALITIES[header["modality"]].loaded
            train, held_out = (
                Examples(loaded(file, len(part["labels"]), layout), np.array(part["labels"], np.int64), part["names"])
                for part, layout in zip_longest(header["parts"], header["stores"])
            )
        skipped = tuple(Skipped(each["reason"], each["count"], tuple(each["where"])) for each in header["skipped"])
        notes, schema = tuple(header.get("notes", ())), header.get("schema")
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
        preview = MODALITIES[self.modality].preview
        return [
            {"name": part.names[i], "label": self.classes[labels[i]], **preview(part.inputs[i], self.schema)}
            for i in chosen.tolist()
        ]
