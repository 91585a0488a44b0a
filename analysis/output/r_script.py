"""analysis.R: the report's mixed models again, from the exported files, with lme4."""

import re
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files

import numpy as np

from analysis.output.tables import heading
from analysis.results import Analysis, Contrast, MeasureAnalysis, Results
from analysis.stats.formula import NAME, identifier, parse_formula
from analysis.trials import BlockData, TrialData, r_string

RESERVED = {
    "if",
    "else",
    "repeat",
    "while",
    "function",
    "for",
    "in",
    "next",
    "break",
    "TRUE",
    "FALSE",
    "NULL",
    "NA",
    "Inf",
    "NaN",
}


def r_script(results: Results, trials: TrialData) -> str:
    lines = [files("analysis.output").joinpath("templates/helpers.R").read_text("utf-8")]
    for analysis in results.analyses:
        lines += _task(analysis, results)
    for block in trials.blocks:
        lines += _block(block, results)
    return "\n".join(lines) + "\n"


def _task(analysis: Analysis, results: Results) -> Iterator[str]:
    title = f"{analysis.dataset}, {analysis.task}"
    methods = _vector([each.method for each in analysis.methods])
    yield f"\ndata <- task_rows({r_string(analysis.dataset)}, {r_string(analysis.task)}, {methods})"
    if analysis.top_rank:
        yield f"data$value <- {analysis.top_rank + 1} - data$value  # Higher is better, as in the report."
    for c in analysis.contrasts:
        if c.formula:
            rows = (
                f"{'differences' if c.design == 'matched' else 'two_methods'}(data, {r_string(c.a)}, {r_string(c.b)})"
            )
            yield _fit(f"{title}: {c.a} - {c.b}", rows, c.formula)
    if analysis.formula:
        yield "# All the methods in one model, which the report does not fit."
        yield _fit(title, "data", analysis.formula, "binomial" if analysis.kind == "share" else "gaussian")
    yield from _declared(results, heading(analysis))


def _block(block: BlockData, results: Results) -> Iterator[str]:
    factors = _levels({name: labels.names for name, labels in block.factors.items()})
    if all(measure.r for measure in block.measures):
        yield f"\ndata <- block_rows({_vector(block.name.split(' + '))}, {factors})"
        for measure, values in block.measures.items():
            if not np.isnan(values).all():
                yield f"data$`{identifier(measure.name)}` <- as.numeric(with(data, {measure.r}))"
        for found in results.measures:
            if found.block == block.name:
                hypotheses = (
                    each
                    for each in results.hypotheses
                    if each.measure == found.measure and each.block in ("", found.block)
                )
                yield from _measure(found, [each.contrast for each in hypotheses if each.contrast])
        yield from _declared(results, block.name)


def _measure(found: MeasureAnalysis, declared: Sequence[Contrast]) -> Iterator[str]:
    title = f"{found.block}, {found.measure}"
    fits = {}
    if found.formula:
        formulas = {model.family: model.formula for model in found.models}
        fits["data", formulas.get("gaussian", found.formula), "gaussian"] = title
        if found.kind == "share":
            fits["data", formulas.get("binomial", found.formula), "binomial"] = f"{title}, logistic"
    for effect in found.effects:
        if effect.formula:
            fits.setdefault(("data", effect.formula, "gaussian"), f"{title}: {effect.term}")
    for c in (*found.contrasts, *declared):
        if c.formula:
            among = {
                name: own for name, own in c.among.items() if set(own) != {cell.levels[name] for cell in found.cells}
            }
            label = " ".join([f"{title}: {c.a} - {c.b}", *(f"{name}={level}" for name, level in c.at.items())])
            fits.setdefault((f"among(data, {_levels(among)})" if among else "data", c.formula, "gaussian"), label)
    return (_fit(label, *key) for key, label in fits.items())


def _declared(results: Results, block: str) -> Iterator[str]:
    for each in results.models:
        if each.block == block and each.model.converged:
            rows = f"with_covariates(data, {_vector(parse_formula(each.model.formula).names)})"
            yield _fit(f"{block}, declared model", rows, each.model.formula, each.model.family)


def _fit(title: str, rows: str, formula: str, family: str = "gaussian") -> str:
    """The formula is parsed again, so that nothing but names and operators can reach R as code."""
    text = re.sub(NAME, lambda name: f"`{name[0]}`" if name[0] in RESERVED else name[0], str(parse_formula(formula)))
    return f"fit({r_string(title)}, {rows},\n    {text}{', binomial' * (family == 'binomial')})"


def _vector(texts: Sequence[str]) -> str:
    return f"c({', '.join(map(r_string, texts))})"


def _levels(levels: Mapping[str, Sequence[str]]) -> str:
    return f"list({', '.join(f'`{identifier(name)}` = {_vector(own)}' for name, own in levels.items())})"
