"""Do explanations help people foresee a model's predictions? The forward simulation of Hase and Bansal (2020)."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from django.utils.translation import gettext
from pydantic import Field

from surveys.items.item import Item, View
from surveys.schema import CONTROL_METHOD
from surveys.trials.base import Answered, Measure, Page, PageKind, Value
from surveys.trials.protocols.balanced import ClassChoiceBlock

PRACTICE, FIRST_LESSON = 1, 2
"""Places in `batches`."""
EXAMPLES_PER_PAGE = 4


class Simulate(ClassChoiceBlock):
    """Participants study examples and guess the model's predictions on new ones, before and after explanations."""

    ask: Literal["simulate"]
    items: int = Field(24, ge=1, le=1000)
    """How many examples to test on. Each is asked twice, and never with an explanation."""
    design: Literal["within", "between"] = "between"
    """Within subjects there is a round for each method, and what was learnt in one carries over to the next."""
    examples: int = Field(16, ge=2, le=100, multiple_of=2)
    """How many examples participants study in a round. The model gets half of them wrong."""

    label = "Predict the model, before and after explanations"
    seconds_per_page = 8

    @property
    def chance(self) -> float:  # type: ignore[override]
        return 0

    @property
    def batches(self) -> list[int]:
        return [*super().batches, *[self.examples] * self.methods_each]

    def views(self, item: Item, method: str) -> list[View]:
        """Only examples for study are ever explained."""
        explained = super().views(item, method) if item.facts["batch"] >= FIRST_LESSON else []
        return list(dict.fromkeys([self.view(item, CONTROL_METHOD), *explained]))

    def question(self, item: Item, method: str) -> Page:
        if item.facts["batch"] >= FIRST_LESSON:
            return self._lesson([item], method)
        return super().question(item, method)

    def pages(self, items: Sequence[Item], seed: int, slot: int, rng: random.Random) -> list[Page]:
        cell, pages = self.cell(seed, slot), []
        for number, (method, tests) in enumerate(self.deal(self.scored_items(items, cell), cell)):
            lesson = [item for item in items if item.facts["batch"] == FIRST_LESSON + number]
            for phase, shown in ("before", CONTROL_METHOD), ("after", method):
                facts = {"round": number + 1, "phase": phase}
                order = rng.sample(lesson, len(lesson))
                pages.append(Page(PageKind.INSTRUCTIONS, facts=facts | {"step": "study", "methods": [shown]}))
                for start in range(0, len(order), EXAMPLES_PER_PAGE):
                    pages.append(self._lesson(order[start : start + EXAMPLES_PER_PAGE], shown))
                pages.append(Page(PageKind.INSTRUCTIONS, facts=facts | {"step": "test", "methods": [CONTROL_METHOD]}))
                if (number, phase) == (0, "before"):
                    pages += self.practice_pages([i for i in items if i.facts["batch"] == PRACTICE], cell, rng)
                for item in rng.sample(tests, len(tests)):
                    pages.append(replace(self.question(item, method), facts=item.facts | facts))
        return pages

    def _lesson(self, items: Sequence[Item], method: str) -> Page:
        keys = tuple(self.views(item, method)[-1].key for item in items)
        return Page(PageKind.EXAMPLE, keys, "", method, {"true_classes": [item.facts["true_class"] for item in items]})

    def legend(self, page: Page, legend: dict[str, str]) -> dict[str, str] | None:
        return super().legend(page, legend) if page.kind in (PageKind.INSTRUCTIONS, PageKind.EXAMPLE) else None

    def context(self, page: Page) -> dict[str, Any]:
        if page.kind != PageKind.INSTRUCTIONS:
            return {"true_classes": page.facts.get("true_classes")}
        stage = {key: page.facts[key] for key in ("round", "phase", "step")}
        # The researcher's own heading and instructions open the block, and are not repeated at each step.
        later = {} if list(stage.values()) == [1, "before", "study"] else {"heading": "", "instructions": ""}
        return stage | later | {"rounds": self.methods_each}

    def feedback(self, page: Page, value: Value) -> str:
        predicted = {"name": self.options(page)[page.facts["prediction"]]}
        if value["choice"] == page.facts["prediction"]:
            return gettext("That is right: the model predicts “%(name)s”.") % predicted
        return gettext("Not this time: the model predicts “%(name)s”.") % predicted

    def measures(self, answers: Sequence[Answered]) -> Iterator[Measure]:
        before = {}
        for answer in answers:
            page = answer.page
            correct = int(answer.value["choice"] == page.facts["prediction"])
            yield Measure(answer, page.method, correct, page.facts["phase"])
            if page.facts["phase"] == "before":
                before[page.item] = correct
            else:
                yield Measure(answer, page.method, correct - before[page.item])

    def simulate(self, page: Page, skill: Mapping[str, float], rng: random.Random) -> dict[str, Any]:
        knows = page.facts.get("phase") == "after" and rng.random() < skill.get(page.method, 0)
        return {"choice": page.facts["prediction"] if knows else rng.choice(self.letters)}
