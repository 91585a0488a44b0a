"""Which answers enter a comparison of two methods, and the estimates that follow from them.

The choice depends only on who answered what, never on the answers. So it cannot bias a test, and one `Pairing` serves
every simulated study of a design: `values` is (answers,) for one study or (answers, studies) for many.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from analysis.columns import Labels, combined
from analysis.stats.estimates import Estimate, denoised, one_sample, welch
from analysis.stats.factorial import Observations
from analysis.stats.permutation import Tails, relabel, sign_flip

# matched: the same participants and items; rotated: the same participants on other items; between: other participants.
Design = Literal["matched", "rotated", "between"]
FEW_PARTICIPANTS = 10
FEW_ITEMS = 4


class Arm:
    """One method's answers, weighted so that every participant counts the same."""

    def __init__(self, rows: np.ndarray, participant: np.ndarray, item: np.ndarray) -> None:
        self.rows = rows
        self.item = item[rows]
        _, self.participant, self.counts = np.unique(participant[rows], return_inverse=True, return_counts=True)
        self.size = len(self.counts)
        self._n_answers, self._n_items = len(item), item.max() + 1
        self._weights = 1 / (self.counts[self.participant] * self.size)
        self.item_weights = np.bincount(self.item, self._weights, self._n_items)

    @cached_property
    def _participant_sums(self) -> csr_array:
        return csr_array((np.ones(len(self.rows)), (self.participant, self.rows)), (self.size, self._n_answers))

    @cached_property
    def _item_sums(self) -> csr_array:
        return csr_array((self._weights, (self.item, self.rows)), (self._n_items, self._n_answers))

    def participant_means(self, values: np.ndarray) -> np.ndarray:
        return (self._participant_sums @ values).T / self.counts

    def item_influence(self, values: np.ndarray) -> np.ndarray:
        """How far each item pulls the method's mean."""
        parts = (self._item_sums @ values).T
        return parts - parts.sum(axis=-1, keepdims=True) * self.item_weights


@dataclass(frozen=True)
class Sample:
    """Participants' means under two methods; unless `between`, the same participants in the same order."""

    a: np.ndarray
    b: np.ndarray
    between: bool

    @cached_property
    def scale(self) -> np.ndarray:
        return np.maximum(np.abs(self.a).max(axis=-1, keepdims=True), np.abs(self.b).max(axis=-1, keepdims=True))

    @cached_property
    def differences(self) -> np.ndarray:
        return denoised(self.a - self.b, self.scale)

    def estimate(self) -> Estimate:
        return welch(self.a, self.b) if self.between else one_sample(self.differences)

    def permutation(self) -> Tails:
        return relabel(self.a, self.b) if self.between else sign_flip(self.differences)


@dataclass(frozen=True)
class Pairing:
    design: Design
    a: Arm
    b: Arm
    n_left_out: int

    @property
    def n_participants(self) -> int:
        return self.a.size + self.b.size if self.design == "between" else self.a.size

    @property
    def testable(self) -> bool:
        return min(self.a.size, self.b.size) >= 2

    @property
    def trusts_t(self) -> bool:
        """Otherwise the permutation test gives the verdict. Welch's t errs too often with skewed, unequal arms."""
        smaller, larger = sorted((self.a.size, self.b.size))
        return self.n_participants >= FEW_PARTICIPANTS and larger < 2 * smaller

    @cached_property
    def shared_items(self) -> np.ndarray:
        return (self.a.item_weights > 0) & (self.b.item_weights > 0)

    @cached_property
    def why_not_new_items(self) -> str | None:
        shared = self.shared_items
        if shared.sum() < 2:
            return "fewer than two items were seen under both methods"
        if shared[np.concatenate([self.a.item, self.b.item])].mean() < 0.5:
            return "most answers are about items that were seen under only one of the two methods"
        return None

    def sample(self, values: np.ndarray) -> Sample:
        return Sample(self.a.participant_means(values), self.b.participant_means(values), self.design == "between")

    def observations(self, participant: np.ndarray, values: np.ndarray) -> tuple[Observations, np.ndarray]:
        """One study's answers for a mixed model, and the weights on its cells that give a minus b.

        Matched answers enter as their differences, which cancels whatever a participant made of an item.
        """
        a, b = self.a, self.b
        if self.design == "matched":
            return Observations(a.participant, combined([a.item]), values[a.rows] - values[b.rows], {}), np.ones((1, 1))
        rows = np.concatenate([a.rows, b.rows])
        method = Labels(np.repeat([0, 1], [len(a.rows), len(b.rows)]), ("a", "b"))
        item = combined([np.concatenate([a.item, b.item])])
        return Observations(combined([participant[rows]]), item, values[rows], {"method": method}), np.array(
            [[1, -1.0]]
        )

    def over_items(self, values: np.ndarray, sample: Sample, estimate: Estimate) -> tuple[Estimate, Estimate]:
        """The estimate over items alone, and Clark's min F', which adds its variance to that over participants.

        With equal weights this variance is var(items' differences) / I. Written through each item's influence it also
        holds when some items have more answers than others.
        """
        influence = denoised(self.a.item_influence(values) - self.b.item_influence(values), sample.scale)
        factor, df = self._item_correction
        variance = factor * np.sum(influence**2, axis=-1)
        return Estimate(estimate.mean, variance, df), estimate.widened(variance, df)

    @property
    def trusts_min_f(self) -> bool:
        """Otherwise the test over items alone must agree: two or three items too often look alike by chance."""
        return round(self._item_correction[1]) + 1 >= FEW_ITEMS

    @cached_property
    def _item_correction(self) -> tuple[float, float]:
        """What unbiases the sum of squared influences, and its Satterthwaite df: I/(I-1) and I-1 for equal weights.

        For like items with weights w, the influences have the covariance w_i w_j (δ_ij + shift_i + shift_j).
        """
        weights = (self.a.item_weights + self.b.item_weights) / 2
        squares = weights**2
        shift = squares.sum() / 2 - weights
        trace = squares @ (1 + 2 * shift)
        total = 2 * squares.sum() * (squares @ shift**2) + 2 * (squares @ shift) ** 2 + squares**2 @ (1 + 4 * shift)
        return squares.sum() / trace, trace**2 / total


def pair(participant: np.ndarray, item: np.ndarray, rows_a: np.ndarray, rows_b: np.ndarray) -> Pairing:
    """`participant` and `item` are codes for every answer; the rows, neither empty, are those of the two methods."""
    in_a, in_b = (np.bincount(participant[rows], minlength=participant.max() + 1) > 0 for rows in (rows_a, rows_b))
    in_both = in_a & in_b
    design: Design
    # Pairing removes the differences between people, so one paired participant is worth about two in each arm.
    if 2 * in_both.sum() < min(np.sum(in_a & ~in_b), np.sum(in_b & ~in_a)):
        design = "between"
        rows_a, rows_b = (rows[~in_both[participant[rows]]] for rows in (rows_a, rows_b))
    else:
        design = "rotated"
        rows_a, rows_b = (rows[in_both[participant[rows]]] for rows in (rows_a, rows_b))
        matched_a, matched_b = matched_rows(participant, item, rows_a, rows_b)
        if 4 * len(matched_a) >= len(rows_a) + len(rows_b):
            design, rows_a, rows_b = "matched", matched_a, matched_b
    a, b = Arm(rows_a, participant, item), Arm(rows_b, participant, item)
    return Pairing(design, a, b, int(np.sum(in_a | in_b)) - a.size - b.size * (design == "between"))


def matched_rows(
    participant: np.ndarray, item: np.ndarray, rows_a: np.ndarray, rows_b: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows, side by side, in which one participant answered one item under both methods."""
    cell_a, cell_b = (participant[rows] * (item.max() + 1) + item[rows] for rows in (rows_a, rows_b))
    _, at_a, at_b = np.intersect1d(cell_a, cell_b, assume_unique=True, return_indices=True)
    return rows_a[at_a], rows_b[at_b]
