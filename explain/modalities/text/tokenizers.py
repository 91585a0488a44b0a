"""Preprocessing of texts that somebody else wrote: a factory's function, or a transformer's tokenizer."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import torch

from explain.errors import ExplainError
from explain.modalities.base import Prepared
from explain.modalities.text.preparing import words_of


@dataclass(frozen=True)
class Encoder:
    function: Callable[[list[str]], Any]
    unicode_words: bool = True
    modality: ClassVar[str] = "text"

    def __call__(self, raw: str) -> Prepared:
        words = words_of(raw, self.unicode_words)
        encoded = self.function(list(words))
        in_pieces = isinstance(encoded, tuple) and len(encoded) == 2 and not isinstance(encoded[0], int)
        x = torch.as_tensor(encoded[0] if in_pieces else encoded, dtype=torch.long, device="cpu")
        owners = [-1 if word is None else int(word) for word in encoded[1]] if in_pieces else range(len(words))
        if x.shape != (len(owners),):
            raise ExplainError(
                f"encode gave ids shaped {list(x.shape)} for {len(words)} words. It must give one id a word, or the "
                "pair (ids, word numbers) with None for tokens that belong to no word."
            )
        if not in_pieces:
            return Prepared(x, words, text=raw)
        # A word that was cut off is not shown.
        kept = {word: number for number, word in enumerate(sorted(set(owners) - {-1}))}
        return Prepared(x, tuple(words[word] for word in kept), tuple(kept.get(word, -1) for word in owners), text=raw)


@dataclass(frozen=True)
class WordPieces:
    """The model gets the text as its own tokenizer splits it; each piece is then assigned to one of our words."""

    tokenizer: Any
    unicode_words: bool = True
    modality: ClassVar[str] = "text"

    def __call__(self, raw: str) -> Prepared:
        starts, end = [], 0
        for word in words_of(raw, self.unicode_words):
            starts.append(raw.index(word, end))
            end = starts[-1] + len(word)
        encoding = self.tokenizer.encode(raw)
        pieces = list(zip(encoding.offsets, encoding.special_tokens_mask, strict=True))
        # A piece's offsets may include the space before it.
        firsts = [stop - len(raw[start:stop].lstrip()) for (start, stop), _ in pieces]
        owners = [
            -1 if special else max(bisect_right(starts, first) - 1, 0)
            for first, (_, special) in zip(firsts, pieces, strict=True)
        ]
        # A word in which no piece starts is shown with the one before, and what was cut off is not shown.
        kept = {word: number for number, word in enumerate(sorted(set(owners) - {-1}))}
        if not kept:
            raise ExplainError("The text has no words that the model can read.")
        bounds = [*(starts[word] for word in kept), max(stop for (_, stop), _ in pieces)]
        words = tuple(raw[start:stop].strip() for start, stop in pairwise(bounds))
        word_ids = tuple(kept.get(word, -1) for word in owners)
        token = getattr(self.tokenizer.model, "unk_token", None)
        lost = {word for word, piece in zip(word_ids, encoding.tokens, strict=True) if piece == token}
        unknown = tuple(word in lost for word in range(len(words)))
        return Prepared(torch.tensor(encoding.ids), words, word_ids, text=raw, unknown=unknown)
