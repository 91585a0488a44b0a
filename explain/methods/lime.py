from typing import TYPE_CHECKING

import numpy as np
import skimage
from pydantic import Field

from explain.methods._subsets import SubsetMethod, numbered_subsets
from explain.options import Count, Number
from explain.results import Attribution

if TYPE_CHECKING:
    from explain.probe import Masks, Probe

_MOST_BLOCKS = 256
"""An image with more units than this is cut into superpixels."""


class LIME(SubsetMethod):
    """A weighted ridge fit to random subsets of words, features or superpixels (Ribeiro, Singh and Guestrin, 2016)."""

    version = 1
    per_pixel = True

    width: Number = Field(0.25, ge=0.05)
    """Of the kernel that weights a subset by its cosine distance from the whole input."""
    ridge: Number = Field(0.01, gt=0)
    """The penalty on the squares of the scores."""
    superpixels: Count = 64
    """About how many an image is cut into."""

    def explain(self, probe: "Probe") -> Attribution:
        parts = self._parts(probe)
        sizes = np.bincount(parts)
        subsets = _paired_subsets(len(sizes), self.budget(len(sizes)) // 2, np.random.default_rng(self.seed))
        logits = probe.logits_keeping(subsets[:, parts], self.reference)
        weights = np.exp(-((1 - np.sqrt(subsets.mean(1))) ** 2) / (2 * self.width**2))
        centred = subsets - np.average(subsets, axis=0, weights=weights)
        weighted = centred.T * weights
        slopes = np.linalg.solve(weighted @ centred + self.ridge * np.eye(len(sizes)), weighted @ logits)
        # A superpixel's units share its score, so that any group's score is still the sum of its units'.
        return probe.result((slopes.T / sizes)[:, parts])

    def _parts(self, probe: "Probe") -> np.ndarray:
        """For each unit, the number of the part that is kept or removed as a whole."""
        if not probe.is_image or probe.units.count <= _MOST_BLOCKS:
            return np.arange(probe.units.count)
        image = probe.x[:, :: self.unit, :: self.unit]
        labels = skimage.segmentation.slic(image, self.superpixels, 0.3, convert2lab=False, channel_axis=0)
        return np.unique(labels.ravel(), return_inverse=True)[1]


def _paired_subsets(count: int, pairs: int, rng: np.random.Generator) -> "Masks":
    """Every subset is equally likely. Adding its complement cancels most of the error that interactions cause."""
    if count < 63:
        every = 1 << (count - 1)
        half = numbered_subsets(rng.choice(every, min(pairs, every), replace=False), count)
    else:
        half = rng.random((pairs, count)) < 0.5
    return np.vstack([half, ~half])
