from typing import TYPE_CHECKING

from explain.methods._base import Method
from explain.results import Attribution

if TYPE_CHECKING:
    from explain.probe import Probe


class GradientTimesInput(Method):
    """The gradient of a logit times the input, or times the embeddings (Shrikumar et al., 2016)."""

    version = 1
    per_pixel = True

    def explain(self, probe: "Probe") -> Attribution:
        return probe.result(probe.gradients("times input"))
