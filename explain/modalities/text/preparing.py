"""From a text to the ids of its words."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from explain.errors import ExplainError
from explain.modalities.base import Prepared
from explain.modalities.text.words import split_words

MOST_WORDS = 30_000
PADDING = 0
UNKNOWN = 1


def words_of(text: str, unicode_words: bool = True) -> tuple[str, ...]:
    if not (words := split_words(text, unicode_words=unicode_words)):
        raise ExplainError("The text has no words.")
    return tuple(words)


def _composed(word: str) -> str:
    """Some programs save an accent as a separate mark after its letter."""
    return unicodedata.normalize("NFC", word)


@dataclass(frozen=True)
class Vocabulary:
    """One id a word: its position in `words`, where 0 is padding and 1 stands for every unknown word."""

    words: Sequence[str]
    unicode_words: bool = True
    modality: ClassVar[str] = "text"

    @classmethod
    def fit(cls, inputs: Iterable[str], schema: None = None) -> Self:
        counts = Counter(_composed(word).lower() for text in inputs for word in split_words(text))
        return cls(["<pad>", "<unk>", *(word for word, _ in counts.most_common(MOST_WORDS))])

    @property
    def sizes(self) -> dict[str, int]:
        return {"words": len(self.words)}

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words) if number > UNKNOWN}

    def __call__(self, raw: str) -> Prepared:
        words = words_of(raw, self.unicode_words)
        known = map(_composed, words) if self.unicode_words and not raw.isascii() else words
        ids = [self._ids.get(word) or self._ids.get(word.lower(), UNKNOWN) for word in known]
        return Prepared(
            np.array(ids, dtype=np.int64), words, text=raw, unknown=tuple(number == UNKNOWN for number in ids)
        )


def read_vocabulary(path: Path | None, size: int) -> Vocabulary:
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
