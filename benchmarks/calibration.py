"""How often each test finds a difference that is not there: python -m benchmarks.calibration

Every simulated study goes through `analysis.contrasts.contrast`, as a real one does. Exits with 1 if a default test
is over its limit.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analysis.columns import Labels
from analysis.contrasts import contrast
from analysis.planning.simulation import Layout, Outcome, Scenario, Spread, lay_out, simulate
from analysis.responses import Task
from analysis.results import Contrast
from analysis.stats.estimates import ALPHA
from analysis.stats.pairing import Design

LIMIT, NEW_ITEMS_LIMIT = 0.06, 0.07
TESTS = ("t_test", "permutation", "these_examples", "new_items", "new_examples")

Gaps = Callable[[Layout, np.random.Generator], np.ndarray]


def complete(layout: Layout, rng: np.random.Generator) -> np.ndarray:
    return np.ones(len(layout.item), bool)


def missing(layout: Layout, rng: np.random.Generator) -> np.ndarray:
    """A fifth of the answers are lost."""
    return rng.random(len(layout.item)) >= 0.2


def dropping_out(layout: Layout, rng: np.random.Generator) -> np.ndarray:
    """Three participants in ten stop at a random point of their random order."""
    people = layout.participant.max() + 1
    reached = np.where(rng.random(people) < 0.3, rng.random(people), 1)
    return rng.random(len(layout.item)) < reached[layout.participant]


def partial(layout: Layout, rng: np.random.Generator) -> np.ndarray:
    """Each participant gets a random quarter of the items."""
    draws = rng.random((layout.participant.max() + 1, layout.item.max() + 1))
    return (draws.argsort(axis=1) < draws.shape[1] // 4)[layout.participant, layout.item]


def uneven(layout: Layout, rng: np.random.Generator) -> np.ndarray:
    """Everyone gets three of the items, and one participant in twenty gets each of the others."""
    draws = rng.random((layout.participant.max() + 1, layout.item.max() + 1))
    return (layout.item < 3) | (draws < 0.05)[layout.participant, layout.item]


@dataclass(frozen=True)
class Cell:
    outcome: Outcome
    design: Design
    participants: int
    items: int
    note: str = "complete"
    gaps: Gaps = complete
    arms: tuple[int, int] | None = None


CELLS = (
    Cell("accuracy", "matched", 11, 3),
    Cell("accuracy", "matched", 200, 3),
    Cell("accuracy", "matched", 200, 20),
    Cell("rank", "matched", 11, 3),
    Cell("rank", "matched", 200, 20),
    Cell("accuracy", "matched", 11, 3, "20% missing", missing),
    Cell("accuracy", "matched", 60, 10, "20% missing", missing),
    Cell("accuracy", "matched", 60, 10, "30% drop out", dropping_out),
    Cell("rank", "matched", 60, 5, "20% missing", missing),
    Cell("accuracy", "matched", 60, 20, "5 items each", partial),
    Cell("rank", "matched", 60, 20, "5 items each", partial),
    Cell("rank", "matched", 200, 20, "3 items get most answers", uneven),
    Cell("accuracy", "rotated", 40, 20),
    Cell("accuracy", "rotated", 40, 20, "30% drop out", dropping_out),
    Cell("change", "between", 60, 16, "arms 30 and 30", arms=(30, 30)),
    Cell("accuracy", "between", 11, 20, "arms 6 and 5", arms=(6, 5)),
    Cell("accuracy", "between", 16, 3, "arms 4 and 12", arms=(4, 12)),
    Cell("accuracy", "between", 60, 10, "arms 10 and 50", arms=(10, 50)),
    Cell("accuracy", "between", 120, 20, "arms 30 and 90, 20% missing", missing, (30, 90)),
    Cell("accuracy", "between", 120, 20, "arms 90 and 30, 5 items each", partial, (90, 30)),
    Cell("rank", "matched", 200, 3),
    Cell("rank", "matched", 200, 2),
    Cell("rank", "matched", 200, 4),
)


def null_study(cell: Cell, item_by_method: float, rng: np.random.Generator) -> Contrast:
    methods = 4 if cell.outcome == "rank" or cell.design == "rotated" else 2
    scenario = Scenario(0, cell.outcome, cell.design, methods, spread=Spread(item_by_method=item_by_method))
    layout = lay_out(scenario, cell.participants, cell.items)
    if cell.arms:
        layout = Layout(layout.participant, layout.item, (layout.participant >= cell.arms[0]).astype(int))
    value = simulate(scenario, layout, 1, rng)[:, 0]
    kept = cell.gaps(layout, rng)
    rows = {name: np.flatnonzero(kept & (layout.method == code)) for code, name in enumerate("ab")}
    participant, item, method = (Labels(codes, ()) for codes in (layout.participant, layout.item, layout.method))
    kind, unused = "rank" if cell.outcome == "rank" else "number", np.zeros(0)
    task = Task("", "", kind, methods, participant, item, method, method, value, unused, unused, unused, unused)
    return contrast(task, rows, "a", "b", "two-sided")


def false_positives(cell: Cell, item_by_method: float, studies: int, seed: int) -> np.ndarray:
    """Rates as (the paper's test, then each of TESTS) x (two-sided, one-sided)."""
    rng = np.random.default_rng(seed)
    found = np.zeros((1 + len(TESTS), 2))
    for _ in range(studies):
        result = null_study(cell, item_by_method, rng)
        if result.paper:
            found[0] += result.paper.p_two_sided < ALPHA, result.paper.p < ALPHA
        for n, name in enumerate(TESTS, start=1):
            if test := getattr(result, name):
                # A two-sided p is twice the smaller tail.
                found[n] += test.p < ALPHA, test.p / 2 < ALPHA and result.difference > 0
    return found / studies


def print_table(item_by_method: float, studies: int, columns: dict[str, tuple[int, float]]) -> bool:
    """`columns` gives each title its row of the rates and its limit. True if all keep their limits."""
    print(f"False positives in % of {studies:,} studies, two-sided / one-sided.\n")
    print(f"| Outcome | Design | Participants × items | Answers | {' | '.join(columns)} |")
    print("| --- " * (4 + len(columns)) + "|")
    within = True
    for seed, cell in enumerate(CELLS):
        rates = false_positives(cell, item_by_method, studies, seed)
        within &= all(rates[row].max() <= limit for row, limit in columns.values())
        figures = " | ".join("{:.1f} / {:.1f}".format(*100 * rates[row]) for row, _ in columns.values())
        size = f"{cell.participants} × {cell.items}"
        print(f"| {cell.outcome} | {cell.design} | {size} | {cell.note} | {figures} |", flush=True)
    return within


def main() -> int:
    print("The methods do not differ at all.", end=" ")
    # A test that is exactly right errs in 5% of studies, and telling that from 6% in every cell takes 10,000.
    these = print_table(
        0, 10_000, {"Paper": (0, 1), "t-test": (1, 1), "Permutation": (2, LIMIT), "Verdict": (3, LIMIT)}
    )
    print("\nThe methods differ from item to item, but not on average.", end=" ")
    new = print_table(0.4, 4000, {"Paper": (0, 1), "t-test": (1, 1), "min F'": (4, 1), "Verdict": (5, NEW_ITEMS_LIMIT)})
    print("\nEvery default test is within its limit." if these and new else "\nA default test is over its limit.")
    return int(not (these and new))


if __name__ == "__main__":
    sys.exit(main())
