"""The scores that an agglomeration has asked for, so that no group is scored twice."""

from collections.abc import Iterable, Sequence

import numpy as np

from explain.engine.scorers import Scorer
from explain.engine.units import Groups
from explain.results import Group

Members = frozenset[int]


class ScoreCache:
    def __init__(self, scorer: Scorer, shape: tuple[int, ...], targets: Sequence[int], rival: int | None) -> None:
        """A group's score is the first target's, less the rival class's if there is one."""
        self.shape = shape
        self._scorer, self._count = scorer, len(targets)
        self._classes = [*targets] if rival is None else [*targets, rival]
        self._rows: dict[Members, np.ndarray] = {}
        self._singles = scorer(Groups.singles(int(np.prod(shape))), self._classes)
        self.unit_scores = self._singles[:, : self._count].T
        self.priorities = self._score(self._singles.T).copy()

    def _score(self, row: np.ndarray) -> np.ndarray:
        return row[0] if len(row) == self._count else row[0] - row[-1]

    def _row(self, members: Members) -> np.ndarray:
        return self._singles[min(members)] if len(members) == 1 else self._rows[members]

    def knows(self, members: Members) -> bool:
        return len(members) == 1 or members in self._rows

    def fetch(self, families: Iterable[tuple[Members, Iterable[Members]]]) -> None:
        """Scores, in one call, each group and its unions with each of some additions."""
        wanted: dict[Members, int] = {}
        members: list[Members] = []
        parents: list[int] = []
        for group, additions in families:
            unions = {group | addition: addition for addition in additions}
            new = [union for union in unions if union not in self._rows and union not in wanted]
            if new or not (self.knows(group) or group in wanted):
                parent = wanted[group] = len(members)
                wanted.update({union: parent + 1 + index for index, union in enumerate(new)})
                members += [group, *(unions[union] for union in new)]
                parents += [-1, *[parent] * len(new)]
        if wanted:
            scores = self._scorer(Groups.of(members, parents), self._classes)
            self._rows.update({key: scores[index] for key, index in wanted.items() if key not in self._rows})

    def score(self, members: Members) -> float:
        return float(self._score(self._row(members)))

    def group(self, members: Members) -> Group:
        mask = np.zeros(self.shape, bool)
        mask.flat[list(members)] = True
        return Group(mask, self.score(members), self._row(members)[: self._count].copy())
