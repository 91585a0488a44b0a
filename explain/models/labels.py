"""Matching a dataset's labels to a model's outputs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from explain.errors import ExplainError

# These ImageNet classes share their first name with another.
_DISTINCT_NAMES = {
    "n02012849": "crane (bird)",
    "n03126707": "crane (machine)",
    "n03710637": "maillot (tights)",
    "n03710721": "maillot (tank suit)",
    "n02113186": "Cardigan Welsh corgi",
}


@cache
def _imagenet() -> dict[str, list[str]]:
    lines = files(__package__).joinpath("imagenet.tsv").read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {synset: names.split(", ") for synset, names in rows}


@cache
def imagenet_classes() -> tuple[str, ...]:
    return tuple(_DISTINCT_NAMES.get(synset, names[0]) for synset, names in _imagenet().items())


def is_imagenet(names: Sequence[str]) -> bool:
    """Whether these are ImageNet's classes in their usual order, allowing for a few other spellings."""
    rows = _imagenet().values()
    if len(names) != len(rows):
        return False
    return sum(name.split(",")[0] == row[0] for name, row in zip(names, rows, strict=True)) > 0.95 * len(rows)


def _name_key(name: str) -> str:
    """Without letter case and underscores; a name that starts with a WordNet id is that id."""
    name = " ".join(name.replace("_", " ").casefold().split())
    return synset[0] if (synset := re.match(r"n\d{8}\b", name)) else name


def _index(names_by_output: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    outputs = defaultdict(list)
    for output, names in enumerate(names_by_output):
        for name in set(map(_name_key, names)):
            outputs[name].append(output)
    return outputs


def _listing(names: Sequence[str], most: int = 20) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + rest


def _outputs_named(labels: Iterable[str], classes: Sequence[str]) -> list[list[int]]:
    exact = {name: [output] for output, name in enumerate(classes)}
    by_name = _index([name] for name in classes)
    by_alias: dict[str, list[int]] = {}
    if len(classes) == len(_imagenet()) and 2 * sum(map(str.__eq__, classes, imagenet_classes())) > len(classes):
        rows = enumerate(_imagenet().items())
        by_alias = _index([synset, str(output), ", ".join(names), *names] for output, (synset, names) in rows)
    elif all(name == f"LABEL_{output}" for output, name in enumerate(classes)):
        by_alias = _index([str(output)] for output in range(len(classes)))
    return [exact.get(label) or by_name.get(_name_key(label)) or by_alias.get(_name_key(label), []) for label in labels]


def renamed_classes(classes: Sequence[str], names: Mapping[str, str]) -> tuple[str, ...]:
    """`names` gives labels the names for participants. An output is found by such a name, or else by its label."""
    names = {str(label): str(shown) for label, shown in names.items()}
    outputs: dict[str, set[int]] = defaultdict(set)
    for shown, by_shown, by_label in zip(
        names.values(), _outputs_named(names.values(), classes), _outputs_named(names, classes), strict=True
    ):
        if not (by_shown and re.fullmatch(r"n?\d+", _name_key(shown))):  # A WordNet id or an index is no name to show.
            outputs[shown].update(by_shown or by_label)
    # A name that fits no output, or shares one, is left for `match_labels` to report.
    claims = Counter(output for found in outputs.values() for output in found)
    new = {min(found): shown for shown, found in outputs.items() if len(found) == 1 and claims[min(found)] == 1}
    return checked_classes([new.get(output, name) for output, name in enumerate(classes)], len(classes))


def match_labels(labels: Sequence[str], classes: Sequence[str]) -> NDArray[np.int64]:
    """For each label, the output that has its name."""
    found = _outputs_named(labels, classes)
    if missing := [label for label, outputs in zip(labels, found, strict=True) if not outputs]:
        raise ExplainError(
            f"The model has no class for {_listing(missing)}. The dataset's labels are {_listing(labels)}; "
            f"the model's classes are {_listing(classes)}. Rename the dataset's classes to match, "
            "or give the model `classes` that name its outputs in order."
        )
    owners: dict[int, str] = {}
    for label, outputs in zip(labels, found, strict=True):
        if len(outputs) > 1:
            raise ExplainError(
                f"The label {label!r} is ambiguous. Rename it to one of {_listing([classes[i] for i in outputs])}."
            )
        if (owner := owners.setdefault(outputs[0], label)) != label:
            raise ExplainError(
                f"The labels {owner!r} and {label!r} both mean the model's class {classes[outputs[0]]!r}. Merge them."
            )
    return np.array([outputs[0] for outputs in found], dtype=np.int64)


def checked_classes(classes: Iterable[object], outputs: int) -> tuple[str, ...]:
    """The user's names for a model's outputs."""
    names = tuple(map(str, classes))
    if outputs < 2:
        raise ExplainError("The model has a single output. It needs one logit for each class, also with two classes.")
    if len(names) != outputs:
        raise ExplainError(f"The model has {outputs:,} outputs, but {len(names):,} class names: {_listing(names)}.")
    if len(set(names)) < len(names):
        repeated = sorted(name for name, count in Counter(names).items() if count > 1)
        raise ExplainError(f"Each class needs a name of its own, but these are repeated: {_listing(repeated)}.")
    return names
