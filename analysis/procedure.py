"""The analysis from end to end: each dataset and task, and each block and measure, on its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, cast, get_args

import numpy as np

from analysis.columns import name_key
from analysis.contrasts import contrast, with_holm
from analysis.declared_model import Covariates, fit_declared
from analysis.effects import analyze_measure
from analysis.errors import AnalysisError
from analysis.hypotheses import Hypothesis, judge
from analysis.responses import Responses, Task, parse_responses
from analysis.results import Analysis, MeasureAnalysis, Results
from analysis.stats.crossed import design_formula
from analysis.stats.estimates import Alternative
from analysis.stats.factorial import Observations
from analysis.summaries import check_bias, friedman_test, summarize_items, summarize_method
from analysis.trials import BlockData, TrialData
from analysis.wording import is_measure, quantity_of_task, with_verdicts

# The ACD paper's question is a choice of two, so a table with no chance column still gets its chance line.
KNOWN_CHANCE = {"choose_model": 0.5}


def analyze(
    responses: Responses | Any = None,
    *,
    trials: TrialData | None = None,
    reference: str | None = None,
    alternative: str | None = None,
    chance: float | None = None,
    hypotheses: Sequence[Hypothesis] = (),
    model: str = "",
    covariates: Covariates | None = None,
) -> Results:
    """Analyses responses, parsed or as any table that `parse_responses` takes, and `trials` from `parse_trials`.

    `reference` is compared with each other method or level; without one, all pairs are. `alternative` is "two-sided",
    or "greater" or "less" for the reference method. Both default to what the responses declare. `chance` is for tasks
    that have no chance level of their own. `model` is a formula, which may name `covariates` of the participants.
    """
    if responses is None:
        responses = Responses((), (), 0, False, None, None)
    elif not isinstance(responses, Responses):
        responses = parse_responses(responses)
    if chance is not None and not np.isfinite(chance):
        raise AnalysisError(f"The chance level must be a number, not {chance}.")
    trials = trials or TrialData(())
    level, levels = (
        reference or trials.reference or responses.reference,
        [n for b in trials.blocks for f in b.factors.values() for n in f.names],
    )
    if name_key(reference or "") in set(map(name_key, levels)) - set(map(name_key, responses.methods)):
        reference = None
    elif reference and not responses.tasks:
        raise AnalysisError(
            f"No trial has the level {reference!r}. The levels are: {', '.join(dict.fromkeys(levels))}."
        )
    reference, direction = _hypothesis(responses, reference, alternative)
    everything, blocks = [_with_chance(task, chance) for task in responses.tasks], trials.blocks
    included = [task.included() for task in everything if not task.excluded.all()]
    parts: list[Task | BlockData] = [*everything, *blocks]
    counted = {name for part in parts for name in part.participant.take(np.flatnonzero(~part.excluded)).names}
    if not counted:
        raise AnalysisError("Every answer is excluded, so there is nothing to analyse.")
    any_excluded = any(part.excluded.any() for part in parts)
    return Results(
        simulated=responses.simulated or trials.simulated,
        n_participants=len(counted),
        n_excluded=len({name for part in parts for name in part.participant.names} - counted),
        n_gaps=responses.n_gaps,
        analyses=tuple(_analyze(task, reference, direction) for task in included),
        analyses_with_excluded=tuple(_analyze(task, reference, direction) for task in everything if any_excluded),
        hypotheses=judge(hypotheses, included, blocks),
        hypotheses_with_excluded=judge(hypotheses, everything, blocks, with_excluded=True) if any_excluded else (),
        measures=tuple(_measures(blocks, level, hypotheses, with_excluded=False)),
        measures_with_excluded=tuple(_measures(blocks, level, hypotheses, with_excluded=True)) if any_excluded else (),
        models=fit_declared(model, everything, blocks, covariates or {}) if model else (),
        notes=trials.notes,
    )


def _measures(
    blocks: Sequence[BlockData], reference: str | None, hypotheses: Sequence[Hypothesis], with_excluded: bool
) -> Iterator[MeasureAnalysis]:
    """The primary measures are those of the hypotheses, or else each block's first."""
    for block in blocks:
        declared = {each.measure for each in hypotheses if each.block in ("", block.name)}
        for place, measure in enumerate(block.measures):
            primary = measure.name in declared if hypotheses else place == 0
            kept = with_excluded | ~block.excluded
            if found := analyze_measure(block, measure, kept, reference, full=not with_excluded, primary=primary):
                yield found


def _hypothesis(responses: Responses, reference: str | None, alternative: str | None) -> tuple[str | None, Alternative]:
    declared = responses.reference
    # In a young study nobody may have met the declared reference yet.
    known = declared if declared and name_key(declared) in map(name_key, responses.methods) else None
    chosen = responses.find_method(name) if (name := reference or known) else None
    # A declared direction is about the declared reference, and does not pass to another.
    if alternative is None and name_key(chosen or "") == name_key(declared or ""):
        alternative = responses.alternative
    alternative = (alternative or "two-sided").lower()
    if alternative not in get_args(Alternative):
        raise AnalysisError(f"The alternative is {alternative!r}; it must be two-sided, greater or less.")
    if alternative != "two-sided" and not chosen:
        raise AnalysisError(f"The alternative {alternative!r} needs a reference method to be about.")
    return chosen, cast(Alternative, alternative)


def _with_chance(task: Task, chance: float | None) -> Task:
    level = KNOWN_CHANCE.get(task.name, None if is_measure(task.name) else chance)
    return task if level is None else replace(task, chance=np.nan_to_num(task.chance, nan=level))


def _analyze(task: Task, reference: str | None, alternative: Alternative) -> Analysis:
    rows = task.rows_by_method(reference)
    if reference not in rows:
        reference = None
    if reference is None or is_measure(task.name):
        alternative = "two-sided"
    pairs = [(a, b) for a, b in combinations(rows, 2) if reference in (None, a)]
    family = with_holm([contrast(task, rows, a, b, alternative) for a, b in pairs])
    friedman, friedman_reason = friedman_test(task, rows)
    observations = Observations(task.participant.codes, task.item.codes, task.value, {"method": task.method})
    formula = design_formula(observations, "value")
    quantity = quantity_of_task(task.name, task.kind)
    return Analysis(
        dataset=task.dataset,
        task=task.name,
        kind=task.kind,
        top_rank=task.top_rank,
        n_participants=len(task.participant.names),
        n_items=len(task.item.names),
        n_answers=len(task.value),
        chance=None if np.isnan(task.chance).any() else round(float(task.chance.mean()), 12),
        reference=reference,
        alternative=alternative,
        methods=tuple(summarize_method(task, method, own) for method, own in rows.items()),
        contrasts=tuple(with_verdicts(each, quantity, alternative, len(family)) for each in family),
        friedman=friedman,
        friedman_reason=friedman_reason,
        items=summarize_items(task, rows),
        bias=check_bias(task),
        formula=str(formula) if formula.random else None,
    )
