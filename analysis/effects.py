"""One measure of a block of trials: its cells, the factors' effects, and the contrasts between their levels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from analysis.columns import name_key
from analysis.contrasts import model_t_test, t_test, with_holm
from analysis.measures import MeasureSpec
from analysis.results import CellMean, Contrast, Effect, EffectSize, Mean, MeasureAnalysis
from analysis.stats.crossed import design_formula, fit_design, model_f_test, why_no_model
from analysis.stats.estimates import Alternative, holm, one_sample
from analysis.stats.factorial import Observations, crossed_part, estimate_of, f_test, term_weights, terms_of
from analysis.stats.formula import identifier
from analysis.stats.mixed import Family, MixedModel
from analysis.stats.pairing import FEW_ITEMS
from analysis.trials import BlockData
from analysis.wording import Quantity, with_effect_verdicts, with_verdicts

LARGEST_INTERACTION = 4
MAX_SIMPLE_CONTRASTS = 24
# A fit takes longer with more participants, and adds less: min F' then has nearly the model's power.
MANY_PARTICIPANTS = 500
MAX_LOGISTIC_TRIALS = 12_000
FEW = "a cell has fewer than two participants"
NO_VARIANCE = "the result is the same for every participant, so there is no variance"
FEW_SHARED = "the answers are not about two or more items in each cell"


class Tests:
    """The tests of one measure. Those that need the same model share its fit."""

    def __init__(self, measure: MeasureSpec, observations: Observations, why_no_models: str | None = None) -> None:
        self.why_no_models = why_no_models
        self.measure = measure
        self.observations = observations
        self._fits: dict[tuple[object, ...], MixedModel] = {}

    def model(self, part: Observations, term: Sequence[str] = (), family: Family = "gaussian") -> MixedModel:
        formula = design_formula(part, identifier(self.measure.name), term)
        key = (formula, family, len(part.value), *(labels.names for labels in part.factors.values()))
        if key not in self._fits:
            self._fits[key] = fit_design(part, formula, family)
        return self._fits[key]

    def effect(self, term: Sequence[str]) -> Effect:
        described = Effect(":".join(term), tuple(term))
        if not (part := crossed_part(self.observations, term)):
            return replace(described, reason="some combination of its levels has no answers")
        weights = term_weights(part, term)
        differences = weights @ part.means
        if not (over_participants := part.over_participants(weights)):
            return replace(described, reason=FEW)
        if not (test := f_test("anova", differences, over_participants)):
            return replace(described, reason="the answers vary too little to test it")
        described = replace(described, f=test.f, df=test.df, df_error=test.df_error, p=test.p)
        over_items = part.over_items(weights)
        if not over_items or not (min_f := f_test("min_f", differences, over_participants + over_items)):
            return replace(described, new_items_reason="there are too few items")
        few = round(sum(df for _, df in over_items)) + 1 < FEW_ITEMS + len(weights) - 1
        by_item = f_test("by_item_f", differences, over_items) if few else None
        if few and not by_item:
            return replace(described, new_items_reason="there are too few items")
        described = replace(described, new_items=min_f, by_item=by_item)
        if reason := why_no_model(part) or self.why_no_models:
            return replace(described, mixed_model_reason=reason)
        model = self.model(part, term)
        found = model_f_test(model, part, weights, min_f.df_error or np.inf)
        reason = None if found else model.problem or "some combination of levels has no answers"
        return replace(described, mixed_model=found, mixed_model_reason=reason, formula=model.formula)

    def contrast(
        self, pairs: Mapping[str, Sequence[str]], at: Mapping[str, str], alternative: Alternative = "two-sided"
    ) -> Contrast | None:
        """The first factor's a minus its b. With a second pair, how much larger that is at its a than at its b.

        None if a level has no answers.
        """
        among = {name: tuple(pair[::-1]) for name, pair in pairs.items()} | {name: (at[name],) for name in at}
        part = self.observations.at(among)
        if not part or not (part := crossed_part(part, list(pairs))):
            return None
        (factor, (a, b)), *_ = pairs.items()
        sign = np.prod([1 if part.factors[name].names[1] == pair[0] else -1 for name, pair in pairs.items()])
        weights = sign * term_weights(part, list(pairs))
        difference, within = (weights @ part.means).item(), factor in part.within(part.participant)
        described = Contrast(
            a=a,
            b=b,
            difference=difference,
            design="rotated" if within else "between",
            n_participants=int(part.participant.max() + 1),
            n_left_out=0,
            n_shared_items=int(part.item.max() + 1),
            headline="t_test",
            factor=factor,
            at=dict(at),
            among=among,
        )
        if not (over_participants := part.over_participants(weights)):
            return replace(described, t_test_reason=FEW, new_items_reason=FEW)
        span = float(np.ptp(self.measure.bounds)) * len(pairs)
        estimate = estimate_of(difference, over_participants)
        if not (test := t_test("paired_t" if within else "welch_t", estimate, alternative, span)):
            return replace(described, t_test_reason=NO_VARIANCE, new_items_reason=NO_VARIANCE)
        spread = np.sqrt(np.mean(np.nanvar(part.participant_means, axis=0, ddof=1)))
        described = replace(described, t_test=test, effect_size=EffectSize("cohens_d", float(difference / spread)))
        if not (over_items := part.over_items(weights)):
            return replace(described, new_items_reason=FEW_SHARED)
        over_both = estimate_of(difference, over_participants + over_items)
        few = round(sum(df for _, df in over_items)) + 1 < FEW_ITEMS
        described = replace(
            described,
            new_items=t_test("min_f", over_both, alternative, span),
            by_item=t_test("by_item_t", estimate_of(difference, over_items), alternative, span) if few else None,
        )
        if reason := why_no_model(part) or self.why_no_models:
            return replace(described, mixed_model_reason=reason)
        return model_t_test(described, self.model(part, list(pairs)), part, weights, alternative, span)


def analyze_measure(
    block: BlockData, measure: MeasureSpec, kept: np.ndarray, reference: str | None, *, full: bool, primary: bool
) -> MeasureAnalysis | None:
    """None if no trial that is `kept` has the measure. `full` adds the simple contrasts and the models' tables.

    A logistic fit takes forty times as long as a linear one, so only a `primary` measure gets one.
    """
    values = block.measures[measure]
    if not (observations := block.observations(values, kept)):
        return None
    skipped = not primary and len(block.participant.names) > MANY_PARTICIPANTS
    why = f"a secondary measure has over {MANY_PARTICIPANTS} participants, with whom the two differ little"
    tests, quantity = Tests(measure, observations, why if skipped else None), Quantity(measure.title, measure.kind)
    factors = [name for name, labels in observations.factors.items() if len(labels.names) > 1]
    families: list[list[tuple[str, tuple[str, str], dict[str, str]]]] = [
        [(name, pair, {}) for pair in _pairs(observations, name, reference)] for name in factors
    ]
    simple = [
        [(name, pair, at) for at in _other_levels(observations, name, factors) for _, pair, _ in family]
        for name, family in zip(factors, families, strict=True)
    ]
    if full and sum(map(len, simple)) <= MAX_SIMPLE_CONTRASTS:
        families += simple
    contrasts = []
    for planned in families:
        family = [found for name, pair, at in planned if (found := tests.contrast({name: pair}, at))]
        contrasts += [with_verdicts(each, quantity, "two-sided", len(family)) for each in with_holm(family)]
    effects = [tests.effect(term) for term in terms_of(factors) if len(term) <= LARGEST_INTERACTION]
    adjusted = holm(np.array([effect.p for effect in effects], float)).tolist()
    effects = [replace(e, p_holm=None if e.p is None else p) for e, p in zip(effects, adjusted, strict=True)]
    formula, models = design_formula(observations, identifier(measure.name)), []
    if full and formula.random and not (skipped or why_no_model(observations)):
        models.append(tests.model(observations))
        if primary and measure.kind == "share" and len(observations.value) <= MAX_LOGISTIC_TRIALS:
            models.append(tests.model(observations, family="binomial"))
    return MeasureAnalysis(
        block=block.name,
        measure=measure.name,
        title=measure.title,
        meaning=measure.meaning,
        kind=measure.kind,
        n_participants=int(observations.participant.max() + 1),
        n_items=int(observations.item.max() + 1),
        n_trials=len(observations.value),
        within=tuple(observations.within(observations.participant)),
        cells=_cells(block, measure, observations, kept),
        effects=tuple(with_effect_verdicts(effect, quantity, contrasts) for effect in effects),
        contrasts=tuple(contrasts),
        formula=str(formula) if formula.random else None,
        models=tuple(models),
    )


def _pairs(observations: Observations, factor: str, reference: str | None) -> list[tuple[str, str]]:
    """The reference against each other level, or else each later level against each earlier one."""
    levels = observations.factors[factor].names
    if chosen := next((level for level in levels if name_key(level) == name_key(reference or "")), None):
        return [(chosen, level) for level in levels if level != chosen]
    return [(later, earlier) for earlier, later in combinations(levels, 2)]


def _other_levels(observations: Observations, factor: str, factors: Sequence[str]) -> list[dict[str, str]]:
    """Each combination of the other factors' levels. Comparing at each is how an interaction is read."""
    others = {name: observations.factors[name].names for name in factors if name != factor}
    return [dict(zip(others, levels, strict=True)) for levels in product(*others.values())] if others else []


def _cells(
    block: BlockData, measure: MeasureSpec, observations: Observations, kept: np.ndarray
) -> tuple[CellMean, ...]:
    by_advice = {
        name: dict(_means(part, measure))
        for name, flag in (("right", 1), ("wrong", 0))
        if (part := block.observations(block.measures[measure], kept & (block.advice_right == flag)))
    }
    return tuple(
        CellMean(
            **vars(mean),
            levels=dict(zip(observations.factors, levels, strict=True)),
            by_advice={
                name: means[levels] for name, means in by_advice.items() if len(by_advice) > 1 and levels in means
            },
        )
        for levels, mean in _means(observations, measure)
    )


def _means(observations: Observations, measure: MeasureSpec) -> Iterator[tuple[tuple[str, ...], Mean]]:
    for cell, n_trials in enumerate(np.bincount(observations.cell).tolist()):
        means = observations.participant_means[:, cell]
        means = means[~np.isnan(means)]
        sd, ci95 = (
            (float(means.std(ddof=1)), one_sample(means).ci95(measure.bounds)) if len(means) > 1 else (None, None)
        )
        levels = tuple(labels.at(cell) for labels in observations.cell_levels.values())
        yield levels, Mean(float(means.mean()), sd, ci95, len(means), n_trials)
