"""The scores that an agglomeration has asked for, kept so that no group is scored twice."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from explain.engine.scorers import Scorer
from explain.engine.unions import Unions, unions_of
from explain.engine.units import Groups
from explain.results import Group

Members = frozenset[int]


class ScoreCache:
    """A group has a row, with a number for each class, and a score, by which the hierarchy is built."""

    def __init__(
        self,
        scorer: Scorer,
        shape: tuple[int, ...],
        targets: Sequence[int],
        rival: int | None,
        noise: float,
        ahead: Sequence[Members] = (),
    ) -> None:
        """The score is the first target's number, less the rival class's. `noise` is the size of its rounding error.

        The groups in `ahead` are scored at once, together with the single units.
        """
        self.shape, self._noise = shape, noise
        self._scorer, self._count = scorer, len(targets)
        self._classes = [*targets] if rival is None else [*targets, rival]
        count, self.width = math.prod(shape), len(self._classes)
        groups = Groups.of([*([unit] for unit in range(count)), *ahead]) if ahead else Groups.singles(count)
        rows = scorer(groups, self._classes)
        self._singles, self._rows = rows[:count], dict(zip(ahead, rows[count:], strict=True))
        self.unit_scores = self._singles[:, : self._count].T
        self.priorities = self.denoised(self.scores(self._singles))

    def scores(self, rows: np.ndarray) -> np.ndarray:
        return rows[..., 0] if rows.shape[-1] == self._count else rows[..., 0] - rows[..., -1]

    def score(self, members: Members) -> float:
        return float(self.scores(self._row(members)))

    def gains(self, members: Members, units: Iterable[int]) -> np.ndarray:
        """How much each of some units adds to a group's score."""
        return self.denoised(np.array([self.score(members | {unit}) for unit in units]) - self.score(members))

    def denoised(self, gains: np.ndarray) -> np.ndarray:
        """Units without any effect must tie at 0, or rounding would decide their order."""
        return np.where(np.abs(gains) < self._noise, 0, gains)

    def group(self, members: Members) -> Group:
        mask = np.zeros(self.shape, bool)
        mask.flat[list(members)] = True
        return Group(mask, self.score(members), self._row(members)[: self._count].copy())

    def keep(self, members: Members, row: np.ndarray) -> None:
        self._rows.setdefault(members, row.copy())

    def fetch(self, families: Iterable[tuple[Members, Iterable[int]]]) -> None:
        """Scores, in one call, some groups, and each of them with each of some further units."""
        wanted: dict[Members, int] = {}
        members: list[Sequence[int] | Members] = []
        parents: list[int] = []
        for group, units in families:
            unions = {group | {unit}: unit for unit in units}
            new = [union for union in unions if union not in self._rows and union not in wanted]
            if new or not (len(group) == 1 or group in self._rows or group in wanted):
                parent = wanted[group] = len(members)
                wanted.update({union: parent + 1 + index for index, union in enumerate(new)})
                members += [group, *([unions[union]] for union in new)]
                parents += [-1, *[parent] * len(new)]
        if wanted:
            rows = self._scorer(Groups.of(members, parents), self._classes)
            self._rows.update({key: rows[index] for key, index in wanted.items() if key not in self._rows})

    def unions(self, groups: Sequence[Members]) -> Unions:
        """Scores the unions of disjoint groups as they merge. There are many, so they are not kept."""
        return unions_of(self._scorer, groups, self._classes)

    def _row(self, members: Members) -> np.ndarray:
        return self._singles[min(members)] if len(members) == 1 else self._rows[members]
