from typing import TYPE_CHECKING

from pydantic import Field

from explain.methods._base import Method
from explain.options import Number
from explain.results import Attribution

if TYPE_CHECKING:
    from explain.probe import Probe


class LayerwiseRelevance(Method):
    """Layer-wise relevance propagation by the proportional rule, for convolutional and dense networks."""

    version = 1
    per_pixel = True

    stabiliser: Number = Field(1e-9, gt=0)
    """What is added to each denominator."""

    def explain(self, probe: "Probe") -> Attribution:
        return probe.result(probe.relevance(self.stabiliser))
