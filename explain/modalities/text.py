"""Texts. A unit is a word, and the reference is a word whose embedding is zero."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from explain.data.words import split_words
from explain.errors import ExplainError
from explain.modalities.base import Modality, Prepared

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
    def fit(cls, texts: Iterable[str]) -> Self:
        counts = Counter(_composed(word).lower() for text in texts for word in split_words(text))
        return cls(["<pad>", "<unk>", *(word for word, _ in counts.most_common(MOST_WORDS))])

    @property
    def sizes(self) -> dict[str, int]:
        return {"words": len(self.words)}

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words) if number > UNKNOWN}

    def __call__(self, raw: str) -> Prepared:
        words = words_of(raw, self.unicode_words)
        known = map(_composed, words) if self.unicode_words else words
        ids = [self._ids.get(word) or self._ids.get(word.lower(), UNKNOWN) for word in known]
        return Prepared(
            np.array(ids, dtype=np.int64), words, text=raw, unknown=tuple(number == UNKNOWN for number in ids)
        )


class TextModality(Modality):
    name, noun, units = "text", "text", "words"
    raw_type = str
    preparer = Vocabulary
    batch_values = 4096
    per_page = 10
    prompt = "Type or paste a text"

    def unsuitable(self, inputs: Sequence[str], min_words: int, max_words: int) -> set[int]:
        return {place for place, text in enumerate(inputs) if not min_words <= len(split_words(text)) <= max_words}

    def read(self, content: str) -> str:
        return content

    def write(self, raw: str) -> str:
        return raw

    def thumbnail(self, raw: str) -> dict[str, str]:
        return {"text": raw}
