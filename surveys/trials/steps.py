"""The steps of a trial, as the researcher writes them. A step is one page."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from surveys.design import Levels, When, applies
from surveys.design.factors import EXPLANATION, can_coincide
from surveys.items.item import INPUT
from surveys.schema import Line, Markdown, SpecModel
from surveys.trials.question import Question

VALUES = ("prediction", "confidence", "truth")
"""What an item can say in a word or a number."""
BUILT_IN_PARTS = (INPUT, EXPLANATION, *VALUES)


class Shown(SpecModel):
    """One thing that a step shows. A name on its own is short for `{part: NAME}`."""

    part: Line = ""
    """input, prediction, confidence, explanation, truth, or the name of an earlier question, explanation or column."""
    text: Markdown = ""
    """A fixed text, in place of a part."""
    label: Line = ""
    """What participants see it called, such as "The AI suggests"."""
    on_request: bool = False
    """Send it only when the participant asks for it, and record that they did."""
    when: When = {}
    """Show it only under these levels of these factors."""

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if bool(self.part) == bool(self.text):
            raise ValueError("give exactly one of part and text")
        return self


def _spelt_out(entry: Any) -> Any:
    return {"part": entry} if isinstance(entry, str) else entry


class Step(SpecModel):
    title: Line = ""
    """The page's heading. Without one, it counts the trials."""
    show: tuple[Annotated[Shown, BeforeValidator(_spelt_out)], ...] = Field((), max_length=50)
    """What the page shows, in this order."""
    questions: tuple[Question, ...] = Field((), max_length=50)
    """What the page asks."""
    wait: float = Field(0, ge=0, le=600)
    """How many seconds participants must stay on the page."""
    when: When = {}
    """Have this step only under these levels of these factors."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not (self.show or self.questions):
            raise ValueError("a step needs something to show or to ask")
        if any(question.screens for question in self.questions):
            raise ValueError("only a questionnaire can screen people out")
        comparing = [question for question in self.questions if question.kind.compares]
        for place, one in enumerate(comparing):
            for other in comparing[:place]:
                clash = one.options != other.options or one.kind.widget == other.kind.widget == "ranks"
                if clash and can_coincide(one.when, other.when):
                    raise ValueError(f"'{other.name}' and '{one.name}' cannot share a page. Give each its own step")
        return self

    def conditions(self) -> Iterator[tuple[str, When]]:
        yield "when", self.when
        for key in ("show", "questions"):
            yield from ((f"{key}.{number}.when", each.when) for number, each in enumerate(getattr(self, key), start=1))

    def shown(self, levels: Levels) -> dict[int, Shown]:
        """By their places in the step."""
        return {place: each for place, each in enumerate(self.show) if applies(each.when, levels)}

    def asked(self, levels: Levels) -> dict[int, Question]:
        return {place: each for place, each in enumerate(self.questions) if applies(each.when, levels)}
