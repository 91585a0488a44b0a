"""The panels of an image's figure: the picture, a map laid over it, and a map on its own."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps

from explain.drawing import colours
from explain.modalities.image.files import encoded

Pixels = NDArray[np.uint8]

INK = (43, 50, 61)
_FRAME = (194, 196, 200)
_DARKEST, _LIGHTEST = 105, 255
"""The greys of the picture under an overlay, which must be light for colours to show."""
_STEPS = 15
"""Shades on each side of white."""
_TONES = (1, 0.97, 0.94, 0.91)
"""How much a faint copy of the picture darkens a map, to show where its colours lie."""


def scaled(pixels: Pixels, side: int) -> Image.Image:
    """With its longer side of that length. Small pictures keep their square pixels: that is what the model saw."""
    picture = Image.fromarray(pixels)
    zoom = side / max(picture.size)
    width, height = (max(1, round(length * zoom)) for length in picture.size)
    square = zoom > 3 or zoom.is_integer()
    return picture.resize((width, height), Image.Resampling.NEAREST if square else Image.Resampling.LANCZOS)


def overlay(
    image: Pixels,
    shades: NDArray[np.float64],
    side: int,
    *,
    signed: bool = True,
    opacity: float = 0.6,
    outlines: Sequence[NDArray[np.int64]] = (),
) -> Image.Image:
    """`shades` has a value for each pixel. Each of `outlines` numbers the pixels' groups from 1; later ones are bolder.

    The picture is grey here, since its own reds and blues would pass for scores.
    """
    grey = (_DARKEST + _lightness(Image.fromarray(image)) * (_LIGHTEST - _DARKEST))[..., None]
    full, strength = colours.rgb(np.where(shades < 0, -1, 1), signed), opacity * np.abs(shades)[..., None]
    blend = (grey * (1 - strength) + full * strength).round().astype(np.uint8)
    panel = np.array(scaled(blend, side))
    for place, groups in enumerate(outlines, 1):
        panel[_edges(_stretched(groups, panel.shape), 3 if place == len(outlines) else 1)] = INK
    panel[[0, -1], :] = panel[:, [0, -1]] = _FRAME
    return Image.fromarray(panel)


def faint_copy(image: Pixels, side: int) -> NDArray[np.int64]:
    """For each pixel of a panel, which of the tones it gets."""
    picture = scaled(image, side)
    if side <= 3 * max(image.shape[:2]):
        picture = picture.filter(ImageFilter.GaussianBlur(1))
    return np.rint((1 - _lightness(picture)) * (len(_TONES) - 1)).astype(int)


def heat_map(
    tones: NDArray[np.int64], shades: NDArray[np.float64], signed: bool, groups: NDArray[np.int64] | None = None
) -> Image.Image:
    """A map on white. It has a palette, which makes its file a fraction of the size."""
    steps = np.rint(_stretched(shades, tones.shape) * _STEPS).astype(int) + _STEPS
    panel = 2 + steps * len(_TONES) + tones
    if groups is not None:
        panel[_edges(_stretched(groups, tones.shape), 1)] = 1
    panel[[0, -1], :] = panel[:, [0, -1]] = 0
    heat = colours.rgb(np.linspace(-1, 1, 2 * _STEPS + 1), signed)[:, None] * np.array(_TONES)[:, None]
    picture = Image.fromarray(panel.astype(np.uint8))
    picture.putpalette(np.vstack([_FRAME, INK, heat.reshape(-1, 3)]).round().astype(np.uint8).tobytes())
    return picture


def panel_file(picture: Image.Image, kind: str = "PNG") -> bytes:
    return encoded(picture, kind, compress_level=3, quality=92, subsampling=0)


def data_uri(picture: Image.Image, kind: str = "PNG") -> str:
    return f"data:image/{kind.lower()};base64,{base64.b64encode(panel_file(picture, kind)).decode()}"


def _lightness(picture: Image.Image) -> NDArray[np.float64]:
    """From 0 to 1. Light strokes on black, such as digits, become dark strokes on white."""
    lightness = np.asarray(ImageOps.autocontrast(picture.convert("L"), cutoff=1)) / 255
    return 1 - lightness if picture.mode == "L" and np.median(lightness[[0, -1]]) < 0.1 else lightness


def _stretched(values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int) for new, old in zip(shape, values.shape, strict=False)
    )
    return values[np.ix_(rows, columns)]


def _edges(groups: NDArray[np.int64], width: int) -> NDArray[np.bool_]:
    padded, (height, length) = np.pad(groups, width), groups.shape
    places = (0, width, 2 * width)
    neighbours = (padded[top : top + height, left : left + length] for top in places for left in places)
    return (groups > 0) & np.any([groups != neighbour for neighbour in neighbours], axis=0)
