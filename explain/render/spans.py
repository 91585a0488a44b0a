"""A text exactly as it was written, with some stretches marked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise

from explain.drawing import colours
from explain.drawing.figure import WIDTH, Figure
from explain.drawing.key import KEY_HEIGHT, Key
from explain.drawing.shades import largest
from explain.drawing.words import say
from explain.errors import ExplainError

_LINE_CHARACTERS, _LINE_HEIGHT = 85, 26
_MARK_SHADE = 0.5


@dataclass(frozen=True)
class Span:
    start: int
    stop: int
    """The span is text[start:stop]."""
    weight: float | None = None
    """Positive is blue and negative red. A span with no weight is highlighted in yellow."""


def marked_text(text: str, spans: Sequence[Span] = (), classes: Sequence[str] = ()) -> Figure:
    """Where spans overlap, their weights add up. `classes` names blue and red, or the one class that blue is for."""
    for span in spans:
        if not 0 <= span.start <= span.stop <= len(text):
            raise ExplainError(f"The span {span.start} to {span.stop} is outside a text of {len(text)} characters.")
    stretches = list(pairwise(sorted({0, len(text), *(edge for span in spans for edge in (span.start, span.stop))})))
    covering = [[span.weight for span in spans if span.start <= start < span.stop] for start, _ in stretches]
    weights = [sum(weight or 0 for weight in each) for each in covering]
    key, scale, pieces, said = Key(classes), largest(weights), [], []
    for (start, stop), each, weight in zip(stretches, covering, weights, strict=True):
        piece = escape(text[start:stop])
        if each:
            signed = any(one is not None for one in each)
            said.append(f"“{piece}” {escape(colours.name(weight / scale) if signed else say('highlighted'))}")
            paint = key.paint(weight / scale) if signed else Key(signed=False).paint(_MARK_SHADE)
            piece = f'<b style="{paint}">{piece}</b>'
        pieces.append(piece)
    weighted = any(span.weight is not None for span in spans)
    html = (
        f'<div class="xt" style="font-size:16px"><p class="xt-flow" dir="auto">{"".join(pieces)}</p>'
        + (f'<p class="xt-said">{escape(say("Marked"))}: {"; ".join(said)}.</p>' if said else "")
        + (key.html() if weighted else "")
        + "</div>"
    )
    lines = sum(math.ceil(len(line) / _LINE_CHARACTERS) or 1 for line in text.split("\n"))
    reading = ("word_colours", key.reading) * weighted + ("marks",) * any(span.weight is None for span in spans)
    return Figure(html, None, WIDTH, lines * _LINE_HEIGHT + KEY_HEIGHT * weighted, reading)
