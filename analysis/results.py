"""What an analysis finds. The field names are those of results.json; a missing test has its reason beside it."""

import json
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from analysis.responses import Kind
from analysis.stats.estimates import Alternative
from analysis.stats.pairing import Design

FORMAT = 1
Interval = tuple[float, float]


@dataclass(frozen=True)
class TTest:
    test: str
    t: float
    df: float
    p: float
    ci95: Interval
    p_holm: float | None = None


@dataclass(frozen=True)
class Permutation:
    test: str
    p: float
    exact: bool
    p_holm: float | None = None


@dataclass(frozen=True)
class PaperTest:
    """Treats answers as independent. `p` is one-sided, as in the ACD paper."""

    test: str
    p: float
    alternative: Alternative
    p_two_sided: float
    t: float | None = None
    df: float | None = None


@dataclass(frozen=True)
class EffectSize:
    name: str
    value: float


@dataclass(frozen=True)
class Verdict:
    """`significant` is None when there is no test."""

    significant: bool | None
    sentence: str


@dataclass(frozen=True)
class Contrast:
    a: str
    b: str
    difference: float
    design: Design
    n_participants: int
    n_left_out: int
    n_shared_items: int
    headline: str = "permutation"
    """The field of the test that gives the verdict on these examples."""
    effect_size: EffectSize | None = None
    t_test: TTest | None = None
    t_test_reason: str | None = None
    permutation: Permutation | None = None
    permutation_reason: str | None = None
    new_items: TTest | None = None
    new_items_reason: str | None = None
    by_item: TTest | None = None
    """Only with too few items to rely on `new_items` alone."""
    paper: PaperTest | None = None
    paper_reason: str | None = None
    verdicts: dict[str, Verdict] = field(default_factory=dict)

    @property
    def these_examples(self) -> TTest | Permutation | None:
        return getattr(self, self.headline)

    @property
    def new_examples(self) -> TTest | None:
        """Of the tests that must agree, the weakest evidence and the widest interval.

        The test over participants is one of them, so new examples never look surer than these.
        """
        if not self.new_items:
            return None
        tests = [test for test in (self.new_items, self.by_item, self.t_test) if test]
        weakest = max(tests, key=lambda test: test.p if test.p_holm is None else test.p_holm)
        return replace(weakest, ci95=(min(test.ci95[0] for test in tests), max(test.ci95[1] for test in tests)))


@dataclass(frozen=True)
class Seconds:
    median: float
    quartiles: Interval


@dataclass(frozen=True)
class MethodSummary:
    method: str
    n_answers: int
    n_participants: int
    mean: float
    sd: float | None
    ci95: Interval | None
    ci95_reason: str | None
    versus_chance: TTest | None
    versus_chance_reason: str | None
    seconds: Seconds | None
    participant_means: np.ndarray = field(repr=False, compare=False)


@dataclass(frozen=True)
class Friedman:
    chi2: float
    df: int
    p: float
    kendall_w: float
    n_participants: int


@dataclass(frozen=True)
class ItemSummary:
    item: str
    n_answers: int
    means: dict[str, float]


@dataclass(frozen=True)
class BiasCheck:
    """The outcome by something that should not matter. The test compares the first level with the last."""

    factor: str
    means: dict[str, float]
    difference: float
    t_test: TTest | None


@dataclass(frozen=True)
class Analysis:
    dataset: str
    task: str
    kind: Kind
    top_rank: int | None
    n_participants: int
    n_items: int
    n_answers: int
    chance: float | None
    reference: str | None
    alternative: Alternative
    methods: tuple[MethodSummary, ...]
    contrasts: tuple[Contrast, ...]
    friedman: Friedman | None
    friedman_reason: str | None
    items: tuple[ItemSummary, ...]
    bias: tuple[BiasCheck, ...]


@dataclass(frozen=True)
class Results:
    """`analyses` leave out excluded answers; `analyses_with_excluded` repeat them on all, if any were excluded."""

    simulated: bool
    n_participants: int
    n_excluded: int
    n_gaps: int
    analyses: tuple[Analysis, ...]
    analyses_with_excluded: tuple[Analysis, ...]

    def overview(self) -> list[str]:
        """Who was counted, in sentences."""
        sentences = [
            "There is only one participant, so the answers are described and nothing is tested."
            if self.n_participants == 1
            else f"Answers of {self.n_participants:,} participants."
        ]
        if self.n_excluded:
            sentences.append(
                f"{self.n_excluded:,} more did not finish or {'is' if self.n_excluded == 1 else 'are'} excluded."
            )
        if self.n_gaps:
            sentences.append(f"Blank values, left as gaps: {self.n_gaps:,}.")
        return sentences

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **_fields(self)}, default=_fields, indent=1, allow_nan=False)


def _fields(result: Any) -> dict[str, Any]:
    return {each.name: getattr(result, each.name) for each in fields(result) if each.repr}
