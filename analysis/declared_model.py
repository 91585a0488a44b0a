"""The researcher's own formula, fitted to each block or task that has its columns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from analysis.columns import Labels, combined
from analysis.errors import AnalysisError
from analysis.responses import Task
from analysis.results import DeclaredModel, Verdict
from analysis.stats.estimates import ALPHA
from analysis.stats.formula import Formula, identifier, names_in, parse_formula
from analysis.stats.mixed import Family, MixedModel, fit_formula, read_variables
from analysis.trials import BlockData
from analysis.wording import describe_f_test, is_measure, task_title

Covariates = Mapping[str, Mapping[str, Any]]
"""By the covariate's name, then the participant's."""


def fit_declared(
    text: str, tasks: Sequence[Task], blocks: Sequence[BlockData], covariates: Covariates
) -> tuple[DeclaredModel, ...]:
    formula, fitted = parse_formula(text), []
    known: dict[str, Any] = {}
    for label, columns, kept in _tables(tasks, blocks):
        people = columns["participant"]
        for covariate, values in covariates.items():
            cells = np.array([values.get(person) for person in people.names], object)[people.codes]
            columns.setdefault(identifier(covariate), cells)
        known |= columns
        # A table's headers are read without regard to letter case.
        columns |= {
            name: columns[name.lower()] for name in formula.names if name not in columns and name.lower() in columns
        }
        if set(formula.names) <= set(columns):
            fitted.append(_fit(label, formula, columns, np.flatnonzero(kept)))
    if fitted:
        return tuple(fitted)
    missing = ", ".join(name for name in formula.names if name not in known) or "all of the formula's columns"
    problem = f"no block has {missing} (the columns are {', '.join(known)})"
    return (DeclaredModel("", MixedModel(str(formula), "gaussian", 0, problem), {}, ""),)


def _tables(tasks: Sequence[Task], blocks: Sequence[BlockData]) -> Iterator[tuple[str, dict[str, Any], np.ndarray]]:
    for task in tasks:
        if not is_measure(task.name):
            columns = {
                name: getattr(task, name) for name in ("participant", "item", "method", "value", "seconds", "position")
            }
            yield f"{task_title(task.name)}, {task.dataset}", columns, ~task.excluded
    for block in blocks:
        if len(block.item.names) == 1:  # A questionnaire's answers enter as covariates.
            continue
        columns = {**block.columns, **block.factors, "participant": block.participant, "item": block.item}
        columns |= {measure.name: values for measure, values in block.measures.items()}
        columns["advice_right"] = block.advice_right
        yield block.name, {identifier(name): cells for name, cells in columns.items()}, ~block.excluded


def _fit(name: str, formula: Formula, columns: Mapping[str, Any], rows: np.ndarray) -> DeclaredModel:
    try:
        variables = {key: each.take(rows) for key, each in read_variables(columns, formula).items()}
        outcome = np.asarray(variables[names_in(formula.response)[0]], object)
        family: Family = "binomial" if all(each in (0, 1) or each != each for each in set(outcome.flat)) else "gaussian"
        model = fit_formula(variables, formula, family)
    except AnalysisError as error:
        return DeclaredModel(name, MixedModel(str(formula), "gaussian", len(rows), str(error).rstrip(".")), {}, "")
    verdicts = {
        term: Verdict(
            test.p < ALPHA,
            f"In this model, {term} has {'an' if test.p < ALPHA else 'no clear'} effect ({describe_f_test(test)}).",
            test.p,
        )
        for term, test in model.terms.items()
        if not model.problem
    }
    return DeclaredModel(name, model, verdicts, _missing_slopes(formula, columns, rows))


def _missing_slopes(formula: Formula, columns: Mapping[str, Any], rows: np.ndarray) -> str:
    """Without a slope that the design supports, a model counts repeated answers as fresh evidence."""
    missing = []
    for unit in ("participant", "item"):
        codes = combined([columns[unit].codes[rows]])
        present = {
            name for term in formula.random if unit in term.group for name in (*term.group, *names_in(term.slopes))
        }
        for name in names_in(" ".join(formula.fixed)):
            if not isinstance(factor := columns[name], Labels) or name in present:
                continue
            if codes.max() < combined([codes, factor.codes[rows]]).max() < 0.8 * len(rows):
                missing.append(f"{name} over {unit}s")
    if not missing:
        return ""
    return (
        f"The formula has no random slope of {' or '.join(missing)}, so its p-values for that factor may be too small."
    )
