"""Scores to figures, in one style for every method. Nothing here imports torch.

Each modality is drawn by the module of its name, which has the functions `draw`, `detail` and `shown_shades`.
"""

from dataclasses import replace
from importlib.resources import files
from types import ModuleType

from explain.explanation import Explanation, Feature
from explain.render import checks, image, table, text
from explain.render.colours import legend_gradient
from explain.render.figure import READING, Figure, Style
from explain.render.picture import finished_figure
from explain.render.shades import Shades
from explain.render.spans import Span, marked_text
from explain.render.table import feature_bars, feature_table
from explain.render.words import translated

__all__ = [
    "READING",
    "STYLESHEET",
    "Feature",
    "Figure",
    "Span",
    "Style",
    "detail",
    "difference",
    "draw",
    "feature_bars",
    "feature_table",
    "legend_gradient",
    "marked_text",
    "picture_figure",
    "translated",
]

STYLESHEET = files(__name__).joinpath("figures.css").read_text(encoding="utf-8")
_DRAWERS: dict[str, ModuleType] = {"text": text, "image": image, "table": table}
_DEFAULT = Style()


def draw(explanation: Explanation, style: Style = _DEFAULT) -> Figure:
    """The participant's view. It names no method and shows no magnitudes."""
    drawer = _DRAWERS[explanation.modality]
    figure: Figure = drawer.draw(explanation, style)
    if explanation.attribution is None:
        return figure
    shades = drawer.shown_shades(explanation, explanation.attribution, style)
    return replace(figure, saturation=checks.saturation(shades), flags=checks.flags(explanation, shades))


def picture_figure(data: bytes, explanation: Explanation) -> Figure:
    """A researcher's finished picture, together with the input that it explains."""
    return finished_figure(data, explanation.image, draw(replace(explanation, attribution=None)).html)


def detail(explanation: Explanation) -> Figure:
    """The researcher's view, with logits and the scores of units and groups."""
    if explanation.attribution is None:
        return draw(explanation)
    figure: Figure = _DRAWERS[explanation.modality].detail(explanation, explanation.attribution)
    return figure


def difference(a: Explanation, b: Explanation, styles: tuple[Style, Style] = (_DEFAULT, _DEFAULT)) -> float:
    """The share of two figures' colour that differs: 0 when they look the same, 1 when they have none in common."""
    if not a.has_input_of(b):
        return 1.0
    first: Shades
    second: Shades
    first, second = (
        _DRAWERS[each.modality].shown_shades(each, each.attribution, style) if each.attribution else {}
        for each, style in zip((a, b), styles, strict=True)
    )
    same_colours = not (a.attribution and b.attribution) or a.attribution.signed == b.attribution.signed
    return checks.difference(first, second) if same_colours else 1.0
