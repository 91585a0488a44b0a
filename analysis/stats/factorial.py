"""Cell means of a factorial design, and tests of any contrast among them over participants and over items.

A cell's mean is the mean of its participants' means. Its variance is estimated from how far each participant, or each
item, pulls it. That one rule covers factors between and within subjects, unequal variances and missing cells. It
gives Welch's test for two arms, the paired t-test for two levels within, and Hotelling's test for more.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import fdtrc

from analysis.columns import Labels, combined
from analysis.stats.estimates import Estimate, FTest, denoised

Variances = list[tuple[np.ndarray, float]]
"""Independent parts of a contrast's covariance, each with its degrees of freedom."""


@dataclass(frozen=True)
class Observations:
    """One entry an answer. Participants and items are codes from 0, and every level of a factor is in use."""

    participant: np.ndarray
    item: np.ndarray
    value: np.ndarray
    factors: Mapping[str, Labels]

    def take(self, kept: np.ndarray) -> "Observations":
        rows = np.flatnonzero(kept)
        factors = {name: labels.take(rows) for name, labels in self.factors.items()}
        return Observations(combined([self.participant[rows]]), combined([self.item[rows]]), self.value[rows], factors)

    def at(self, levels: Mapping[str, Sequence[str]]) -> "Observations | None":
        """The answers at these levels of these factors, if there are any."""
        kept = np.ones(len(self.value), bool)
        for name, wanted in levels.items():
            kept &= np.isin(self.factors[name].names, wanted)[self.factors[name].codes]
        return self if kept.all() else self.take(kept) if kept.any() else None

    @cached_property
    def cell(self) -> np.ndarray:
        return combined([np.zeros(len(self.value), np.intp), *(labels.codes for labels in self.factors.values())])

    @cached_property
    def cell_levels(self) -> dict[str, Labels]:
        """The factors with one entry a cell."""
        first = np.unique(self.cell, return_index=True)[1]
        return {name: Labels(labels.codes[first], labels.names) for name, labels in self.factors.items()}

    def within(self, unit: np.ndarray) -> list[str]:
        """The factors of which some participant, or some item, has more than one level."""
        return [name for name, labels in self.factors.items() if combined([unit, labels.codes]).max() > unit.max()]

    @cached_property
    def _counts(self) -> np.ndarray:
        return self._sums(self.participant, np.ones(len(self.value)))

    @cached_property
    def participant_means(self) -> np.ndarray:
        """Participants × cells, with NaN where someone has no answer."""
        return self._sums(self.participant, self.value) / np.where(self._counts, self._counts, np.nan)

    @cached_property
    def means(self) -> np.ndarray:
        return np.nanmean(self.participant_means, axis=0)

    def over_participants(self, weights: np.ndarray) -> Variances | None:
        """`weights` is contrasts × cells. None if a cell has fewer than two participants."""
        return self._variances(self._participant_influence, weights)

    def over_items(self, weights: np.ndarray) -> Variances | None:
        return self._variances(self._item_influence, weights)

    @cached_property
    def _participant_influence(self) -> "_Influence":
        return self._influence(self.participant)

    @cached_property
    def _item_influence(self) -> "_Influence":
        return self._influence(self.item)

    def _sums(self, unit: np.ndarray, values: np.ndarray) -> np.ndarray:
        shape = (unit.max() + 1, self.cell.max() + 1)
        return np.bincount(unit * shape[1] + self.cell, values, shape[0] * shape[1]).reshape(shape)

    def _influence(self, unit: np.ndarray) -> "_Influence":
        share = 1 / (self._counts[self.participant, self.cell] * np.count_nonzero(self._counts, axis=0)[self.cell])
        pull = self._sums(unit, share * (self.value - self.means[self.cell]))
        # With unequal weights, a cell rests on fewer units than it has.
        effective = 1 / np.sum(self._sums(unit, share) ** 2, axis=0)
        within = self.within(unit)
        between = [labels.codes for name, labels in self.cell_levels.items() if name not in within]
        return _Influence(pull, effective, combined([np.zeros(len(effective), np.intp), *between]))

    def _variances(self, influence: "_Influence", weights: np.ndarray) -> Variances | None:
        if influence.effective.min() < 1.5:
            return None
        unbiased = influence.pull * np.sqrt(influence.effective / (influence.effective - 1))
        parts = []
        for arm in range(influence.arm.max() + 1):
            cells = influence.arm == arm
            pulls = denoised(unbiased[:, cells] @ weights[:, cells].T, np.abs(self.value).max())
            parts.append((pulls.T @ pulls, float(influence.effective[cells].min() - 1)))
        return parts


@dataclass(frozen=True)
class _Influence:
    pull: np.ndarray
    """Units × cells."""
    effective: np.ndarray
    """How many units of equal weight each cell is worth."""
    arm: np.ndarray
    """Cells of one arm share their units, and are independent of the other arms."""


def terms_of(factors: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """The main effects, then the interactions."""
    for size in range(1, len(factors) + 1):
        yield from combinations(factors, size)


def crossed_part(observations: Observations, term: Sequence[str]) -> Observations | None:
    """The cells on which the term can be judged: where the other factors' levels meet every level of the term."""
    levels = observations.cell_levels
    others = combined(
        [np.zeros(observations.cell.max() + 1, np.intp), *(levels[n].codes for n in levels if n not in term)]
    )
    complete = np.bincount(others)[others] == np.prod([len(levels[name].names) for name in term])
    if not complete.any() or any(len(levels[name].names) < 2 for name in term):
        return None
    return observations if complete.all() else observations.take(complete[observations.cell])


def term_weights(observations: Observations, term: Sequence[str]) -> np.ndarray:
    """Contrasts × cells: each later level minus the first, averaged with equal weights over the other factors."""
    weights = np.ones((1, observations.cell.max() + 1))
    averaged = weights.size
    for name in term:
        labels = observations.cell_levels[name]
        steps = (np.eye(len(labels.names))[1:] - np.eye(len(labels.names))[0])[:, labels.codes]
        weights = (weights[:, None] * steps).reshape(-1, weights.shape[1])
        averaged //= len(labels.names)
    return weights / averaged


def f_test(name: str, differences: np.ndarray, parts: Variances) -> FTest | None:
    """The approximate Hotelling test (Zhang 2012). None if the variances cannot support it."""
    size, total = len(differences), sum(part for part, _ in parts)
    if np.linalg.matrix_rank(total) < size:
        return None
    shares = [(np.linalg.solve(total, part), df) for part, df in parts]
    nu = size * (size + 1) / sum((np.trace(share @ share) + np.trace(share) ** 2) / df for share, df in shares)
    if (df_error := float(nu - size + 1)) < 0.5:
        return None
    f = float(differences @ np.linalg.solve(total, differences) * df_error / (size * nu))
    return FTest(name, f, size, df_error, float(fdtrc(size, df_error, f)))


def estimate_of(difference: float, parts: Variances) -> Estimate:
    """The same test for one contrast, as a t statistic."""
    first, *others = [(part.item(), df) for part, df in parts]
    estimate = Estimate(difference, *first)
    for variance, df in others:
        estimate = estimate.widened(variance, df)
    return estimate
