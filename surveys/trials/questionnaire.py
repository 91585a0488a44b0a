"""A page of the researcher's own questions: screening, demographics, ratings or feedback."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from django import forms
from pydantic import Field

from surveys.items.item import Item
from surveys.schema import Line, Markdown
from surveys.trials.base import Answered, Block, Page, PageKind, Step, Value
from surveys.trials.question import Question, QuestionsForm, field_name


@dataclass(frozen=True)
class Reply:
    question: Question
    value: int | float | str | tuple[str, ...] | None
    """A rating from 1 as given, the option chosen (a tuple for several), the number or the text. None if skipped."""


class Questionnaire(Block):
    """One page of your own questions. For several pages, add several blocks."""

    ask: Literal["questionnaire"]
    title: Line = ""
    """The page's heading."""
    instructions: Markdown = ""
    """Shown above the questions."""
    questions: tuple[Question, ...] = Field(min_length=1, max_length=100)
    """The questions, in the order shown."""
    shuffle: bool = False
    """Give each participant the questions in another order."""

    label = "Questionnaire"

    @property
    def seconds_per_page(self) -> float:  # type: ignore[override]
        return sum(30 if question.type == "text" else 6 for question in self.questions)

    def pages(self, items: Sequence[Item], seed: int, slot: int, rng: random.Random) -> list[Page]:
        order = list(range(len(self.questions)))
        if self.shuffle:
            rng.shuffle(order)
        return [Page(PageKind.QUESTION, facts={"order": order})]

    def form(self, page: Page, data: Mapping[str, Any] | None) -> forms.Form:
        return QuestionsForm(self.questions, page.facts["order"], data)

    def step(self, page: Page, value: Value) -> Step:
        passes = all(question.accepts(value[field_name(place)]) for place, question in enumerate(self.questions))
        return Step() if passes else Step(end="screened_out")

    def replies(self, answers: Sequence[Answered]) -> Iterator[Reply]:
        """One participant's answers to this block, by question."""
        for answer in answers:
            for place, question in enumerate(self.questions):
                value = answer.value[field_name(place)]
                if value in (None, "", []):
                    value = None
                elif question.multiple:
                    value = tuple(question.options[number - 1] for number in sorted(set(value)))
                elif question.type == "choice":
                    value = question.options[value - 1]
                yield Reply(question, value)

    def simulate(self, page: Page, skill: Mapping[str, float], rng: random.Random) -> dict[str, Any]:
        return {field_name(place): question.simulate(rng) for place, question in enumerate(self.questions)}
