"""Every test of one method against another."""

from dataclasses import replace

import numpy as np

from analysis.responses import Task
from analysis.results import Contrast, EffectSize, PaperTest, Permutation, TTest
from analysis.stats.crossed import design_formula, fit_design, model_estimate, why_no_model
from analysis.stats.estimates import Alternative, Estimate, hedges_g, holm, pooled
from analysis.stats.factorial import Observations
from analysis.stats.mixed import MixedModel
from analysis.stats.pairing import matched_rows, pair
from analysis.stats.permutation import sign_flip

ADJUSTED_TESTS = ("t_test", "permutation", "new_items", "by_item", "mixed_model")


def t_test(name: str, estimate: Estimate, alternative: Alternative = "two-sided", span: float = np.inf) -> TTest | None:
    """None when there is no variance. `span` is the largest difference that is possible."""
    if not estimate.variance > 0:
        return None
    se = float(np.sqrt(estimate.variance))
    return TTest(
        name,
        float(estimate.t),
        float(estimate.df),
        float(estimate.p(alternative)),
        estimate.ci95((-span, span)),
        float(estimate.mean),
        se,
    )


def contrast(
    task: Task, rows: dict[str, np.ndarray], a: str, b: str, alternative: Alternative, with_model: bool = True
) -> Contrast:
    pairing = pair(task.participant.codes, task.item.codes, rows[a], rows[b])
    sample = pairing.sample(task.value)
    described = Contrast(
        a=a,
        b=b,
        difference=float(sample.a.mean() - sample.b.mean()),
        design=pairing.design,
        n_participants=pairing.n_participants,
        n_left_out=pairing.n_left_out,
        n_shared_items=int(pairing.shared_items.sum()),
    )
    if not pairing.testable:
        reason = f"fewer than two participants saw {'one of the' if sample.between else 'both'} methods"
        return replace(
            described, t_test_reason=reason, permutation_reason=reason, new_items_reason=reason, paper_reason=reason
        )

    span = np.ptp(task.bounds)
    estimate, tails = sample.estimate(), sample.permutation()
    by_participant = t_test("welch_t" if sample.between else "paired_t", estimate, alternative, span)
    effect_size = by_item = min_f = None
    if by_participant and sample.between:
        effect_size = EffectSize("hedges_g", hedges_g(sample.a, sample.b))
    elif by_participant:
        effect_size = EffectSize("d_z", by_participant.t / pairing.n_participants**0.5)
    if not pairing.why_not_new_items:
        over_items, over_both = pairing.over_items(task.value, sample, estimate)
        min_f = t_test("min_f", over_both, alternative, span)
        by_item = None if pairing.trusts_min_f else t_test("by_item_t", over_items, alternative, span)
    paper, paper_reason = _paper_test(task, rows[a], rows[b], "less" if alternative == "less" else "greater")
    no_variance = "the result is the same for every participant"
    tested = replace(
        described,
        headline="t_test" if by_participant and pairing.trusts_t else "permutation",
        effect_size=effect_size,
        t_test=by_participant,
        t_test_reason=None if by_participant else f"{no_variance}, so there is no variance",
        permutation=Permutation("relabel" if sample.between else "sign_flip", tails.p(alternative), tails.exact),
        new_items=min_f,
        by_item=by_item,
        new_items_reason=None if min_f else pairing.why_not_new_items or f"{no_variance} and item",
        paper=paper,
        paper_reason=paper_reason,
    )
    if not (min_f and with_model):
        return tested
    observations, weights = pairing.observations(task.participant.codes, task.value)
    if why := why_no_model(observations):
        return replace(tested, mixed_model_reason=why)
    model = fit_design(observations, design_formula(observations, "value" if observations.factors else "difference"))
    return model_t_test(tested, model, observations, weights, alternative, span)


def model_t_test(
    tested: Contrast, model: MixedModel, part: Observations, weights: np.ndarray, alternative: Alternative, span: float
) -> Contrast:
    """Adds the mixed model's test to a contrast that has min F', or the reason why the model gives none."""
    estimate = model_estimate(model, part, weights, tested.new_items.df) if tested.new_items else None
    test = t_test("mixed_model", estimate, alternative, span) if estimate else None
    reason = None if test else model.problem or "some combination of levels has no answers"
    return replace(tested, mixed_model=test, mixed_model_reason=reason, formula=model.formula)


def with_holm(family: list[Contrast]) -> list[Contrast]:
    """Adjusts each kind of test over the contrasts that have it."""
    family = list(family)
    for name in ADJUSTED_TESTS:
        # A comparison without a model still counts in the models' family, through the test that stands in for it.
        stand_in = "new_items" if name == "mixed_model" else name
        tests = {n: test for n, each in enumerate(family) if (test := getattr(each, name) or getattr(each, stand_in))}
        for (n, test), p in zip(tests.items(), holm(np.array([test.p for test in tests.values()])), strict=True):
            if getattr(family[n], name):
                family[n] = replace(family[n], **{name: replace(test, p_holm=float(p))})
    return family


def _paper_test(
    task: Task, rows_a: np.ndarray, rows_b: np.ndarray, side: Alternative
) -> tuple[PaperTest | None, str | None]:
    if task.kind == "rank":
        rows_a, rows_b = matched_rows(task.participant.codes, task.item.codes, rows_a, rows_b)
        if not len(rows_a):
            return None, "no ranking holds both methods"
        tails = sign_flip(task.value[rows_a] - task.value[rows_b])
        return PaperTest("permutation_within_rankings", tails.p(side), side, tails.p("two-sided")), None
    estimate = pooled(task.value[rows_a], task.value[rows_b])
    if not (test := t_test("pooled_t", estimate, side)):
        return None, "the answers do not vary under either method"
    return PaperTest(test.test, test.p, side, float(estimate.p("two-sided")), test.t, test.df), None
