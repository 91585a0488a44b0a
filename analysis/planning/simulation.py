"""Simulated answers: method, participant and item effects add up on a latent scale, and noise is added to them."""

import math
from dataclasses import astuple, dataclass
from typing import Literal, get_args

import numpy as np
from scipy.special import expit, ndtri

from analysis.errors import AnalysisError
from analysis.responses import MAX_METHODS
from analysis.stats.pairing import Design

# accuracy: right or wrong; change: right or wrong after, minus before; rank: a ranking; number: any normal measure.
Outcome = Literal["accuracy", "change", "rank", "number"]
FIRST_ACCURACY = 0.6  # How often people are assumed to be right before they see the advice.


@dataclass(frozen=True)
class Spread:
    """Standard deviations: in logits for accuracy and change, whose noise is logistic, else on the scale of `noise`."""

    participant: float = 0.5
    item: float = 0.7
    participant_by_method: float = 0.5
    item_by_method: float = 0.4
    noise: float = 1.0


@dataclass(frozen=True)
class Scenario:
    """Method 0, the reference, beats each other method by `effect`, in the outcome's own units."""

    effect: float
    outcome: Outcome = "accuracy"
    design: Design = "matched"
    methods: int = 4
    baseline: float = 0.6
    spread: Spread = Spread()
    one_sided: bool = False
    all_pairs: bool = False
    """Whether the correction is over all pairs, as it is when a study declares no reference."""
    items_each: int | None = None
    """How many of the items each participant sees, if not all."""
    measure: str = ""
    """What the sentences call the outcome."""
    participant_share: float = 1
    item_share: float = 1
    trial_share: float = 1
    """The shares of the participants, of the items, and of those items' trials that enter the comparison.

    Over-reliance has only the items with wrong advice, and RAIR only the trials with a wrong first answer.
    """
    interaction: bool = False
    """Whether the effect is a difference of two differences. The two methods then stand for the cells on each side."""
    other_tests: int = 0
    """Further hypotheses that share the correction."""
    effect_is_pilots: bool = False

    def __post_init__(self) -> None:
        for name, allowed in (("outcome", get_args(Outcome)), ("design", get_args(Design))):
            if getattr(self, name) not in allowed:
                raise AnalysisError(f"The {name} is {getattr(self, name)!r}; it must be one of {', '.join(allowed)}.")
        if not 2 <= self.methods <= MAX_METHODS:
            raise AnalysisError(f"A plan compares 2 to {MAX_METHODS} methods, not {self.methods}.")
        if not all(0 <= sd < math.inf for sd in astuple(self.spread)) or not math.isfinite(self.effect):
            raise AnalysisError("The effect must be a number, and so must each standard deviation, from 0 up.")
        if not all(0 < share <= 1 for share in (self.participant_share, self.item_share, self.trial_share)):
            raise AnalysisError(f"No trial of this design would have {self.measure or 'the measure'}.")
        if self.interaction and self.methods != 2:
            raise AnalysisError("An interaction is planned for two levels of each factor.")
        if self.items_each is not None and self.items_each < self.fewest_items:
            raise AnalysisError(f"In this design each participant needs at least {self.fewest_items} of the items.")
        if self.outcome == "rank" and self.design != "matched":
            raise AnalysisError("A ranking shows every method on the same item, so its design is matched.")
        if self.outcome == "rank" and abs(self.effect) >= self.methods / 2:
            raise AnalysisError(f"Among {self.methods} methods, the effect must be below {self.methods / 2:g} ranks.")
        if self.binary and not (0 < self.baseline < 1 and 0 < self.baseline + self.lead < 1):
            raise AnalysisError(
                f"A baseline of {self.baseline:g} and an effect of {self.effect:g} do not both give an accuracy "
                "between 0 and 1. Write shares: 0.1 for ten percentage points."
            )

    @property
    def lead(self) -> float:
        """The difference between the simulated methods. In an interaction, each is the mean of two cells."""
        return self.effect / 2 if self.interaction else self.effect

    @property
    def binary(self) -> bool:
        return self.outcome in ("accuracy", "change")

    @property
    def fewest_participants(self) -> int:
        return math.ceil((2 * self.methods if self.design == "between" else 2) / self.participant_share - 1e-9)

    @property
    def fewest_items(self) -> int:
        return math.ceil((self.methods if self.design == "rotated" else 1) / self.item_share - 1e-9)

    def latent_means(self) -> tuple[float, float]:
        """Of the reference and of the others, such that the outcome's means differ by exactly the effect."""
        spread = self.spread
        if self.binary:
            sd = math.hypot(spread.participant, spread.item, spread.participant_by_method, spread.item_by_method)
            return _logit_mean(self.baseline + self.lead, sd), _logit_mean(self.baseline, sd)
        if self.outcome == "rank":
            # If the reference beats any one other with probability q, their mean ranks differ by K (q - 1/2).
            sd = math.hypot(spread.participant_by_method, spread.item_by_method, spread.noise)
            return math.sqrt(2) * sd * float(ndtri(0.5 + self.effect / self.methods)), 0.0
        return self.lead, 0.0


def shares_of(measure: str, wrong_share: float) -> dict[str, float]:
    """The fields of a scenario that say which trials a measure of reliance is about."""
    right = 1 - wrong_share
    items, trials = {
        "over_reliance": (wrong_share, 1),
        "under_reliance": (right, 1),
        "switch": (1, right * (1 - FIRST_ACCURACY) + wrong_share * FIRST_ACCURACY),
        "rair": (right, 1 - FIRST_ACCURACY),
        "rsr": (wrong_share, FIRST_ACCURACY),
    }.get(measure, (1, 1))
    return {"item_share": items, "trial_share": trials}


@dataclass(frozen=True)
class AnswerLayout:
    """Who answers what under which method: one entry an answer."""

    participant: np.ndarray
    item: np.ndarray
    method: np.ndarray


def lay_out(scenario: Scenario, participants: int, items: int) -> AnswerLayout:
    """The first participants and items of a layout are themselves that design, only smaller."""
    shape = (participants, items, scenario.methods if scenario.design == "matched" else 1)
    participant, item, method = np.indices(shape).reshape(3, -1)
    if scenario.design != "matched":
        method = (participant + item * (scenario.design == "rotated")) % scenario.methods
    return AnswerLayout(participant, item, method)


def simulate(scenario: Scenario, layout: AnswerLayout, studies: int, rng: np.random.Generator) -> np.ndarray:
    """Values as (answers, studies), higher being better. Each study has new participants and new items."""
    spread, methods = scenario.spread, scenario.methods

    def normal(sd: float, *shape: int) -> np.ndarray:
        return np.float32(sd) * rng.standard_normal((*shape, studies), np.float32)

    def right(latent: np.ndarray) -> np.ndarray:
        return (rng.random(latent.shape, np.float32) * (1 + np.exp(-latent.clip(-50, 50))) < 1).astype(float)

    people, items = layout.participant.max() + 1, layout.item.max() + 1
    ability, ease = normal(spread.participant, people, 1), normal(spread.item, items, 1)
    reference, others = scenario.latent_means()
    means = np.array([reference] + [others] * (methods - 1), np.float32)[:, None]
    by_participant = ability + normal(spread.participant_by_method, people, methods) + means
    by_item = ease + normal(spread.item_by_method, items, methods)
    latent = by_participant[layout.participant, layout.method] + by_item[layout.item, layout.method]
    if scenario.outcome == "accuracy":
        return right(latent)
    if scenario.outcome == "change":
        return right(latent) - right(ability[layout.participant, 0] + ease[layout.item, 0] + np.float32(others))
    latent += normal(spread.noise, len(latent))
    if scenario.outcome == "number":
        return latent.astype(float)
    rankings = latent.reshape(-1, methods, studies)
    ranks = np.zeros(rankings.shape, np.int8)
    for method in range(methods):
        ranks += rankings[:, method, None] <= rankings
    return ranks.reshape(latent.shape).astype(float)


_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(41)


def _logit_mean(accuracy: float, sd: float) -> float:
    """The mean of normal logits whose accuracies average to `accuracy`."""
    means = np.linspace(-10, 10, 401) * max(1, sd)
    return float(np.interp(accuracy, expit(means[:, None] + sd * _NODES) @ _WEIGHTS / _WEIGHTS.sum(), means))
