from typing import TYPE_CHECKING

import numpy as np

from explain.methods._base import Method
from explain.results import Attribution

if TYPE_CHECKING:
    from explain.probe import Probe


class GradCAM(Method):
    """The last feature map's channels, each weighted by its mean gradient, then rectified (Selvaraju et al., 2017)."""

    version = 1
    modalities = ("image",)
    per_pixel = True

    def explain(self, probe: "Probe") -> Attribution:
        channels, gradients = probe.feature_map()
        return probe.result(probe.enlarged(np.tensordot(gradients.mean((2, 3)), channels, 1).clip(min=0)))
