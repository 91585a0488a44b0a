"""Shapley values (Lundberg and Lee, 2017).

They depend only on each subset's margin, which is its logit less its complement's. Where the subsets are too many to
run them all, a sample of margins goes to a surrogate and to the kernel method.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from explain.errors import ExplainError
from explain.methods._base import Numbers, as_array
from explain.methods._subsets import SubsetMethod, numbered_subsets, on_one_thread
from explain.methods._surrogate import Surrogate
from explain.results import Attribution

if TYPE_CHECKING:
    from explain.probe import Masks, Probe

_EXACT_FOR_TABLES = 1 << 14
"""A table's rows are cheap to run, so by default its values are exact up to this many subsets."""
_MEANS, _MEAN_WEIGHTS = (each[4:] for each in np.polynomial.legendre.leggauss(8))
"""A Shapley value is the integral of a slope as the mean sign goes from 0 to 1 (Owen, 1972). These are its nodes."""


class SHAP(SubsetMethod):
    """Each unit's mean contribution over all the orders in which the units can be added."""

    version = 2

    background: bool | Numbers = False
    """For a table, rows to average over in place of the reference. In a study, `true` takes them from the data."""

    def own_unit(self, block: int) -> int:
        """A photograph's blocks interact so much that the samples suffice for only 8 x 8 of them."""
        return 2 * block if block > 1 else 1

    def explain(self, probe: "Probe") -> Attribution:
        budget = self.budget(probe.units.count)
        most_exact = self.samples or (budget if probe.is_image or probe.is_text else _EXACT_FOR_TABLES)

        def values(logits_of: Callable[["Masks"], np.ndarray], units: np.ndarray, exactly: bool) -> np.ndarray:
            """Units that equal their reference change nothing, so only subsets of the other `units` are run."""

            def among_units(subsets: "Masks") -> np.ndarray:
                kept = np.ones((len(subsets), probe.units.count), bool)
                kept[:, units] = subsets
                return logits_of(kept)

            found = _exact(among_units, len(units)) if exactly else self._estimate(among_units, len(units), budget)
            scores = np.zeros((len(found), probe.units.count))
            scores[:, units] = found
            return scores

        if self.background is False:
            units = probe.differing(self.reference)
            logits_of = partial(probe.logits_keeping, reference=self.reference)
            return probe.result(values(logits_of, units, 2 ** len(units) <= most_exact))

        x, owners, rows = probe.x, probe.units.owners, self._rows(probe)
        differing = [np.unique(owners[row != x]) for row in rows]

        def over(some: np.ndarray) -> Callable[["Masks"], np.ndarray]:
            return lambda kept: np.mean([probe.logits_at(np.where(kept[:, owners], x, row)) for row in some], axis=0)

        if sum(2 ** len(units) for units in differing) > len(rows) * most_exact:
            return probe.result(values(over(rows), np.unique(np.concatenate(differing)), False))
        by_row = [values(over(row[None]), units, True) for row, units in zip(rows, differing, strict=True)]
        return probe.result(np.mean(by_row, axis=0))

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
        with on_one_thread():
            kernel_method, scores = _kernel_method(signs, weights), []
            for margin in margins.T:
                surrogate = Surrogate(signs, margin, kernel_method(margin), odd=True)
                known = _MEAN_WEIGHTS @ [surrogate.slopes(mean) for mean in _MEANS]
                scores.append(known + kernel_method(margin - surrogate.fitted))
        return np.array(scores)


def _exact(logits_of: Callable[["Masks"], np.ndarray], count: int) -> np.ndarray:
    subsets = numbered_subsets(np.arange(2**count), count)
    # The share of all orders in which exactly these k units come before a given other one.
    share = np.array([1 / (count * math.comb(count - 1, k)) for k in range(count)] + [0])
    sizes = subsets.sum(1, keepdims=True)
    return logits_of(subsets).T @ np.where(subsets, share[sizes - 1], -share[sizes])


def _sample(count: int, pairs: int, rng: np.random.Generator) -> tuple["Masks", np.ndarray]:
    """The smaller halves of pairs of complements, in random order, and their weights in the kernel method.

    Every size gets as many samples, except that a size with few subsets is taken whole.
    """
    sizes = np.arange(1, count // 2 + 1)
    once = np.where(2 * sizes == count, 0.5, 1)  # At half of the units, each pair would be met twice.
    mass = once / (sizes * (count - sizes))
    subsets, weights = [], []
    for place, size in enumerate(sizes.tolist()):
        available = math.comb(count - (2 * size == count), size)
        expected = min(available, pairs * once[place] / once[place:].sum())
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
