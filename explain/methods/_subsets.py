"""What SHAP and LIME share: both run the model on subsets of the units, with the rest set to the reference."""

from contextlib import AbstractContextManager
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field
from threadpoolctl import ThreadpoolController

from explain.errors import ExplainError
from explain.methods._base import Seeded, WithReference
from explain.options import Count

if TYPE_CHECKING:
    from explain.probe import Masks

MOST_UNITS = 2_000
"""The samples grow with the units, and the fit takes time in proportion to the cube of their number."""
_thread_pools = cache(ThreadpoolController)


class SubsetMethod(Seeded, WithReference):
    slow = True

    samples: Count | None = Field(None, ge=4, le=1 << 20)
    """How many subsets the model is run on. By default it is 1,000, and 4 more for each unit."""

    def budget(self, units: int) -> int:
        if units > MOST_UNITS:
            raise ExplainError(
                f"The method {self.name} takes at most {MOST_UNITS:,} words, blocks or features, not {units:,}. "
                "For an image, set `unit` to the side of larger blocks."
            )
        return self.samples or 1000 + 4 * units


def on_one_thread() -> AbstractContextManager[Any]:
    """For the fits. Numpy's threads would go on spinning after them, and take the cores from torch's."""
    return _thread_pools().limit(limits=1, user_api="blas")


def numbered_subsets(numbers: np.ndarray, units: int) -> "Masks":
    """Subset k holds the units at which k has a binary 1."""
    return (numbers[:, None] >> np.arange(units) & 1).astype(bool)
