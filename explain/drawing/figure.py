"""What every drawer takes and returns."""

from dataclasses import dataclass
from typing import Literal

WIDTH, HEIGHT = 640, 235
"""The box, in CSS pixels, that each of four figures gets on a 1366 x 768 screen."""
DENSITY = 2
"""PNG pixels to a CSS pixel."""

READING = {
    # What is drawn.
    "word_colours": "Words, or stretches of the text, have a coloured background. A stronger colour is a larger score.",
    "marks": "Stretches of the text are highlighted in yellow, all alike.",
    "phrase_rows": "Bars above the words show the scores of whole phrases, which grow longer towards the top.",
    "overlay": "The picture is shown twice: as it is, and in grey with colour laid over the areas that matter.",
    "group_outlines": "Outlines enclose regions that act together, each coloured as a whole, with its core inside.",
    "class_grid": "Beside the picture are maps, each titled with a class.",
    "group_row": "A further row shows regions that act together on the first class, from small ones to large ones.",
    "bars": "Each feature has a bar. A longer bar is a larger score. Blue bars point one way and red bars the other.",
    "feature_groups": "Further rows show features that the model weighs together, with their joint score.",
    "typical_row": "A bar shows what a value changes, compared with the value of a typical case.",
    # What the colours mean. Every figure with scores has exactly one of these.
    "two_classes": "Blue speaks for one class and red for the other. The figure's key names both.",
    "for_against": "Blue speaks for the class in question and red against it.",
    "strength": "Yellow shows how much a part matters to the model, but not for which class.",
}
"""What a figure may need explained. Instructions are written from these keys."""


@dataclass(frozen=True)
class Style:
    """How pictures are drawn. Texts and tables have one style."""

    layout: Literal["overlay", "paper"] = "overlay"
    """One map laid over the picture, or the ACD paper's maps for five classes with a row of groups."""
    percentile: float | None = None
    """The percentile of a map's absolute scores that gets the full colour: 98 for an overlay, 100 for the paper."""
    opacity: float = 0.6
    """Of an overlay's full colour."""

    @property
    def full_colour_at(self) -> float:
        return self.percentile or (100 if self.layout == "paper" else 98)


@dataclass(frozen=True)
class Figure:
    """`html`, which needs STYLESHEET, or `png`. Where there are both, the HTML goes above the picture."""

    html: str | None
    png: bytes | None
    width: int
    height: int
    """In CSS pixels. For HTML, an estimate at full width."""
    reading: tuple[str, ...] = ()
    """The keys of READING that apply. Empty where nothing is coloured."""
    saturation: float = 0.0
    """Mean colour strength, from 0 (all white) to 1."""
    flags: tuple[str, ...] = ()
    """The keys of `checks.FLAGS` that apply."""
    alt: str = ""
    """The PNG's text alternative. HTML carries its own."""
