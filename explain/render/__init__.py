"""Scores to figures, in one style for every method. Nothing here imports torch."""

from dataclasses import replace
from importlib.resources import files

from explain.drawing.colours import legend_gradient
from explain.drawing.figure import READING, Figure, Style
from explain.drawing.words import translated
from explain.explanation import Explanation, Feature
from explain.modalities import MODALITIES
from explain.modalities.table.drawing import feature_bars, feature_table
from explain.render import checks
from explain.render.picture import picture_figure
from explain.render.spans import Span, marked_text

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
_DEFAULT = Style()


def draw(explanation: Explanation, style: Style = _DEFAULT) -> Figure:
    """The participant's view. It names no method and shows no magnitudes."""
    modality = MODALITIES[explanation.modality]
    figure = modality.draw(explanation, style)
    if explanation.attribution is None:
        return figure
    shades = modality.shown_shades(explanation, explanation.attribution, style)
    return replace(figure, saturation=checks.saturation(shades), flags=checks.flags(explanation, shades))


def detail(explanation: Explanation) -> Figure:
    """The researcher's view, with logits and the scores of units and groups."""
    if explanation.attribution is None:
        return draw(explanation)
    return MODALITIES[explanation.modality].detail(explanation, explanation.attribution)


def difference(a: Explanation, b: Explanation, styles: tuple[Style, Style] = (_DEFAULT, _DEFAULT)) -> float:
    """The share of two figures' colour that differs: 0 when they look the same, 1 when they have none in common."""
    if not a.has_input_of(b):
        return 1.0
    first, second = (
        MODALITIES[each.modality].shown_shades(each, each.attribution, style) if each.attribution else {}
        for each, style in zip((a, b), styles, strict=True)
    )
    same_colours = not (a.attribution and b.attribution) or a.attribution.signed == b.attribution.signed
    return checks.difference(first, second) if same_colours else 1.0
