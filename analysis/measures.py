"""The measures of a trial table. A trial outside a measure's condition is absent from it (NaN), never a zero."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

Kind = Literal["share", "rank", "number", "change", "seconds"]


@dataclass(frozen=True)
class MeasureSpec:
    name: str
    title: str
    """What a sentence calls it."""
    meaning: str
    kind: Kind = "share"
    bounds: tuple[float, float] = (0, 1)
    r: str = ""
    """The R expression for it, over the columns of trials.csv."""


@dataclass(frozen=True)
class Decisions:
    """Numbers, or codes of classes. NaN marks a gap."""

    truth: np.ndarray
    prediction: np.ndarray
    first: np.ndarray
    final: np.ndarray


@dataclass(frozen=True)
class Definition:
    measure: MeasureSpec
    needs: tuple[str, ...]
    value: Callable[[Decisions], np.ndarray]
    where: Callable[[Decisions], np.ndarray] | None = None

    def __call__(self, decisions: Decisions) -> np.ndarray:
        known = ~np.isnan([getattr(decisions, name) for name in self.needs]).any(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(known & self.where(decisions) if self.where else known, self.value(decisions), np.nan)


def _follows(trials: Decisions) -> np.ndarray:
    return trials.final == trials.prediction


def _is_right(trials: Decisions) -> np.ndarray:
    return trials.final == trials.truth


OF_CLASSES = (
    Definition(
        MeasureSpec("accuracy", "accuracy", "The share of final answers that are right.", r="final == truth"),
        ("final", "truth"),
        _is_right,
    ),
    Definition(
        MeasureSpec(
            "agreement", "agreement", "The share of final answers that are the prediction.", r="final == prediction"
        ),
        ("final", "prediction"),
        _follows,
    ),
    Definition(
        MeasureSpec(
            "over_reliance",
            "over-reliance",
            "Where the prediction is wrong, the share of final answers that follow it. Lower is better.",
            r="only(prediction != truth, final == prediction)",
        ),
        ("final", "prediction", "truth"),
        _follows,
        lambda t: t.prediction != t.truth,
    ),
    Definition(
        MeasureSpec(
            "under_reliance",
            "under-reliance",
            "Where the prediction is right, the share of final answers that depart from it. Lower is better.",
            r="only(prediction == truth, final != prediction)",
        ),
        ("final", "prediction", "truth"),
        lambda t: t.final != t.prediction,
        lambda t: t.prediction == t.truth,
    ),
    Definition(
        MeasureSpec(
            "switch",
            "switching",
            "Where the first answer is not the prediction, the share of final answers that change to it.",
            r="only(first != prediction, final == prediction)",
        ),
        ("first", "final", "prediction"),
        _follows,
        lambda t: t.first != t.prediction,
    ),
    Definition(
        MeasureSpec(
            "rair",
            "RAIR",
            "Relative AI reliance (Schemmer et al. 2023): where the first answer is wrong and the prediction right, "
            "the share of final answers that are right. Higher is better.",
            r="only(first != truth & prediction == truth, final == truth)",
        ),
        ("first", "final", "prediction", "truth"),
        _is_right,
        lambda t: (t.first != t.truth) & (t.prediction == t.truth),
    ),
    Definition(
        MeasureSpec(
            "rsr",
            "RSR",
            "Relative self-reliance (Schemmer et al. 2023): where the first answer is right and the prediction wrong, "
            "the share of final answers that are right. Higher is better.",
            r="only(first == truth & prediction != truth, final == truth)",
        ),
        ("first", "final", "prediction", "truth"),
        _is_right,
        lambda t: (t.first == t.truth) & (t.prediction != t.truth),
    ),
)

OF_NUMBERS = (
    Definition(
        MeasureSpec(
            "error",
            "the error",
            "The distance of the final answer from the truth, in the answer's units. Lower is better.",
            "number",
            (0, np.inf),
            "abs(number(final) - number(truth))",
        ),
        ("final", "truth"),
        lambda t: np.abs(t.final - t.truth),
    ),
    Definition(
        MeasureSpec(
            "weight_of_advice",
            "the weight of advice",
            "Where the first answer is not the prediction, how far the final one moved towards it, held to 0 to 1.",
            "number",
            r="only(number(first) != number(prediction), "
            "pmin(1, pmax(0, (number(final) - number(first)) / (number(prediction) - number(first)))))",
        ),
        ("first", "final", "prediction"),
        lambda t: np.clip((t.final - t.first) / (t.prediction - t.first), 0, 1),
        lambda t: t.first != t.prediction,
    ),
)
