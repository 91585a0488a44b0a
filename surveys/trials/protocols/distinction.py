"""Which of four explained classes is the true one? The distinction task of HIVE, by Kim et al. (2022)."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from surveys.design import Cell, balanced_draws
from surveys.items.item import Item, View
from surveys.trials.base import Answered, Measure, Page
from surveys.trials.protocols.balanced import ClassChoiceBlock


class Distinction(ClassChoiceBlock):
    """Participants see an explanation for each of four classes and pick the true one. The model is wrong on half."""

    ask: Literal["distinction"]
    candidates: int = Field(4, ge=2, le=4)
    """How many classes to explain: the true one and those that the model finds most likely. Two-class data needs 2."""

    label = "Find the true class among explained candidates"
    seconds_per_page = 20

    @property
    def rotations(self) -> int:
        return math.lcm(super().rotations, self.candidates)

    def views(self, item: Item, method: str) -> list[View]:
        """One for each candidate; with no explanation they are all the same one."""
        return list(dict.fromkeys(self.view(item, method, output) for output in item.facts["outputs"]))

    def questions(self, items: Sequence[Item], cell: Cell, rng: random.Random) -> list[Page]:
        pages = []
        for method, run in self.deal(items, cell):
            offset = cell.lap + cell.share + self.methods.index(method)
            for item, place in zip(run, balanced_draws(range(self.candidates), len(run), offset, rng), strict=True):
                pages.append(self.question(self._shuffled(item, place, rng), method))
        return pages

    def _shuffled(self, item: Item, place_of_truth: int, rng: random.Random) -> Item:
        truth, prediction = (self.letters.index(item.facts[key]) for key in ("truth", "prediction"))
        order = [place for place in rng.sample(range(self.candidates), self.candidates) if place != truth]
        order.insert(place_of_truth, truth)
        moved = {key: [item.facts[key][place] for place in order] for key in ("outputs", "options")}
        letters = {"truth": self.letters[place_of_truth], "prediction": self.letters[order.index(prediction)]}
        return replace(item, facts=item.facts | moved | letters)

    def legend(self, page: Page, legend: dict[str, str]) -> dict[str, str] | None:
        """Each figure is for or against its own class, even where the model has only two."""
        return super().legend(page, {"modality": legend["modality"]})

    def context(self, page: Page) -> dict[str, Any]:
        return {"options": self.options(page) if page.stimuli else {}, "candidates": self.candidates}

    def measures(self, answers: Sequence[Answered]) -> Iterator[Measure]:
        for answer in answers:
            truth = answer.page.facts["truth"]
            yield from self.accuracy(answer, answer.value["choice"] == truth, side=truth)
