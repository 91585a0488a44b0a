"""From the examples that a reader found to a data set: classes, duplicates and the split."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from explain.data.columns import Row, Schema
from explain.data.dataset import Dataset, Examples, Skipped
from explain.data.image_store import ImageStore
from explain.data.labels import class_names, is_missing, label_key
from explain.errors import ExplainError

Part = Literal["train", "dev", "test"]
_PART_WORDS: dict[Part, set[str]] = {
    "test": {"test", "testing", "t10k", "testset", "holdout"},
    "dev": {"dev", "val", "valid", "validation", "eval", "valset"},
    "train": {"train", "training", "trainset", "trainingset"},
}
_PLACES_SHOWN, _LABELS_SHOWN = 5, 20


@dataclass
class Found:
    """What a reader has found so far. It fills `texts`, `images`, or `rows` and their `schema`."""

    texts: list[str] = field(default_factory=list)
    images: ImageStore | None = None
    rows: list[Row] = field(default_factory=list)
    schema: Schema | None = None
    labels: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    parts: list[Part | None] = field(default_factory=list)
    """The source's own split."""
    fingerprints: list[bytes] = field(default_factory=list)
    """Equal for duplicates."""
    notes: list[str] = field(default_factory=list)
    skip_counts: Counter[str] = field(default_factory=Counter)
    skip_places: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, content: bytes, label: str, name: str, part: Part | None) -> None:
        self.fingerprints.append(hashlib.sha256(content).digest())
        self.labels.append(label)
        self.names.append(name)
        self.parts.append(part)

    def add_text(self, text: str, label: str, name: str, part: Part | None) -> None:
        self.texts.append(text)
        self.add(text_content(text), label, name, part)

    def skip(self, name: str, reason: str) -> None:
        self.skip_counts[reason] += 1
        if self.skip_counts[reason] <= _PLACES_SHOWN:
            self.skip_places[reason].append(name)

    def skipped(self) -> tuple[Skipped, ...]:
        return tuple(Skipped(why, count, tuple(self.skip_places[why])) for why, count in self.skip_counts.most_common())


def text_content(text: str) -> bytes:
    """Equal for texts that differ only in letter case and spacing."""
    return unicodedata.normalize("NFKC", text).casefold().encode().translate(None, b" \t\r\n")


def part_named(name: str) -> Part | None:
    """The part that a file or folder name such as "train.txt", "seg_test" or "TrainingSet" announces."""
    words = set(name_words(name))
    parts = [part for part, known in _PART_WORDS.items() if words & known]
    # A file of training and validation examples is for training; a folder called train_test_split is neither part.
    return None if not parts or {"train", "test"} <= set(parts) else "train" if "train" in parts else parts[0]


def name_words(name: str) -> list[str]:
    return re.findall(r"t10k|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def split(
    found: Found, name: str, classes: Mapping[str, str] | None, share: float | Callable[[int], float], seed: int
) -> Dataset:
    names, labels = _classify(found, name, classes)
    copies: dict[bytes, list[int]] = defaultdict(list)
    for index in labels:
        copies[found.fingerprints[index]].append(index)
    parts = {found.parts[index] for index in labels}
    if "train" in parts and parts & {"dev", "test"}:
        train, held_out = _own_split(found, copies, "test" if "test" in parts else "dev")
    else:
        train, held_out = _stratified_split(copies, labels, share(len(copies)) if callable(share) else share, seed)

    kept = []
    for first, *others in held_out:
        if any(labels[index] != labels[first] for index in others):
            for index in (first, *others):
                found.skip(found.names[index], "duplicates with different labels")
        else:
            kept.append(first)
            for index in others:
                found.skip(found.names[index], "duplicate of a held-out example")
    if not kept:
        raise ExplainError(
            f"{name} leaves nothing to hold out: no class has two different examples. "
            "Check the labels; for a model that is already trained, set held_out to 1."
        )

    def examples(indices: list[int]) -> Examples:
        inputs = (
            [(found.rows or found.texts)[i] for i in indices] if found.images is None else found.images.take(indices)
        )
        return Examples(inputs, np.array([labels[i] for i in indices], np.int64), [found.names[i] for i in indices])

    modality = "table" if found.schema else "text" if found.images is None else "image"
    return Dataset(
        modality,
        names,
        examples(sorted(train)),
        examples(sorted(kept)),
        found.skipped(),
        tuple(found.notes),
        found.schema,
    )


def _classify(found: Found, name: str, chosen: Mapping[str, str] | None) -> tuple[tuple[str, ...], dict[int, int]]:
    """The class names, and the class of each example that has one."""
    if not found.labels:
        causes = "; ".join(f"{each.reason} ({each.count:,}, such as {each.where[0]})" for each in found.skipped())
        raise ExplainError(f"{name} has no usable examples{': ' if causes else ''}{causes}.")
    unlabelled = _unlabelled_parts(found)
    usable = [label for label, part in zip(found.labels, found.parts, strict=True) if part not in unlabelled]
    name_of_key = class_names(usable, chosen, name)
    number_of = {shown: number for number, shown in enumerate(dict.fromkeys(name_of_key.values()))}
    name_of = {label: name_of_key.get(label_key(label)) for label in dict.fromkeys(usable)}
    if not number_of:
        raise ExplainError(f"{name} has no labels: the label of every example is empty.")
    if empty := sorted(number_of.keys() - name_of.values()):
        present = ", ".join(repr(label[:40]) for label in list(name_of)[:_LABELS_SHOWN])
        raise ExplainError(f"{name} has no example of the class {empty[0]!r}. Its labels include {present}.")
    labels = {}
    for index, label in enumerate(found.labels):
        if found.parts[index] in unlabelled:
            found.skip(found.names[index], "in an unlabelled test part")
        elif (shown := name_of[label]) is not None:
            labels[index] = number_of[shown]
        elif is_missing(label):
            found.skip(found.names[index], "no label")
        else:
            which = f"label {label_key(label)[:40]!r}" if len(name_of) <= _LABELS_SHOWN else "label"
            found.skip(found.names[index], f"{which} is not among the classes")
    return tuple(number_of), labels


def _unlabelled_parts(found: Found) -> set[Part | None]:
    """Competitions hide their test labels behind one value, such as -1 or a folder called "unknown"."""
    keys = defaultdict(set)
    for label, part in set(zip(found.labels, found.parts, strict=True)):
        keys[part].add(label_key(label))
    trained = keys.pop("train", None)
    return {part for part, own in keys.items() if trained and len(own) == 1 and not own & trained}


def _own_split(found: Found, copies: dict[bytes, list[int]], held_part: Part) -> tuple[list[int], list[list[int]]]:
    """Training examples and sets of held-out copies. What is in both parts is kept out of training."""
    train, held_out = [], []
    for indices in copies.values():
        if held := [index for index in indices if found.parts[index] == held_part]:
            held_out.append(held)
        for index in indices:
            if found.parts[index] == "train" and not held:
                train.append(index)
            elif found.parts[index] == "train":
                found.skip(found.names[index], "duplicate of a held-out example")
            elif found.parts[index] != held_part:
                found.skip(found.names[index], "in neither the training nor the test part")
    return train, held_out


def _stratified_split(
    copies: dict[bytes, list[int]], labels: dict[int, int], share: float, seed: int
) -> tuple[list[int], list[list[int]]]:
    """Shuffles by a hash of seed and content, so that the order of the rows does not matter."""
    by_class, salt = defaultdict(list), str(seed).encode()
    for fingerprint in sorted(copies, key=lambda fingerprint: hashlib.sha256(salt + fingerprint).digest()):
        by_class[min(labels[index] for index in copies[fingerprint])].append(copies[fingerprint])
    train, held_out = [], []
    for groups in by_class.values():
        count = len(groups) if share == 1 else min(max(1, round(share * len(groups))), len(groups) - 1)
        held_out += groups[:count]
        train += [index for group in groups[count:] for index in group]
    return train, held_out
