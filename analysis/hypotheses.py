"""Hypotheses that were declared before the data came in, and what the data say of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from analysis.columns import name_key
from analysis.contrasts import contrast
from analysis.effects import Tests
from analysis.responses import Task
from analysis.results import Contrast, Finding, HypothesisResult, TTest
from analysis.stats.estimates import ALPHA, Alternative, Estimate, holm
from analysis.trials import BlockData
from analysis.wording import (
    LEADS,
    Quantity,
    describe_evidence,
    describe_levels,
    describe_where,
    explain_interval,
    p_clause,
    quantity_of_task,
    sentence_case,
)


@dataclass(frozen=True)
class Hypothesis:
    """That `measure` under the first level of `compare` is greater than, less than, or other than under the second.

    For a protocol's task, `measure` is the task and `block` its dataset. `at` holds other factors at a level. With
    `versus`, which gives one of those factors another level, the hypothesis is about an interaction: the difference
    at `at` minus the difference at `versus`.
    """

    measure: str
    compare: tuple[str, str]
    block: str = ""
    factor: str = ""
    at: Mapping[str, str] = field(default_factory=dict)
    versus: Mapping[str, str] = field(default_factory=dict)
    direction: Alternative = "two-sided"
    smallest_effect: float | None = None

    def statement(self, quantity: Quantity) -> str:
        a, b = describe_levels(self.factor, *self.compare)
        how = {"greater": "higher", "less": "lower", "two-sided": "other"}[self.direction]
        where = describe_where(self.at)
        text = f"{quantity.noun or 'the result'} is {how} with {a} than with {b}{where}"
        if self.direction == "two-sided":
            text = f"{quantity.noun or 'the result'} differs between {a} and {b}{where}"
        if self.versus:
            text = f"{quantity.noun} with {a} minus that with {b} is {how}{where} than{describe_where(self.versus)}"
        text = f"{sentence_case(text)}{f' ({self.block})' if self.block else ''}."
        if self.smallest_effect:
            text += f" The smallest effect of interest is {quantity.scale.amount(self.smallest_effect)}."
        return text


def judge(
    hypotheses: Sequence[Hypothesis], tasks: Sequence[Task], blocks: Sequence[BlockData], with_excluded: bool = False
) -> tuple[HypothesisResult, ...]:
    """Holm's correction runs over all the hypotheses, including any that cannot be tested yet."""
    tested = [_test(each, tasks, blocks, with_excluded) for each in hypotheses]
    findings: list[dict[str, Finding]] = [{} for _ in hypotheses]
    for verdict in LEADS:
        p = np.ones((2, len(hypotheses)))
        for n, (hypothesis, (_, found)) in enumerate(zip(hypotheses, tested, strict=True)):
            if found and (test := getattr(found, verdict)):
                p[:, n] = test.p, _p_equivalence(found.tests_of(verdict), hypothesis.smallest_effect)
        for n, (p_holm, p_equivalence) in enumerate(holm(p).T.tolist()):
            findings[n][verdict] = _finding(hypotheses[n], *tested[n], verdict, p_holm, p_equivalence, len(hypotheses))
    return tuple(
        HypothesisResult(
            f"H{n}", each.statement(quantity), each.block, each.measure, quantity.kind, each.smallest_effect, found, own
        )
        for n, (each, (quantity, found), own) in enumerate(zip(hypotheses, tested, findings, strict=True), start=1)
    )


def _test(
    hypothesis: Hypothesis, tasks: Sequence[Task], blocks: Sequence[BlockData], with_excluded: bool
) -> tuple[Quantity, Contrast | None]:
    for task in tasks:
        if task.name == hypothesis.measure and name_key(hypothesis.block or task.dataset) == name_key(task.dataset):
            rows, pair = task.rows_by_method(None), _spelled(hypothesis.compare, task.method.names)
            found = contrast(task, rows, pair[0], pair[1], hypothesis.direction) if set(pair) <= set(rows) else None
            return quantity_of_task(task.name, task.kind, named=True), found
    for block in blocks:
        for measure, values in block.measures.items():
            if measure.name == hypothesis.measure and name_key(hypothesis.block or block.name) == name_key(block.name):
                quantity = Quantity(measure.title, measure.kind)
                observations = block.observations(values, with_excluded | ~block.excluded)
                if not observations or not {hypothesis.factor, *hypothesis.at} <= set(block.factors):
                    return quantity, None
                pairs = {hypothesis.factor: hypothesis.compare}
                pairs |= {name: (hypothesis.at[name], level) for name, level in hypothesis.versus.items()}
                at = {name: level for name, level in hypothesis.at.items() if name not in pairs}
                return quantity, Tests(measure, observations).contrast(pairs, at, hypothesis.direction)
    return Quantity(hypothesis.measure, "number"), None


def _spelled(names: Sequence[str], known: Sequence[str]) -> list[str]:
    return [{name_key(each): each for each in known}.get(name_key(name), name) for name in names]


def _p_equivalence(tests: Sequence[TTest], smallest: float | None) -> float:
    """Two one-sided tests (Schuirmann 1987) that the difference lies within the smallest effect, either way."""
    if not smallest or not tests:
        return 1.0
    return max(float(Estimate(abs(test.estimate) - smallest, test.se**2, test.df).p("less")) for test in tests)


def _finding(
    hypothesis: Hypothesis,
    quantity: Quantity,
    found: Contrast | None,
    verdict: str,
    p: float,
    p_equivalence: float,
    family: int,
) -> Finding:
    lead = LEADS[verdict]
    if not found or not (test := getattr(found, verdict)):
        reason = (found.t_test_reason or found.new_items_reason) if found else "one of its levels has no answers yet"
        return Finding("untested", None, None, f"{lead}, it cannot be tested: {reason}.")
    smallest = hypothesis.smallest_effect
    low, high = test.ci95 if isinstance(test, TTest) else (0, 0)
    within = f"within ±{quantity.scale.amount(smallest or 0)}"
    if p < ALPHA:
        outcome, claim = (
            "supported",
            "it is supported" + f", but the difference lies {within}" * (p_equivalence < ALPHA),
        )
    elif p_equivalence < ALPHA:
        outcome, claim = "equivalent", f"the two are equivalent: the difference lies {within}"
    elif {"greater": high < 0, "less": low > 0}.get(hypothesis.direction):
        outcome, claim = "opposite", "it is not supported: the difference goes the other way"
    elif smallest:
        outcome, claim = (
            "inconclusive",
            f"it is inconclusive: the data show neither the difference nor that it lies {within}",
        )
    else:
        outcome, claim = "not supported", "it is not supported, which does not show that the two are alike"
    evidence = describe_evidence(found.difference, test, p, quantity.scale, hypothesis.direction, family)
    equivalence = f"; equivalence {p_clause(p_equivalence)}" if smallest and not p < ALPHA <= p_equivalence else ""
    remark = explain_interval(test, p, hypothesis.direction, family) * (outcome != "opposite")
    return Finding(
        outcome, p, p_equivalence if smallest else None, f"{lead}, {claim} ({evidence}{equivalence}).{remark}"
    )
