"""Simulated trial tables of "decide, see the advice, decide again", for the benchmarks and the tests."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit

FACTORS = {"explanation": ("none", "shap", "prose"), "tutorial": ("no", "yes")}


def reliance_study(
    rng: np.random.Generator,
    participants: int,
    items: int,
    design: tuple[str, str] = ("between", "between"),
    levels: int = 2,
    effects: Mapping[tuple[str, str], float] | None = None,
    item_slope: float = 0.4,
    wrong_share: float = 0.33,
) -> dict[str, Any]:
    """The log-odds of changing to the advice depend on the participant, the item and the cell.

    `design` says how the two factors are assigned, and `effects` adds log-odds to some cells. Each main effect and the
    interaction has its own slope over participants and, with the standard deviation `item_slope`, over items.
    """
    participant, item = np.indices((participants, items)).reshape(2, -1)
    # Each participant has one of the 2 × levels slots. A factor within subjects moves on by one level with each item.
    first_factor, second_factor = participant % levels, participant // levels % 2
    if design[0] == "within":
        first_factor = (first_factor + item) % levels
    if design[1] == "within":
        second_factor = (second_factor + item // (levels if design[0] == "within" else 1)) % 2
    cell = first_factor * 2 + second_factor

    def varying(unit: np.ndarray, intercept: float, slope: float) -> np.ndarray:
        groups = ((0, intercept), (first_factor, slope), (second_factor, slope), (cell, slope / 2))
        return sum(sd * rng.normal(size=(unit.max() + 1, 2 * levels))[unit, group] for group, sd in groups)

    truth = rng.integers(2, size=items)[item]
    prediction = truth ^ (item >= round(items * (1 - wrong_share)))
    first = truth ^ (rng.random(len(item)) > expit(0.5 + varying(participant, 0.5, 0) + varying(item, 0.7, 0)))
    shifts = np.array(
        [(effects or {}).get(key, 0) for key in product(FACTORS["explanation"][:levels], FACTORS["tutorial"])]
    )
    follows = rng.random(len(item)) < expit(
        shifts[cell] + varying(participant, 0.7, 0.4) + varying(item, 0.5, item_slope)
    )
    answers = {"truth": truth, "prediction": prediction, "first": first, "final": np.where(follows, prediction, first)}
    return {
        "participant": participant,
        "item": item,
        **{
            name: np.array(FACTORS[name])[own] for name, own in zip(FACTORS, (first_factor, second_factor), strict=True)
        },
        **{name: np.array(["reject", "approve"])[own] for name, own in answers.items()},
    }
