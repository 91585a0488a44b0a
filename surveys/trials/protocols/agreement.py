"""Is this prediction right? The agreement task of HIVE, by Kim et al. (2022)."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from django import forms
from django.utils.translation import gettext, gettext_lazy

from surveys.trials.base import Answered, Measure, Page, Value
from surveys.trials.protocols.balanced import BalancedBlock

RIGHT, WRONG = (3, 4), (1, 2)


class RatingForm(forms.Form):
    rating = forms.ChoiceField(
        choices=[
            ("4", gettext_lazy("Confident it is right")),
            ("3", gettext_lazy("Probably right")),
            ("2", gettext_lazy("Probably wrong")),
            ("1", gettext_lazy("Confident it is wrong")),
        ],
        error_messages={"required": gettext_lazy("Please choose one of the four answers.")},
    )


def judged_correctly(page: Page, value: Value) -> bool:
    return int(value["rating"]) in (RIGHT if page.facts["right"] else WRONG)


class Agreement(BalancedBlock):
    """Participants see a prediction with its explanation and say whether it is right. Half are wrong."""

    ask: Literal["agreement"]

    label = "Judge whether a prediction is right"
    chance = 0.5
    seconds_per_page = 12

    def form(self, page: Page, data: Mapping[str, Any] | None) -> forms.Form:
        return RatingForm(data)

    def feedback(self, page: Page, value: Value) -> str:
        if page.facts["right"]:
            return gettext("The model was right: the true class is “%(true_class)s”.") % page.facts
        return gettext("The model was wrong: the true class is “%(true_class)s”.") % page.facts

    def measures(self, answers: Sequence[Answered]) -> Iterator[Measure]:
        for answer in answers:
            yield from self.accuracy(answer, judged_correctly(answer.page, answer.value))
            yield Measure(answer, answer.page.method, int(answer.value["rating"]), "rating")

    def simulate(self, page: Page, skill: Mapping[str, float], rng: random.Random) -> dict[str, Any]:
        knows = rng.random() < skill.get(page.method, 0)
        return {"rating": rng.choice((RIGHT if page.facts["right"] else WRONG) if knows else RIGHT + WRONG)}
