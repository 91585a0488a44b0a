from typing import TYPE_CHECKING

from explain.methods._base import Method
from explain.results import Attribution

if TYPE_CHECKING:
    from explain.probe import Probe


class Saliency(Method):
    """The gradient of a logit. On an image it is summed over each unit, and elsewhere a unit has its norm.

    The sign of a sum over a word's embedding, or over a feature's one-hot columns, says nothing about the class.
    """

    version = 2
    per_pixel = True

    def explain(self, probe: "Probe") -> Attribution:
        return probe.result(probe.gradients("sum" if probe.is_image else "norm"), signed=probe.is_image)
