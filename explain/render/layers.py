"""A group's β and γ in each layer, summed over the channels, after Figure S1 of Singh, Murdoch and Yu (2019)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from explain.drawing import colours
from explain.drawing.key import Key
from explain.drawing.shades import largest
from explain.modalities.image.panels import data_uri

if TYPE_CHECKING:
    from explain.engine.layers import LayerSplit

MOST_WORDS = 60
"""Longer texts are drawn as strips."""
_STEPS = 31
"""Shades on each side of white."""


@dataclass(frozen=True)
class LayerFigure:
    """β and γ are HTML, on one colour scale."""

    operation: str
    shape: str
    beta: str
    gamma: str
    scale: float
    """The value that has the full colour."""


def draw_layers(layers: Iterable["LayerSplit"], words: Sequence[str] | None) -> Iterator[LayerFigure]:
    """A map for a picture's layers, words where a layer has a place for each, and otherwise a strip."""
    filters = None
    for layer in layers:
        shape = layer.beta.shape
        # Between a sequence's convolution and its pooling the channels come first. Elsewhere they come last.
        in_convolution = len(shape) == 3 and (layer.operation == "conv1d" or shape[1:] == filters)
        filters = shape[1:] if in_convolution else None
        beta, gamma = (_summed(part, in_convolution) for part in (layer.beta, layer.gamma))
        scale = largest(beta, gamma)
        by_word = len(shape) == 3 and not in_convolution and words and beta.shape == (len(words),)
        shown = words if by_word and beta.size <= MOST_WORDS else None
        size = " × ".join(str(length) for length in shape if length > 1)
        yield LayerFigure(layer.operation, size, _drawn(beta / scale, shown), _drawn(gamma / scale, shown), scale)


def png_uri(pixels: NDArray[np.uint8], palette: NDArray[np.uint8] | None = None) -> str:
    image = Image.fromarray(pixels)
    if palette is not None:
        image.putpalette(palette.tobytes())
    return data_uri(image)


def _summed(values: NDArray[Any], in_convolution: bool) -> NDArray[Any]:
    values = np.nan_to_num(values.astype(float), posinf=0, neginf=0)  # Attention masks are infinite.
    if values.ndim == 4 and values.shape[2:] != (1, 1):
        channels_last = values.shape[1] == values.shape[2] != values.shape[3]
        return values[0].sum(-1 if channels_last else 0)
    if values.ndim == 3 and values.squeeze().ndim == 2:
        return values.squeeze().sum(0 if in_convolution else 1)
    return values.ravel()


def _drawn(shades: NDArray[np.float64], words: Sequence[str] | None) -> str:
    if words:
        cells = (
            f'<b style="{Key().paint(shade)}">{escape(word)}</b>' for word, shade in zip(words, shades, strict=True)
        )
        return f'<div class="xt"><div class="xt-line" dir="auto">{"".join(cells)}</div></div>'
    steps = np.rint(np.atleast_2d(shades) * _STEPS) + _STEPS
    uri = png_uri(steps.astype(np.uint8), colours.rgb(np.linspace(-1, 1, 2 * _STEPS + 1)))
    kind = "map" if shades.ndim == 2 else "strip"
    return f'<img class="{kind}" src="{uri}" alt="A {kind} of the values in this layer">'
