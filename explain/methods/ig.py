from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from explain.methods._base import WithReference
from explain.options import Count
from explain.results import Attribution

if TYPE_CHECKING:
    from explain.probe import Probe

_quadrature = cache(np.polynomial.legendre.leggauss)


class IntegratedGradients(WithReference):
    """Sundararajan, Taly and Yan (2017), by Gauss-Legendre quadrature."""

    version = 1
    per_pixel = True

    steps: Count = Field(50, le=5000)
    """The points on the path from the reference to the input."""

    def explain(self, probe: "Probe") -> Attribution:
        nodes, weights = _quadrature(self.steps)
        scores, rise = probe.path_gradients(self.reference, (nodes + 1) / 2, weights / 2)
        return probe.result(scores, completeness_error=scores.sum(1) - rise)
