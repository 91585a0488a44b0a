"""The colour scales: red for -1, white for 0 and blue for 1, and yellow for scores that have no sign."""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explain.drawing.words import say

# Opposite shades are equally light, so that neither sign draws the eye more.
_STOPS = np.array([(194, 42, 48), (241, 159, 144), (255, 255, 255), (139, 185, 228), (33, 102, 186)])
_UNSIGNED_STOPS = np.array([(255, 255, 255)] * 3 + [(255, 226, 112), (250, 186, 0)])
PALEST = 0.1
"""A weaker shade passes for white."""
_BLACK_WHITE_PARITY = 0.179
"""The luminance at which black and white text have the same contrast, 4.58."""


def rgb(shades: ArrayLike, signed: bool = True) -> NDArray[np.uint8]:
    places = np.linspace(-1, 1, len(_STOPS))
    channels = [
        np.interp(np.asarray(shades, float), places, channel) for channel in (_STOPS if signed else _UNSIGNED_STOPS).T
    ]
    return np.stack(channels, axis=-1).round().astype(np.uint8)


@lru_cache(maxsize=4096)
def css(shade: float, signed: bool = True) -> str:
    return "#" + rgb(shade, signed).tobytes().hex()


@lru_cache(maxsize=4096)
def needs_white_text(shade: float, signed: bool = True) -> bool:
    channels = rgb(shade, signed) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return bool(linear @ (0.2126, 0.7152, 0.0722) < _BLACK_WHITE_PARITY)


def hue(shade: float, signed: bool = True) -> str:
    return say("yellow") if not signed else say("blue") if shade > 0 else say("red")


def name(shade: float, signed: bool = True) -> str:
    """What a screen reader says for the colour."""
    if abs(shade) < PALEST:
        return say("white")
    colour = hue(shade, signed)
    if abs(shade) < 0.4:
        return say("pale %(colour)s", colour=colour)
    return say("dark %(colour)s", colour=colour) if abs(shade) > 0.7 else colour


@cache
def legend_gradient(signed: bool = True) -> str:
    shades = np.linspace(-1, 1, 5) if signed else np.linspace(0, 1, 3)
    return f"linear-gradient(to right, {', '.join(css(shade, signed) for shade in shades)})"
