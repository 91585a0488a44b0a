"""Comprehension and attention checks, as Prolific allows them."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from django import forms
from pydantic import Field, model_validator

from surveys.items.item import Item
from surveys.schema import Line, Markdown, SpecModel
from surveys.trials.base import Block, Page, PageKind, Step, Value
from surveys.trials.question import Option, Question, QuestionsForm, Wording, check_options, field_name


class CheckQuestion(SpecModel):
    text: Wording
    """What participants read."""
    options: tuple[Option, ...] = Field(min_length=2, max_length=20)
    """The choices, in the order shown."""
    right: tuple[Option, ...] = Field(min_length=1)
    """The options that pass."""

    @model_validator(mode="after")
    def _can_be_passed_and_failed(self) -> Self:
        check_options(self.options, "right", self.right)
        if set(self.right) == set(self.options):
            raise ValueError("right: every option passes, so nothing is checked")
        return self

    @property
    def question(self) -> Question:
        return Question(name="check", type="choice", text=self.text, options=self.options, accept=self.right)


class Check(Block):
    title: Line = ""
    """The page's heading."""
    questions: tuple[CheckQuestion, ...] = Field(min_length=1, max_length=20)
    """The check is passed when all of these are answered rightly."""

    def form(self, page: Page, data: Mapping[str, Any] | None) -> forms.Form:
        return QuestionsForm([each.question for each in self.questions], range(len(self.questions)), data)

    def passed(self, value: Value) -> bool:
        return all(each.question.accepts(value[field_name(place)]) for place, each in enumerate(self.questions))

    def simulate(self, page: Page, skill: Mapping[str, float], rng: random.Random) -> dict[str, Any]:
        return {field_name(place): each.question.simulate(rng) for place, each in enumerate(self.questions)}


class ComprehensionCheck(Check):
    """Questions on instructions that stay in view. Someone who fails every try does not go on."""

    ask: Literal["comprehension_check"]
    instructions: Markdown = Field(min_length=1)
    """What participants must understand. It stays in view above the questions."""
    tries: int = Field(2, ge=2, le=10)
    """How often they may answer. Prolific asks for at least two tries."""

    label = "Comprehension check"

    def pages(self, items: Sequence[Item], seed: int, slot: int, rng: random.Random) -> list[Page]:
        return [Page(PageKind.QUESTION, facts={"tries_left": left}) for left in range(self.tries, 0, -1)]

    def context(self, page: Page) -> dict[str, Any]:
        return {"tries_left": page.facts["tries_left"], "again": page.facts["tries_left"] < self.tries}

    def step(self, page: Page, value: Value) -> Step:
        if self.passed(value):
            return Step(pages=page.facts["tries_left"])
        return Step(end="failed_comprehension" if page.facts["tries_left"] == 1 else "")


class AttentionCheck(Check):
    """A page that looks like a questionnaire, and has an answer that anyone who reads it will give."""

    ask: Literal["attention_check"]
    instructions: Markdown = ""
    """Shown above the question. What to answer must be said in the question itself."""

    label = "Attention check"
    seconds_per_page = 8

    @property
    def template(self) -> str:
        return "surveys/questions/questionnaire.html"

    def pages(self, items: Sequence[Item], seed: int, slot: int, rng: random.Random) -> list[Page]:
        return [Page(PageKind.QUESTION)]

    def step(self, page: Page, value: Value) -> Step:
        return Step(failed_check=not self.passed(value))
