"""Texts. A unit is a word, and the reference is a word whose embedding is zero."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from explain.modalities.base import Architecture, Modality, Schedule
from explain.modalities.text import drawing, reading, trees
from explain.modalities.text.preparing import Vocabulary, read_vocabulary
from explain.modalities.text.words import split_words

_SIZES = {"classes": ("output.weight", 0), "words": ("embedding.weight", 0), "width": ("embedding.weight", 1)}
_ARCHITECTURES = {
    "lstm": Architecture(
        "text",
        "LSTM for sentences",
        f"{__name__}.networks.SentenceLSTM",
        (Schedule(1e-3, 32, epochs=2, steps=400, starts_from_data=True), Schedule(3e-3, 128, epochs=3)),
        _SIZES | {"hidden": ("output.weight", 1)},
    ),
    "textcnn": Architecture(
        "text",
        "Convolutions over 3-, 4- and 5-grams, for sentences or long documents",
        f"{__name__}.networks.TextCNN",
        (Schedule(2e-3, 32, epochs=3, steps=400), Schedule(2e-3, 128, epochs=2)),
        _SIZES | {"filters": ("convolutions.0.weight", 0)},
    ),
}


class TextModality(Modality):
    name, noun, units = "text", "text", "words"
    position = 1
    raw_type = str
    formats = (trees.TREEBANK, reading.TEXT_ROWS)
    preparer = Vocabulary
    architectures = _ARCHITECTURES
    batcher = f"{__name__}.networks.batches_of"
    batch_values = 4096
    prompt = "Type or paste a text"
    draw = staticmethod(drawing.draw)
    detail = staticmethod(drawing.detail)
    shown_shades = staticmethod(drawing.shown_shades)

    def preparer_for_weights(
        self, architecture: str, sizes: Mapping[str, int], inputs: Sequence[str] | None, vocabulary: Path | None
    ) -> Vocabulary:
        return read_vocabulary(vocabulary, sizes["words"])

    def unsuitable(self, inputs: Sequence[str], min_words: int, max_words: int) -> set[int]:
        return {place for place, text in enumerate(inputs) if not min_words <= len(split_words(text)) <= max_words}

    def read(self, content: str) -> str:
        return content

    def write(self, raw: str) -> str:
        return raw

    def thumbnail(self, raw: str) -> dict[str, str]:
        return {"text": raw}
