"""The tidy table: checked once, then split into one `Task` for each dataset and task."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.columns import Labels, RawColumn, Rows, name_key, place_in, read_columns, row_names
from analysis.errors import AnalysisError
from analysis.measures import Kind
from analysis.stats.ranks import midranks

KEY = ("participant", "dataset", "task", "item", "method")
COLUMNS = (*KEY, "value")
OPTIONAL_COLUMNS = (
    "chance",
    "seconds",
    "position",
    "side",
    "excluded",
    "simulated",
    "reference_method",
    "alternative",
)
RANK_TASKS = ("rank", "rank_trust")
SPECIAL_TASKS = {name.replace("_", ""): name for name in (*RANK_TASKS, "choose_model")}
CONTROLS = ("none", "no_model")
MAX_METHODS = 40
MAX_TASKS = 200


@dataclass(frozen=True)
class Task:
    """The answers to one task on one dataset. Ranks are already reversed; NaN marks a gap in an optional column."""

    dataset: str
    name: str
    kind: Kind
    top_rank: int | None
    participant: Labels
    item: Labels
    method: Labels
    side: Labels
    value: np.ndarray
    chance: np.ndarray
    seconds: np.ndarray
    position: np.ndarray
    excluded: np.ndarray

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that a mean can be."""
        return {"share": (0, 1), "rank": (1, self.top_rank or 1)}.get(self.kind, (-np.inf, np.inf))

    def included(self) -> "Task":
        rows = np.flatnonzero(~self.excluded)
        labels = {name: getattr(self, name).take(rows) for name in ("participant", "item", "method", "side")}
        arrays = {name: getattr(self, name)[rows] for name in ("value", "chance", "seconds", "position", "excluded")}
        return replace(self, **labels, **arrays)

    def rows_by_method(self, reference: str | None) -> dict[str, np.ndarray]:
        """In the order of the report: the reference first and the controls last."""
        names = self.method.names
        order = sorted(range(len(names)), key=lambda m: (names[m] != reference, names[m].lower() in CONTROLS))
        return {names[m]: np.flatnonzero(self.method.codes == m) for m in order}


@dataclass(frozen=True)
class Responses:
    tasks: tuple[Task, ...]
    methods: tuple[str, ...]
    n_gaps: int
    simulated: bool
    reference: str | None
    alternative: str | None

    def find_method(self, name: str) -> str:
        for method in self.methods:
            if name_key(method) == name_key(name.strip()):
                return method
        raise AnalysisError(f"No answer has the method {name!r}. The methods are: {', '.join(self.methods)}.")


def parse_responses(table: Any, *, rows: Rows = None, source: str | None = None) -> Responses:
    """Checks a mapping of columns, a DataFrame or an iterable of dicts.

    `rows` are the rows' numbers in their file and `source` is its name; both only serve the messages.
    """
    place, lead = place_in(source, rows), f"{source}: " if source else ""
    cells = read_columns(table, COLUMNS, lead, COLUMNS + OPTIONAL_COLUMNS)
    length = len(cells["value"])
    columns = {name: RawColumn(name, column, place) for name, column in cells.items()}
    value = columns["value"].numbers()
    answered = np.flatnonzero(~np.isnan(value))
    if not len(answered):
        raise AnalysisError(f"{lead}There are no answers to analyse.")

    blank = Labels(np.full(length, -1), ())
    labels = {name: columns[name].labels() if name in columns else blank for name in (*KEY, "side")}
    labels["task"] = columns["task"].labels(_task_name)
    for name in KEY:
        if len(missing := answered[labels[name].codes[answered] < 0]):
            raise AnalysisError(f"{place(missing[0])}: the {name} is blank.")
    numbers = {
        name: columns[name].numbers() if name in columns else np.full(length, np.nan)
        for name in ("chance", "seconds", "position")
    }
    excluded = columns["excluded"].flags(reasons=True) if "excluded" in columns else np.zeros(length, bool)

    # One order whatever the file's, so that the same answers give the same digits.
    keys = np.stack([labels[name].codes for name in ("task", "dataset", "method", "participant", "item")])
    order = answered[np.lexsort(keys[::-1, answered])]
    changes = np.diff(keys[:, order]) != 0
    if len(repeats := np.flatnonzero(~changes.any(axis=0))):
        repeat = repeats[np.argmin(order[repeats + 1])]
        first, second = order[repeat : repeat + 2]
        what = ", ".join(f"{name} {labels[name].at(first)!r}" for name in KEY)
        raise AnalysisError(f"{place(second)}: duplicate of {row_names(rows)(first)} ({what}). Keep one of the two.")
    starts = np.flatnonzero(changes[:2].any(axis=0)) + 1
    if len(starts) >= MAX_TASKS:
        raise AnalysisError(f"{lead}There are {len(starts) + 1} pairs of dataset and task; the limit is {MAX_TASKS}.")

    return Responses(
        tasks=tuple(_task(part, labels, value, numbers, excluded, place) for part in np.split(order, starts)),
        methods=labels["method"].take(answered).names,
        n_gaps=int(np.sum(np.isnan(value) & (labels["participant"].codes >= 0))),
        simulated="simulated" in columns and bool(columns["simulated"].flags().any()),
        reference=_constant(columns.get("reference_method")),
        alternative=_constant(columns.get("alternative")),
    )


def _constant(column: RawColumn | None) -> str | None:
    if column is None or not (labels := column.labels()).names:
        return None
    filled = np.flatnonzero(labels.codes >= 0)
    if len(others := filled[labels.codes[filled] != labels.codes[filled[0]]]):
        raise AnalysisError(
            f"{column.place(others[0])}: the {column.name} is {labels.at(others[0])!r}, but "
            f"{labels.at(filled[0])!r} above. It must be the same in every row."
        )
    return labels.names[0]


def _task_name(text: str) -> str:
    """A name that changes how values are read is recognised whatever stands between its words."""
    return SPECIAL_TASKS.get(re.sub(r"[\W_]", "", name_key(text)), name_key(text))


def _task(
    rows: np.ndarray,
    labels: dict[str, Labels],
    values: np.ndarray,
    numbers: dict[str, np.ndarray],
    excluded: np.ndarray,
    place: Callable[[int], str],
) -> Task:
    dataset, name = labels["dataset"].at(rows[0]), _task_name(labels["task"].at(rows[0]))
    participant, item, method, side = (labels[key].take(rows) for key in ("participant", "item", "method", "side"))
    value, chance, count = values[rows], numbers["chance"][rows], len(method.names)
    if count > MAX_METHODS:
        raise AnalysisError(f"The task {name} on {dataset} has {count} methods; the limit is {MAX_METHODS}.")
    kind: Kind = "share" if np.isin(value, (0, 1)).all() else "number"
    top_rank = None
    if name in RANK_TASKS:
        if len(wrong := rows[(value < 1) | (value > count)]):
            raise AnalysisError(
                f"{place(wrong.min())}: the rank {values[wrong.min()]:g} is out of range. The task {name} on "
                f"{dataset} has {count} method{'s' * (count > 1)}, so ranks run from 1 (best) to {count}."
            )
        value, top_rank = _reversed_ranks(value, participant.codes * len(item.names) + item.codes, method.codes)
        kind, chance = "rank", np.full(len(rows), (top_rank + 1) / 2)
    elif re.search(r"(?<![a-z])(rank|rang)(s|ing|ings|ed)?(?![a-z])", name) and ":" not in name and value.min() >= 1:
        raise AnalysisError(
            f"{place(rows.min())}: the task {name!r} may hold ranks. If 1 is best, name it rank. "
            "If higher is better, give it a name without that word."
        )
    seconds, position = numbers["seconds"][rows], numbers["position"][rows]
    return Task(
        dataset, name, kind, top_rank, participant, item, method, side, value, chance, seconds, position, excluded[rows]
    )


def _reversed_ranks(rank: np.ndarray, ranking: np.ndarray, method: np.ndarray) -> tuple[np.ndarray, int]:
    """K+1-rank and K. Full rankings get midranks; one with gaps stays as given, since its gaps' places are unknown."""
    _, ranking, sizes = np.unique(ranking, return_inverse=True, return_counts=True)
    top = int(max(sizes.max(), np.ceil(rank.max())))
    table = np.full((len(sizes), method.max() + 1), np.nan)
    table[ranking, method] = rank
    return top + 1 - np.where(sizes[ranking] == top, midranks(table)[ranking, method], rank), top
