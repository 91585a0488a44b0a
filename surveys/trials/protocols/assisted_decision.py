"""Do people decide better with a model's help? The task of OpenHEXAI, by Ma et al. (2024)."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, Literal

from pydantic import Field

from surveys.schema import MethodName
from surveys.trials.base import Answered, Measure, Page
from surveys.trials.protocols.balanced import ClassChoiceBlock
from surveys.trials.protocols.explained import NO_MODEL


class AssistedDecision(ClassChoiceBlock):
    """Participants label examples on their own, with the model's prediction, or with its explanation as well."""

    ask: Literal["assisted_decision"]
    methods: tuple[MethodName, ...] = Field(min_length=1, max_length=20)
    """The conditions to compare: `no_model` (no help), `none` (the prediction alone) and explanation methods."""
    design: Literal["within", "between"] = "between"
    """Whether each participant is in one condition (between subjects) or in all (within subjects)."""
    wrong_share: float = Field(0.25, ge=0.05, le=0.95)
    """The share of items that the model gets wrong. It is rounded to a simple fraction, so 0.33 is a third."""

    label = "Decide with a model's help"
    seconds_per_page = 10
    allows_no_model = True

    @property
    def wrong(self) -> Fraction:
        return Fraction(self.wrong_share).limit_denominator(20)

    def context(self, page: Page) -> dict[str, Any]:
        conditions = self.methods_on(page)
        return {"helped": conditions != [NO_MODEL], "alone": NO_MODEL in conditions}

    def measures(self, answers: Sequence[Answered]) -> Iterator[Measure]:
        for answer in answers:
            facts, method = answer.page.facts, answer.page.method
            follows = answer.value["choice"] == facts["prediction"]
            yield Measure(answer, method, int(answer.value["choice"] == facts["truth"]))
            if facts["right"]:
                yield Measure(answer, method, int(not follows), "under_reliance")
            else:
                yield Measure(answer, method, int(follows), "over_reliance")
            if answer.seconds is not None:
                yield Measure(answer, method, answer.seconds, "seconds")
