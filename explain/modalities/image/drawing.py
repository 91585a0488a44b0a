"""An image with its explanation. In either layout, every method gets panels of the same size."""

from collections.abc import Sequence
from functools import cache
from html import escape
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from explain.drawing import colours
from explain.drawing.figure import HEIGHT, WIDTH, Figure, Style
from explain.drawing.key import Key
from explain.drawing.shades import Shades, unit_scores
from explain.drawing.words import say
from explain.explanation import Explanation
from explain.modalities.image import panels
from explain.modalities.image.levels import (
    MAX_LEVELS,
    chosen_levels,
    growing_levels,
    level_shades,
    percentile_scale,
    to_pixels,
)
from explain.results import Attribution, Group

# An overlay's sizes are in PNG pixels. Its side is a whole multiple of both a digit's 28 and a photograph's 224.
SIDE, _GAP, _KEY, _FONT = 448, 16, 48, 32
_SMALL_SIDE = 168
_PAPER_SIDE = 98
_FINEST_GRID = 112
"""The most units a side that an overlay can show one by one."""
_LAST_LETTER = "\u052f"
"""The font sets Latin, Greek and Cyrillic. A key in any later script of Unicode is left to the browser."""


def draw(explanation: Explanation, style: Style) -> Figure:
    image, result = _image(explanation), explanation.attribution
    if result is None:
        return side_by_side([panels.scaled(image, SIDE)], say("The picture"))
    if style.layout == "paper":
        return _paper(explanation, result, style)
    levels, key = growing_levels(result.levels), Key.of(explanation, result)
    shades = shown_shades(explanation, result, style)["map 0"]
    # An outline around a group that has no colour would draw the eye to what matters least.
    coloured = np.abs(shades) >= colours.PALEST
    outlines = [
        to_pixels(_numbered(level), result.unit, image.shape) * coloured for level in levels[:1] + levels[1:][-1:]
    ]
    overlay = panels.overlay(image, shades, SIDE, signed=result.signed, opacity=style.opacity, outlines=outlines)
    reading = ("overlay", *["group_outlines"] * bool(levels), key.reading)
    return side_by_side(
        [panels.scaled(image, SIDE), overlay], say("The picture, and a coloured map of it"), key, reading
    )


def detail(explanation: Explanation, result: Attribution) -> Figure:
    from explain.modalities.image.detail import plotted  # Importing matplotlib takes half a second.

    return plotted(explanation, result)


def small_map(explanation: Explanation) -> tuple[Figure, float]:
    """The first map alone, for setting many methods side by side, and the score that has the full colour."""
    image, result = _image(explanation), explanation.attribution
    assert result is not None
    scores = _as_dots(unit_scores(explanation, result)[0])
    scale = percentile_scale(scores, Style().full_colour_at)
    shades = to_pixels((scores / scale).clip(-1, 1), result.unit, image.shape)
    picture = panels.overlay(image, shades, SIDE // 2, signed=result.signed)
    width, height = (round(length * _SMALL_SIDE / max(picture.size)) for length in picture.size)
    return Figure(None, panels.panel_file(picture), width, height), scale


def shown_shades(explanation: Explanation, result: Attribution, style: Style) -> Shades:
    """The shade of each pixel in each panel. An overlay shows a hierarchy by its groups once they have all grown."""
    maps = unit_scores(explanation, result)
    maps = maps if style.layout == "paper" else _as_dots(maps[0])[None]
    maps = (maps / percentile_scale(maps, style.full_colour_at)).clip(-1, 1)
    grids = {f"map {place}": grid for place, grid in enumerate(maps)}
    if style.layout == "paper":
        levels = level_shades(explanation, chosen_levels(result.levels, MAX_LEVELS))
        grids |= {f"level {place}": grid for place, grid in enumerate(levels)}
    elif grown := growing_levels(result.levels)[-1:]:
        grids = {"map 0": level_shades(explanation, grown)[0]}
    return {name: to_pixels(grid, result.unit, _image(explanation).shape) for name, grid in grids.items()}


def _as_dots(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """On a fine grid, each pixel takes the strongest score within one pixel of it.

    Single red and blue pixels side by side would blend into grey on a screen. A smooth map hardly changes.
    """
    if max(scores.shape) <= _FINEST_GRID:
        return scores
    windows = sliding_window_view(np.pad(scores, 1), (3, 3))
    highest, lowest = windows.max(axis=(2, 3)), windows.min(axis=(2, 3))
    return np.select([highest > -lowest, highest < -lowest], [highest, lowest], scores)


def _image(explanation: Explanation) -> panels.Pixels:
    assert explanation.image is not None
    return explanation.image


def _numbered(level: Sequence[Group]) -> NDArray[np.int64]:
    return np.max([group.mask * number for number, group in enumerate(level, 1)], axis=0)


def side_by_side(
    pictures: list[Image.Image], alt: str, key: Key | None = None, reading: tuple[str, ...] = ()
) -> Figure:
    """A PNG with the key below. Without a key its room is kept, so that pictures are always shown at one size."""
    widths = [max(SIDE, picture.width) for picture in pictures]
    canvas, left = Image.new("RGB", (sum(widths) + _GAP * (len(pictures) - 1), SIDE + _KEY), "white"), 0
    for picture, width in zip(pictures, widths, strict=True):
        canvas.paste(picture, (left + (width - picture.width) // 2, (SIDE - picture.height) // 2))
        left += width + _GAP
    html = None
    if key and max("".join(text for _, text in key.meanings)) > _LAST_LETTER:
        html = f'<div class="xt">{key.html()}</div>'
    elif key:
        _write_key(canvas, key)
        alt += "".join(f". {colours.hue(shade, key.signed).capitalize()}: {text}" for shade, text in key.meanings)
    return Figure(
        html, panels.panel_file(canvas), round(canvas.width * HEIGHT / canvas.height), HEIGHT, reading, alt=alt
    )


def _write_key(canvas: Image.Image, key: Key) -> None:
    swatch, middle, pen = _FONT, SIDE + _KEY // 2 + 4, ImageDraw.Draw(canvas)
    room = canvas.width // len(key.meanings) - swatch - _GAP
    entries = [(shade, _shortened(meaning, room)) for shade, meaning in key.meanings]
    widths = [swatch + _font().getlength(meaning) + _GAP for _, meaning in entries]
    left = (canvas.width - sum(widths) + _GAP) / 2
    for (shade, meaning), width in zip(entries, widths, strict=True):
        pen.rounded_rectangle((left, middle - 11, left + 22, middle + 11), 4, colours.css(shade, key.signed))
        pen.text((left + swatch, middle), meaning, panels.INK, _font(), anchor="lm")
        left += width


def _shortened(text: str, width: int) -> str:
    text = " ".join(text[:200].split())
    while _font().getlength(text) > width:
        text = text.removesuffix("…")[:-1].rstrip(" ,") + "…"
    return text


@cache
def _font() -> ImageFont.FreeTypeFont:
    """DejaVu Sans ships with matplotlib. Finding it without importing matplotlib saves half a second."""
    package = find_spec("matplotlib")
    assert package is not None and package.origin is not None  # noqa: PT018
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", _FONT)


def _paper(explanation: Explanation, result: Attribution, style: Style) -> Figure:
    """The ACD paper's Supplement S4. It is HTML, so that on a phone the panels wrap rather than shrink."""
    image, key, shades = _image(explanation), Key.of(explanation, result), shown_shades(explanation, result, style)
    tones, names = panels.faint_copy(image, 2 * _PAPER_SIDE), explanation.class_names

    def panel(picture: Image.Image, title: str, said: str, kind: str = "PNG") -> str:
        uri = panels.data_uri(picture, kind)
        return (
            f"<div>{title and f'<p dir=auto><span>{escape(title)}</span></p>'}"
            f'<span role="img" aria-label="{escape(said)}" style="background-image:url({uri})"></span></div>'
        )

    row = [
        panel(
            panels.scaled(image, 2 * _PAPER_SIDE),
            say("Input"),
            say("The picture"),
            "JPEG" if image.ndim == 3 else "PNG",
        )
    ]
    row += [
        panel(
            panels.heat_map(tones, shades[f"map {place}"], result.signed),
            title,
            say("The map for %(name)s", name=title),
        )
        for place, title in enumerate(names)
        if f"map {place}" in shades
    ]
    html = f'<div class="xt-panels">{"".join(row)}</div>'
    if levels := chosen_levels(result.levels, MAX_LEVELS):
        numbers = [to_pixels(_numbered(level), result.unit, image.shape) for level in levels]
        row = [
            panel(
                panels.heat_map(tones, shades[f"level {place}"], True, groups),
                "",
                say("Step %(number)s", number=place + 1),
            )
            for place, groups in enumerate(numbers)
        ]
        caption = escape(say("Groups of pixels for “%(name)s”, from fine to coarse", name=names[0][:50]))
        html += f'<p class="xt-caption" dir="auto">{caption}</p><div class="xt-panels">{"".join(row)}</div>'
    reading = ("class_grid", *["group_row"] * bool(levels), key.reading)
    return Figure(f'<div class="xt xt-paper">{html}</div>', None, WIDTH, HEIGHT, reading)
