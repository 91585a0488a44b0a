"""From labels as they were typed to classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from explain.errors import ExplainError
from explain.readers.numbers import SPREADSHEET_ERROR

MAX_CLASSES = 25_000
# Not "none", which is often a real class.
_NO_LABEL = {"", "na", "<na>", "n/a", "nan", "null", "\\n"}
LABEL_COLUMNS = ("label", "labels", "class", "sentiment", "target", "category", "stars", "rating")
"""What people call the column of labels, the likeliest first."""


@lru_cache(2 * MAX_CLASSES)
def label_key(label: str) -> str:
    """Equal for labels that differ only in letter case, spacing, a full stop, or as 5 does from 5.0."""
    return re.sub(r"(?<=\w)\.$", "", _tidy(unicodedata.normalize("NFKC", label)).casefold())


def is_missing(label: str) -> bool:
    return label_key(label) in _NO_LABEL or bool(SPREADSHEET_ERROR.fullmatch(label.strip()))


def class_names(labels: Iterable[str], chosen: Mapping[str, str] | None, name: str) -> dict[str, str]:
    """Label key -> class name, in the order of the classes. Without `chosen`, a class has its commonest spelling."""
    if chosen:
        return {label_key(str(label)): str(shown) for label, shown in chosen.items()}
    names: dict[str, str] = {}
    for label, _ in Counter(labels).most_common():
        if not is_missing(label):
            names.setdefault(label_key(label), _tidy(label))
    if len(names) > MAX_CLASSES:
        raise ExplainError(f"{name} has {len(names):,} different labels; the limit is {MAX_CLASSES:,}. Wrong column?")
    return {key: names[key] for key in sorted(names, key=natural_order)}


def natural_order(text: str) -> list[tuple[float, str]]:
    """A sort key that puts -1 before 0 and "class 2" before "class 10"."""
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return [(float(text), text)]
    return [(float(part), part) if part.isdecimal() else (float("inf"), part) for part in re.findall(r"\d+|\D+", text)]


def _tidy(label: str) -> str:
    label = " ".join(unicodedata.normalize("NFC", label).split())
    if re.fullmatch(r"-?\d(\.\d+)?[eE][+-]0\d", label):
        label = str(float(label))
    # Three zeros could as well be thousands.
    return re.sub(r"^(-?\d+)[.,](?!000$)0+$", r"\1", label)
