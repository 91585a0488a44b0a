"""The line under a figure that says what its colours mean."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Self

from explain.drawing import colours
from explain.drawing.words import say
from explain.explanation import Explanation
from explain.results import Attribution

KEY_HEIGHT = 20


@dataclass(frozen=True)
class Key:
    classes: Sequence[str] = ()
    """The classes of blue and of red, or the one class that blue is for and red against, or none if it is unknown."""
    signed: bool = True

    @classmethod
    def of(cls, explanation: Explanation, result: Attribution) -> Self:
        return cls(explanation.class_names[: 2 if explanation.contrast else 1], result.signed)

    @property
    def reading(self) -> str:
        return "strength" if not self.signed else "two_classes" if len(self.classes) == 2 else "for_against"

    @property
    def meanings(self) -> list[tuple[float, str]]:
        """Full shades, each with what it stands for."""
        if not self.signed:
            return [(1, say("matters to the model"))]
        if len(self.classes) == 2:
            return [(-1, self.classes[1]), (1, self.classes[0])]
        if not self.classes:
            return [(-1, say("against")), (1, say("for"))]
        return [(-1, say("against %(name)s", name=self.classes[0])), (1, say("for %(name)s", name=self.classes[0]))]

    def html(self, *facts: str) -> str:
        entries = [
            f'<u style="background:{colours.css(shade, self.signed)}"></u>'
            f'<span class="xt-said">{escape(colours.hue(shade, self.signed).capitalize())}: </span>'
            f"<bdi>{escape(meaning)}</bdi>"
            for shade, meaning in self.meanings
        ]
        return (
            f'<div class="xt-key">{"".join(f"<span>{each}</span>" for each in (*entries, *map(escape, facts)))}</div>'
        )

    def paint(self, shade: float) -> str:
        """CSS for a background of that shade, and for text that can be read on it."""
        ink = ";color:#fff" if colours.needs_white_text(shade, self.signed) else ""
        return f"background:{colours.css(shade, self.signed)}{ink}"


def researcher_key(explanation: Explanation, result: Attribution) -> str:
    logits = ", ".join(
        f"{name} {_number(result.logits[target], 2)}"
        for name, target in zip(explanation.class_names, result.targets, strict=True)
    )
    return Key.of(explanation, result).html(result.method, f"predicted: {explanation.prediction}", f"logits: {logits}")


def number_format(scale: float) -> Callable[[float], str]:
    """Writes numbers up to `scale` with three significant digits at most."""
    return lambda value: _number(value, max(0, 2 - math.floor(math.log10(scale))))


def _number(value: float, decimals: int) -> str:
    return f"{value:z.{decimals}f}".replace("-", "−")
