from typing import TYPE_CHECKING

from explain.methods._base import Method
from explain.results import Attribution

if TYPE_CHECKING:
    from explain.probe import Probe


class Saliency(Method):
    """The gradient of a logit, summed over each unit's pixels or embedding."""

    version = 1
    per_pixel = True

    def explain(self, probe: "Probe") -> Attribution:
        return probe.result(probe.gradients())
