"""Units, the words or blocks of pixels that get a score, and groups of them."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from explain.errors import ExplainError

Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Units:
    shape: tuple[int, ...]
    """(words,) or (rows, columns)."""
    owners: Indices
    """The unit of each token, or of each pixel in raster order; -1 for tokens that belong to no word."""
    side: int = 1

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @staticmethod
    @lru_cache(maxsize=16)
    def of_image(height: int, width: int, side: int) -> "Units":
        rows, columns = np.arange(height) // side, np.arange(width) // side
        shape = (int(rows[-1]) + 1, int(columns[-1]) + 1)
        return Units(shape, (rows[:, None] * shape[1] + columns).ravel(), side)

    @classmethod
    def of_sequence(cls, length: int, words: Any) -> Self:
        owners = np.arange(length) if words is None else np.asarray(words)
        if owners.shape != (length,) or owners.dtype.kind not in "iu" or owners.min() < -1:
            raise ExplainError(f"`words` needs one integer for each of the {length} tokens: its word's index, or -1.")
        if owners.max() < 0:
            raise ExplainError("The text has no words.")
        return cls((int(owners.max()) + 1,), owners.astype(np.int64))

    def total(self, values: NDArray[Any]) -> NDArray[Any]:
        """Sums values for the tokens or pixels over each unit."""
        return np.bincount(self.owners + 1, values, self.count + 1)[1:]

    def checked(self, masks: Any) -> NDArray[np.bool_]:
        """A user's masks as (groups, units)."""
        try:
            array = np.asarray(masks.detach().cpu() if isinstance(masks, Tensor) else masks)
        except ValueError:
            raise ExplainError("The masks must all have one shape.") from None
        if array.shape[1:] != self.shape:
            sizes = ", ".join(map(str, self.shape))
            raise ExplainError(f"The masks must have the shape (groups, {sizes}), not {array.shape}.")
        if array.dtype != bool and not np.isin(array, (0, 1)).all():
            raise ExplainError("The masks must hold only True and False, or 1 and 0.")
        return array.astype(bool, copy=False).reshape(len(array), self.count)


@dataclass(frozen=True, eq=False)
class Groups:
    """Groups of units to score together.

    A group may have a parent. It then holds the parent's units as well as its own members, and only the difference
    that its own members make has to be computed.
    """

    members: Indices
    starts: Indices
    """Group g's own members are members[starts[g] : starts[g + 1]]."""
    parents: Indices
    """The index of an earlier group that has no parent itself, or -1."""

    @classmethod
    def of(cls, members: Sequence[Collection[int]], parents: Sequence[int] | None = None) -> Self:
        starts = np.cumsum([0, *map(len, members)])
        flat = np.fromiter(chain.from_iterable(members), np.int64, starts[-1])
        return cls(flat, starts, np.full(len(members), -1) if parents is None else np.array(parents, np.int64))

    @classmethod
    def of_masks(cls, masks: NDArray[np.bool_]) -> Self:
        return cls(masks.nonzero()[1], np.concatenate([[0], masks.sum(1).cumsum()]), np.full(len(masks), -1))

    @classmethod
    def singles(cls, count: int) -> Self:
        return cls(np.arange(count), np.arange(count + 1), np.full(count, -1))

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def holders(self) -> Indices:
        """The group of each entry in `members`."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def part(self, start: int, stop: int) -> "Groups":
        """A range of the groups, preceded by any earlier groups that are their parents."""
        if stop - start == len(self):
            return self
        chosen, parents = family(self.parents, start, stop)
        spans = [*((g, g + 1) for g in chosen[: start - stop]), (start, stop)]
        members = np.concatenate([self.members[self.starts[a] : self.starts[b]] for a, b in spans])
        return Groups(members, np.concatenate([[0], (self.starts[chosen + 1] - self.starts[chosen]).cumsum()]), parents)

    def unions(self, pairs: Indices) -> tuple["Groups", Indices]:
        """The unions of (2, pairs) disjoint groups without parents, and where each union stands among the result.

        The larger of a pair becomes the parent, so that only the smaller one's window has to be computed.
        """
        sizes = np.diff(self.starts)
        larger, smaller = np.where(sizes[pairs[0]] >= sizes[pairs[1]], pairs, pairs[::-1])
        heads = np.unique(larger)
        order = np.argsort(np.concatenate([heads, larger]), kind="stable")  # Each parent comes before its children.
        places, chosen = np.argsort(order), np.concatenate([heads, smaller])[order]
        parents = np.concatenate([np.full(len(heads), -1), places[np.searchsorted(heads, larger)]])[order]
        members = self.members[ranges(self.starts[chosen], sizes[chosen])]
        return Groups(members, np.concatenate([[0], sizes[chosen].cumsum()]), parents), places[len(heads) :]

    def masks(self, count: int) -> NDArray[np.bool_]:
        """(groups, count + 1). The last column is False, so that an owner of -1 is in no group."""
        masks = np.zeros((len(self), count + 1), bool)
        masks[self.holders, self.members] = True
        children = self.parents >= 0
        masks[children] |= masks[self.parents[children]]
        return masks


def ranges(starts: Indices, lengths: Indices) -> Indices:
    """The numbers of several ranges, one range after another."""
    return np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())


def family(parents: Indices, start: int, stop: int) -> tuple[Indices, Indices]:
    """The numbers of a range of groups, preceded by their earlier parents, and each one's parent within that list."""
    own = parents[start:stop]
    chosen = np.concatenate([np.unique(own[(own >= 0) & (own < start)]), np.arange(start, stop)])
    return chosen, np.where(parents[chosen] < 0, -1, np.searchsorted(chosen, parents[chosen]))
