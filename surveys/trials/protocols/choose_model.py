"""Which of two models is more accurate? Singh, Murdoch and Yu (2019), section 4.3.1."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from django import forms
from django.utils.translation import gettext, gettext_lazy
from pydantic import Field

from surveys.design import Cell, balanced_draws
from surveys.errors import StudyError
from surveys.items.item import Item, Pool, View
from surveys.schema import ModelName
from surveys.trials.base import Answered, Measure, Page, PageKind, Value
from surveys.trials.protocols.explained import ExplanationBlock

SIDES = ("A", "B")


class ChoiceForm(forms.Form):
    choice = forms.ChoiceField(
        choices=[("A", gettext_lazy("Model A")), ("B", gettext_lazy("Model B"))],
        error_messages={"required": gettext_lazy("Please choose one of the two models.")},
    )


class ChooseModel(ExplanationBlock):
    ask: Literal["choose_model"]
    models: tuple[ModelName, ...] = Field(min_length=2, max_length=2)
    """The strong model, then the weak one."""

    label = "Choose the more accurate model"
    chance = 0.5
    seconds_per_page = 20

    @property
    def rotations(self) -> int:
        return len(SIDES)

    def choose_items(self, pool: Pool, rng: random.Random) -> list[Item]:
        strong, weak = self.models
        strong_right, weak_right = (pool.predictions[model].right for model in self.models)
        if strong_right.sum() <= weak_right.sum():
            raise StudyError(
                f"the first model must be the more accurate, but {strong} gets {strong_right.mean():.1%} "
                f"of the held-out examples right and {weak} {weak_right.mean():.1%}."
            )
        only_strong, only_weak = strong_right & ~weak_right, weak_right & ~strong_right
        count = self.items + self.practice
        # One example for each model, so that counting right predictions does not answer the question.
        halves = pool.take(
            {
                f"that only {strong} gets right": (
                    [e for e in pool.by_disagreement(strong, weak) if only_strong[e]],
                    count,
                ),
                f"that only {weak} gets right": (
                    [e for e in pool.by_disagreement(weak, strong) if only_weak[e]],
                    count,
                ),
            },
            advice=", or weaken the second model further",
        )
        return self.with_practice([Item(list(pair)) for pair in zip(*halves, strict=True)])

    def views(self, item: Item, method: str) -> list[View]:
        return [View(model, example, method) for example in item.examples for model in self.models]

    def questions(self, items: Sequence[Item], cell: Cell, rng: random.Random) -> list[Page]:
        pages = []
        for place, method in enumerate(self.methods_for(cell)):
            sides = balanced_draws(SIDES, len(items), cell.lap + cell.share + place, rng)
            for item, side in zip(items, sides, strict=True):
                models = self.models if side == "A" else self.models[::-1]
                examples = rng.sample(item.examples, 2)
                stimuli = tuple(View(model, example, method).key for model in models for example in examples)
                pages.append(Page(PageKind.QUESTION, stimuli, item.name, method, {"strong": side}))
        return pages

    def form(self, page: Page, data: Mapping[str, Any] | None) -> forms.Form:
        return ChoiceForm(data)

    def context(self, page: Page) -> dict[str, Any]:
        return {"sides": list(zip(SIDES, (":2", "2:"), strict=True))}

    def feedback(self, page: Page, value: Value) -> str:
        if value["choice"] == page.facts["strong"]:
            return gettext("That is right: model %(strong)s is the more accurate one.") % page.facts
        return gettext("Not this time: model %(strong)s is the more accurate one.") % page.facts

    def measures(self, answers: Sequence[Answered]) -> Iterator[Measure]:
        for answer in answers:
            side = answer.page.facts["strong"]
            yield Measure(answer, answer.page.method, int(answer.value["choice"] == side), side=side)

    def simulate(self, page: Page, skill: Mapping[str, float], rng: random.Random) -> dict[str, Any]:
        knows = rng.random() < skill.get(page.method, 0)
        return {"choice": page.facts["strong"] if knows else rng.choice(SIDES)}
