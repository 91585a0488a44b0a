from typing import TYPE_CHECKING

from pydantic import Field

from explain.methods._base import Seeded
from explain.options import Count, Number
from explain.results import Attribution

if TYPE_CHECKING:
    from explain.probe import Probe


class SmoothGrad(Seeded):
    """The mean saliency of noisy copies of the input (Smilkov et al., 2017)."""

    version = 1
    per_pixel = True

    samples: Count = Field(50, le=100_000)
    """How many noisy copies are made."""
    noise: Number = Field(0.15, ge=0)
    """The noise's standard deviation, as a share of the range of the input's values."""

    def explain(self, probe: "Probe") -> Attribution:
        scores = probe.noisy_gradients("sum" if probe.is_image else "norm", self.samples, self.noise, self.seed)
        return probe.result(scores, signed=probe.is_image)
