"""The tables of a trial table's measures, of hypotheses and of mixed models."""

import math
from functools import partial

from analysis.output.table import COUNT, Column, Table, decimal
from analysis.results import Contrast, HypothesisResult, MeasureAnalysis
from analysis.stats.mixed import MixedModel
from analysis.wording import Scale, degrees, describe_f_test, describe_where, measure_title, p_value

FAMILIES = {"gaussian": "linear", "binomial": "logistic"}


def measure_heading(found: MeasureAnalysis) -> str:
    return f"{measure_title(found.title)}, {found.block}"


def comparison_label(contrast: Contrast) -> str:
    factor = "" if contrast.factor == "method" else f"{contrast.factor}: "
    return f"{factor}{contrast.a} − {contrast.b}{describe_where(contrast.at)}"


def measure_tables(found: MeasureAnalysis) -> dict[str, Table]:
    tables = {
        "cells": _cells(found),
        "effects": _effects(found),
        "contrasts": _contrasts(found, simple=False),
        "simple-contrasts": _contrasts(found, simple=True),
        "by-advice": _by_advice(found),
    }
    for model in found.models:
        tables[f"{FAMILIES[model.family]}-model"] = model_table(measure_heading(found), model)
    return {name: table for name, table in tables.items() if table.rows or name.endswith("model")}


def hypotheses_table(hypotheses: tuple[HypothesisResult, ...]) -> Table:
    columns = [
        *map(Column, ("Name", "Hypothesis", "Examples", "Outcome")),
        Column("Diff.", str),
        Column("95% CI", str),
        Column("p", p_value),
        Column("p, equivalence", p_value),
    ]
    rows = []
    for each in hypotheses:
        scale, found = Scale(each.kind), each.contrast
        for name, own in each.verdicts.items():
            interval = getattr(getattr(found, name, None), "ci95", None)
            lead = (each.name, each.statement if name == "these_examples" else "", name.partition("_")[0], own.outcome)
            difference = found and scale.difference(found.difference)
            rows.append((*lead, difference, interval and scale.interval(interval), own.p_holm, own.p_equivalence))
    return Table("Hypothesis tests", columns, rows, "The p-values are Holm-adjusted over the hypotheses.")


def model_table(heading: str, model: MixedModel) -> Table:
    logistic = model.family == "binomial"
    number = partial(decimal, digits=3)
    columns = [
        Column("Coefficient"),
        Column("Log-odds" if logistic else "Estimate", number),
        Column("SE", number),
        Column("95% CI", lambda bounds: " to ".join(map(number, bounds)), interval=True),
        Column("Odds ratio", decimal) if logistic else Column("df", degrees),
        Column("p", p_value),
    ]
    rows = [
        (name, each.estimate, each.se, each.ci95, math.exp(min(each.estimate, 50)) if logistic else each.df, each.p)
        for name, each in model.coefficients.items()
        if not model.problem
    ]
    notes = [f"{model.formula}, on {model.n_rows:,} answers."]
    if model.dropped:
        notes.append(f"Dropped because the variance came to zero: {', '.join(model.dropped)}.")
    if model.problem:
        notes.append(f"It gives no verdict, because {model.problem}.")
    else:
        deviations = ", ".join(f"{term} {value:.3g}" for term, value in model.standard_deviations.items())
        tests = "; ".join(f"{term}, {describe_f_test(test)}" for term, test in model.terms.items())
        notes += [f"Standard deviations: {deviations}." * bool(deviations), f"Type III tests: {tests}." * bool(tests)]
        if any(":" in name for name in model.terms):
            notes.append("A factor's own coefficient holds at the first level of the factors that it interacts with.")
    return Table(f"{heading}: {FAMILIES[model.family]} mixed model", columns, rows, " ".join(filter(None, notes)))


def _cells(found: MeasureAnalysis) -> Table:
    scale = Scale(found.kind)
    columns = [
        *map(Column, found.cells[0].levels),
        Column("Participants", COUNT),
        Column("Trials", COUNT),
        Column("Mean", scale.level),
        Column("SD", scale.number),
        Column("95% CI", scale.interval, interval=True),
    ]
    rows = [(*c.levels.values(), c.n_participants, c.n_trials, c.mean, c.sd, c.ci95) for c in found.cells]
    note = f"{found.meaning} " + "Means of the means of the participants who have such a trial." * (found.n_items > 1)
    return Table(f"{measure_heading(found)}: cells", columns, rows, note.strip())


def _by_advice(found: MeasureAnalysis) -> Table:
    scale = Scale(found.kind)
    columns = [*map(Column, found.cells[0].levels)]
    for advice in ("right", "wrong"):
        columns += [Column(f"Advice {advice}", scale.level), Column(f"95% CI, {advice}", scale.interval, interval=True)]
    rows = []
    for cell in filter(lambda cell: cell.by_advice, found.cells):
        means = map(cell.by_advice.get, ("right", "wrong"))
        rows.append((*cell.levels.values(), *(value for m in means for value in (m and m.mean, m and m.ci95))))
    return Table(f"{measure_heading(found)}: by whether the advice was right", columns, rows)


def _effects(found: MeasureAnalysis) -> Table:
    columns = [
        Column("Effect"),
        Column("F", decimal),
        Column("df", degrees),
        Column("Error df", degrees),
        Column("p", p_value),
        Column("p, Holm", p_value),
        Column("p, new examples", p_value),
    ]
    rows = [
        (" × ".join(e.factors), e.f, e.df, e.df_error, e.p, e.p_holm, e.verdicts["new_examples"].p)
        for e in found.effects
    ]
    notes = [
        "ANOVA of participants' means, with equal weights on the cells and without assuming equal variances. "
        "The verdicts use the unadjusted p; Holm's correction is over the effects in this table."
    ]
    notes += [f"No test where {reason}." for reason in dict.fromkeys(filter(None, (e.reason for e in found.effects)))]
    notes += why_min_f([effect.mixed_model_reason for effect in found.effects])
    width = len(columns) - (found.n_items == 1)
    return Table(f"{measure_heading(found)}: effects", columns[:width], [row[:width] for row in rows], " ".join(notes))


def why_min_f(reasons: list[str | None]) -> list[str]:
    return [f"Min F' stands in for the mixed model where {reason}." for reason in dict.fromkeys(filter(None, reasons))]


def _contrasts(found: MeasureAnalysis, simple: bool) -> Table:
    scale = Scale(found.kind)
    columns = [
        Column("Comparison"),
        Column("Diff.", scale.signed),
        Column("95% CI", scale.interval, interval=True),
        Column("d", decimal),
        Column("t", decimal),
        Column("df", degrees),
        Column("p", p_value),
        Column("p, new examples", p_value),
    ]
    rows = [
        (
            comparison_label(c),
            c.difference,
            c.t_test and c.t_test.ci95,
            c.effect_size and c.effect_size.value,
            *((c.t_test.t, c.t_test.df, c.t_test.p_holm) if c.t_test else (None,) * 3),
            c.verdicts["new_examples"].p,
        )
        for c in found.contrasts
        if bool(c.at) == simple
    ]
    notes = [
        f"Differences are in{scale.unit}." if scale.unit else "",
        "Each is averaged over the other factors." * (not simple and len(found.effects) > 1),
        "The p-values are Holm-adjusted over each factor's comparisons; intervals are unadjusted.",
        "Cohen's d is the difference over the standard deviation of participants' means within a cell.",
    ]
    title = "comparisons at each level of the other factors" if simple else "comparisons"
    return Table(f"{measure_heading(found)}: {title}", columns, rows, " ".join(filter(None, notes)))
