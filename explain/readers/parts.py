"""The part of a split that a file's, folder's or sheet's name announces."""

import re
from typing import Literal

Part = Literal["train", "dev", "test"]
_PART_WORDS: dict[Part, set[str]] = {
    "test": {"test", "testing", "t10k", "testset", "holdout"},
    "dev": {"dev", "val", "valid", "validation", "eval", "valset"},
    "train": {"train", "training", "trainset", "trainingset"},
}


def part_named(name: str) -> Part | None:
    """The part that a file or folder name such as "train.txt", "seg_test" or "TrainingSet" announces."""
    words = set(name_words(name))
    parts = [part for part, known in _PART_WORDS.items() if words & known]
    # A file of training and validation examples is for training; a folder called train_test_split is neither part.
    return None if not parts or {"train", "test"} <= set(parts) else "train" if "train" in parts else parts[0]


def name_words(name: str) -> list[str]:
    return re.findall(r"t10k|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
