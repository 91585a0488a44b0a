from typing import TYPE_CHECKING

import numpy as np
import skimage
from pydantic import Field

from explain.methods._subsets import SubsetMethod, numbered_subsets, on_one_thread
from explain.methods._surrogate import Surrogate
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

    width: Number = Field(0.5, ge=0.1)
    """Of the kernel: a subset's weight is exp(-share of the parts removed / width²)."""
    ridge: Number = Field(0.001, gt=0)
    """The penalty on the squares of the scores."""
    superpixels: Count = 64
    """About how many an image is cut into."""

    def explain(self, probe: "Probe") -> Attribution:
        parts = self._parts(probe)
        sizes = np.bincount(parts)
        subsets = _paired_subsets(len(sizes), self.budget(len(sizes)) // 2, np.random.default_rng(self.seed))
        logits = probe.logits_keeping(subsets[:, parts], self.reference)
        with on_one_thread():
            slopes = self._slopes(subsets, logits)
        # A superpixel's units share its score, so that any group's score is still the sum of its units'.
        matters = np.isin(parts, parts[probe.differing(self.reference)])
        return probe.result((slopes / sizes)[:, parts] * matters)

    def _slopes(self, subsets: "Masks", logits: np.ndarray) -> np.ndarray:
        """(targets, parts), from subsets whose second half holds the complements of the first."""
        pairs, count = len(subsets) // 2, subsets.shape[1]
        weights = np.exp(-(1 - subsets.mean(1)) / self.width**2)
        centred = subsets - np.average(subsets, axis=0, weights=weights)
        weighted = centred.T * weights
        ridge_fit = np.linalg.solve(weighted @ centred + self.ridge * np.eye(count), weighted)
        # With these weights it is as if each part were kept independently, and its sign had this mean.
        mean = np.tanh(0.5 / (count * self.width**2))
        spread = weights.sum() * (1 - mean**2) / 4
        signs, slopes = np.where(subsets[:pairs], 1.0, -1.0), []
        for values in logits.T:
            first, second, guess = values[:pairs], values[pairs:], ridge_fit @ values
            odd = Surrogate(signs, (first - second) / 2, guess, odd=True)
            even = Surrogate(signs, (first + second - 2 * values.mean()) / 2, guess, odd=False)
            known = 2 * (odd.slopes(mean) + even.slopes(mean)) * spread / (spread + self.ridge)
            slopes.append(known + guess - ridge_fit @ np.append(even.fitted + odd.fitted, even.fitted - odd.fitted))
        return np.array(slopes)

    def _parts(self, probe: "Probe") -> np.ndarray:
        """For each unit, the number of the part that is kept or removed as a whole."""
        if not probe.is_image or probe.units.count <= _MOST_BLOCKS:
            return np.arange(probe.units.count)
        image = probe.x[:, :: self.unit, :: self.unit]
        labels = skimage.segmentation.slic(image, self.superpixels, 0.3, convert2lab=False, channel_axis=0)
        return np.unique(labels.ravel(), return_inverse=True)[1]


def _paired_subsets(count: int, pairs: int, rng: np.random.Generator) -> "Masks":
    """Every subset is equally likely, and comes with its complement."""
    if count < 63:
        every = 1 << (count - 1)
        half = numbered_subsets(rng.choice(every, min(pairs, every), replace=False), count)
    else:
        half = rng.random((pairs, count)) < 0.5
    return np.vstack([half, ~half])
