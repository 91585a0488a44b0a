"""Which explanation of a right prediction earns the most trust? Singh, Murdoch and Yu (2019), section 4.3.1."""

import random
from collections.abc import Iterator, Mapping, Sequence
from string import ascii_uppercase
from typing import Any, Literal

from django import forms
from django.utils.translation import gettext
from pydantic import Field

from surveys.design import Cell, balanced_latin_square
from surveys.items.item import Item, Pool, View
from surveys.schema import MethodName, ModelName
from surveys.trials.base import Answered, Measure, Page, PageKind, Value
from surveys.trials.protocols.explained import ExplanationBlock


def field_names(page: Page) -> list[str]:
    return [f"rank_{letter}" for letter in ascii_uppercase[: len(page.facts["methods"])]]


class RankingForm(forms.Form):
    def __init__(self, page: Page, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        ranks = [("", "–"), *((rank, str(rank)) for rank in range(1, len(page.stimuli) + 1))]
        missing = {"required": gettext("Please give every explanation a rank.")}
        for name in field_names(page):
            self.fields[name] = forms.TypedChoiceField(
                label=name[-1], choices=ranks, coerce=int, error_messages=missing
            )

    def clean(self) -> None:
        if len(set(self.cleaned_data.values())) < len(self.cleaned_data):
            raise forms.ValidationError(gettext("Please use each rank only once."))


class RankTrust(ExplanationBlock):
    ask: Literal["rank_trust"]
    models: tuple[ModelName, ...] = Field(min_length=1, max_length=2)
    """The model to explain. A second, weaker one only guides the choice of examples."""
    methods: tuple[MethodName, ...] = Field(min_length=2, max_length=8)
    """The explanation methods to rank."""
    design: Literal["within"] = "within"
    """A ranking shows every method."""

    label = "Rank explanations by trust"
    seconds_per_page = 30

    @property
    def rotations(self) -> int:
        return len(balanced_latin_square(len(self.methods)))

    def choose_items(self, pool: Pool, rng: random.Random) -> list[Item]:
        model, *rival = self.models
        order = pool.by_disagreement(model, *rival) if rival else rng.sample(pool.examples, len(pool.examples))
        right = pool.predictions[model].right
        (examples,) = pool.take(
            {f"that {model} gets right": ([example for example in order if right[example]], self.items + self.practice)}
        )
        return self.with_practice([Item([example]) for example in examples])

    def views(self, item: Item, method: str) -> list[View]:
        return [View(self.models[0], item.examples[0], method)]

    def questions(self, items: Sequence[Item], cell: Cell, rng: random.Random) -> list[Page]:
        square = balanced_latin_square(len(self.methods))
        pages = []
        for place, item in enumerate(items):
            methods = [self.methods[column] for column in square[(cell.lap + cell.share + place) % len(square)]]
            stimuli = tuple(self.views(item, method)[0].key for method in methods)
            pages.append(Page(PageKind.QUESTION, stimuli, item.name, facts={"methods": methods}))
        return pages

    def form(self, page: Page, data: Mapping[str, Any] | None) -> forms.Form:
        return RankingForm(page, data)

    def context(self, page: Page) -> dict[str, Any]:
        return {"letters": ascii_uppercase}

    def feedback(self, page: Page, value: Value) -> str:
        return gettext("That is how ranking works. There is no right order: we want your own judgement.")

    def measures(self, answers: Sequence[Answered]) -> Iterator[Measure]:
        for answer in answers:
            for name, method in zip(field_names(answer.page), answer.page.facts["methods"], strict=True):
                yield Measure(answer, method, answer.value[name], side=name[-1])

    def simulate(self, page: Page, skill: Mapping[str, float], rng: random.Random) -> dict[str, Any]:
        trust = {method: rng.gauss(2 * skill.get(method, 0), 1) for method in page.facts["methods"]}
        order = sorted(trust, key=lambda method: -trust[method])
        return {name: order.index(method) + 1 for name, method in zip(field_names(page), trust, strict=True)}
