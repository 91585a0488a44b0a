"""Shapley values (Lundberg and Lee, 2017).

They depend only on each subset's margin, which is its logit less its complement's. Where the subsets are too many to
run them all, a sample of margins is fitted by a smooth model with interactions, whose Shapley values are known. The
kernel method then adds those of what the model leaves over.
"""

import math
from collections.abc import Callable
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from explain.errors import ExplainError
from explain.methods._base import Numbers, as_array
from explain.methods._subsets import SubsetMethod, numbered_subsets
from explain.results import Attribution

if TYPE_CHECKING:
    from explain.probe import Masks, Probe

_EXACT_WITH_BACKGROUND = 4096
"""Rows of a table are cheap to run, so by default their values are exact up to this many subsets a background row."""
_MOST_FITTED = 1500
"""Fitting the smooth model takes time in proportion to the cube of the margins that it is fitted to."""
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(8)


class SHAP(SubsetMethod):
    """Each unit's mean contribution over all the orders in which the units can be added."""

    version = 1

    background: bool | Numbers = False
    """For a table, rows to average over in place of the reference. In a study, `true` takes them from the data."""

    def explain(self, probe: "Probe") -> Attribution:
        count = probe.units.count
        budget = self.budget(count)
        if self.background is False:
            if 2**count <= budget:
                return probe.result(exact(probe.logits_keeping(_every_subset(count), self.reference)))
            return probe.result(self._estimate(lambda kept: probe.logits_keeping(kept, self.reference), count, budget))

        x, owners, rows = probe.x, probe.units.owners, self._rows(probe)
        # A feature that a background row shares with the input changes nothing, so its subsets need not be run.
        differing = [np.unique(owners[row != x]) for row in rows]
        if sum(2 ** len(units) for units in differing) > len(rows) * (self.samples or _EXACT_WITH_BACKGROUND):

            def mean_logits(kept: "Masks") -> np.ndarray:
                return np.mean([probe.logits_at(np.where(kept[:, owners], x, row)) for row in rows], axis=0)

            return probe.result(self._estimate(mean_logits, count, budget))
        scores = np.zeros((len(probe.targets), count))
        for row, units in zip(rows, differing, strict=True):
            kept = np.zeros((2 ** len(units), count), bool)
            kept[:, units] = _every_subset(len(units))
            scores[:, units] += exact(probe.logits_at(np.where(kept[:, owners], x, row)))
        return probe.result(scores / len(rows))

    def _rows(self, probe: "Probe") -> np.ndarray:
        rows = as_array(self.background).astype(float)
        if probe.is_image or probe.is_text or rows.shape[1:] != probe.shape:
            raise ExplainError("`background` is for a table, and needs an array of rows in the form of the input.")
        return rows

    def _estimate(self, logits_of: Callable[["Masks"], np.ndarray], count: int, budget: int) -> np.ndarray:
        subsets, weights = _sample(count, budget // 2 - 1, np.random.default_rng(self.seed))
        subsets = np.vstack([np.ones(count, bool), subsets])
        with_them, without = np.split(logits_of(np.vstack([subsets, ~subsets])), 2)
        signs, margins = np.where(subsets, 1.0, -1.0), with_them - without
        kernel_method = _kernel_method(signs, weights)
        scores = []
        for margin in margins.T:
            values, fitted = _smooth_model(signs, margin, np.abs(kernel_method(margin)))
            scores.append(values + kernel_method(margin - fitted))
        return np.array(scores)


def _every_subset(count: int) -> "Masks":
    return numbered_subsets(np.arange(2**count), count)


def exact(logits: np.ndarray) -> np.ndarray:
    """(targets, units), from the logits (subsets, targets) of every subset in the order of their numbers."""
    count = len(logits).bit_length() - 1
    subsets = _every_subset(count)
    # The share of all orders in which exactly these k units come before a given other one.
    share = np.array([1 / (count * math.comb(count - 1, k)) for k in range(count)] + [0])
    sizes = subsets.sum(1, keepdims=True)
    return logits.T @ np.where(subsets, share[sizes - 1], -share[sizes])


def _sample(count: int, pairs: int, rng: np.random.Generator) -> tuple["Masks", np.ndarray]:
    """The smaller halves of pairs of complements, in random order, and their weights in the kernel method.

    Sizes are drawn more evenly than they are weighted, and a size with few subsets is taken whole.
    """
    sizes = np.arange(1, count // 2 + 1)
    once = np.where(2 * sizes == count, 0.5, 1)  # At half of the units, each pair would be met twice.
    mass, preference = once / (sizes * (count - sizes)), once / np.sqrt(sizes * (count - sizes))
    subsets, weights = [], []
    for place, size in enumerate(sizes.tolist()):
        available = math.comb(count - (2 * size == count), size)
        expected = min(available, pairs * preference[place] / preference[place:].sum())
        if drawn := min(int(expected + rng.random()), available):
            if available < 20 * drawn:
                members = rng.choice(list(combinations(range(count - (2 * size == count)), size)), drawn, replace=False)
            else:
                members = rng.random((drawn, count)).argpartition(size)[:, :size]
            masks = np.zeros((drawn, count), bool)
            np.put_along_axis(masks, members, True, axis=1)
            subsets.append(masks)
            weights += [mass[place] / expected] * drawn
            pairs -= drawn
    order = rng.permutation(len(weights))
    return np.vstack(subsets)[order], np.array(weights)[order]


def _kernel_method(signs: np.ndarray, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The weighted linear fit to margins whose slopes add up to the first margin, which is the whole input's."""
    count, shares = signs.shape[1], signs[1:].mean(1)
    centred = signs[1:] - shares[:, None]
    weighted = centred.T * weights
    solution = np.linalg.pinv(weighted @ centred, rcond=1e-10, hermitian=True) @ weighted
    return lambda margins: margins[0] / count + solution @ (margins[1:] - margins[0] * shares)


def _smooth_model(signs: np.ndarray, margins: np.ndarray, importance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Shapley values and the margins of a Gaussian process in which important units interact most.

    Its covariance is a large linear term, and the product over units of 1 + tanh(reach) * sign * sign, without the
    terms of even degree, which cancel in a margin. Each term of degree d gives 1/d of itself to each of its units, and
    the integral of that product from -1 to 1 does the same.
    """
    count, known = signs.shape[1], signs[:_MOST_FITTED]
    reach = importance + 0.3 * (importance.mean() or 1)
    reach *= 2 / reach.sum()
    linear = 100 / count
    covariance = np.sinh((signs * reach) @ known.T) / math.sinh(2) + linear * signs @ known.T
    coefficients = np.linalg.solve(covariance[: len(known)] + 1e-3 * np.eye(len(known)), margins[: len(known)])
    values, slopes = linear * coefficients @ known, np.tanh(reach) * known
    for node, weight in zip(_NODES, _NODE_WEIGHTS * np.cosh(reach).prod() / (2 * math.sinh(2)), strict=True):
        factors = 1 + node * slopes
        values += weight * (coefficients * factors.prod(1)) @ (slopes / factors)
    return values, covariance @ coefficients
