"""The part of a study file that plans the analysis."""

from typing import Literal, Self

from pydantic import model_validator

from surveys.schema import MethodName, SpecModel


class AnalysisSpec(SpecModel):
    """Declared before any answer comes in."""

    reference: MethodName = ""
    """The method to compare each other one with. Without it, all pairs are compared."""
    alternative: Literal["two-sided", "greater", "less"] = "two-sided"
    """`greater` predicts that the reference does better than the others, and tests one-sidedly."""

    @model_validator(mode="after")
    def _direction_has_a_reference(self) -> Self:
        if self.alternative != "two-sided" and not self.reference:
            raise ValueError("a one-sided test needs a reference method")
        return self
