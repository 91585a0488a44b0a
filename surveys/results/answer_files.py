"""Responses for the analysis, from a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from analysis.columns import header_key
from analysis.responses import COLUMNS, OPTIONAL_COLUMNS, Responses, parse_responses
from analysis.stats.formula import parse_formula
from analysis.trials import OPTIONAL_TRIAL_COLUMNS, SECONDS, TRIAL_COLUMNS, TrialData, parse_trials
from explain.readers.tables import DataTable, read_table


def read_responses(path: Path, encoding: str | None = None) -> tuple[Responses, Sequence[str]]:
    """With the reader's notes on what it assumed or left out."""
    table = read_table(path, COLUMNS, optional=OPTIONAL_COLUMNS, every_column=True, encoding=encoding)
    unused = [name for name in table.columns if name not in (*COLUMNS, *OPTIONAL_COLUMNS)]
    notes = [*table.notes, *[f"These columns were not used: {', '.join(unused)}."] * bool(unused)]
    return parse_responses(
        _with_numbers(table, ("value", "chance", "seconds", "position")), rows=table.place, source=path.name
    ), notes


def read_trials(
    path: Path, model: str, encoding: str | None, factors: Sequence[str], ratings: Sequence[str], decisions: Any
) -> tuple[TrialData, Sequence[str]]:
    asked = [*TRIAL_COLUMNS, *factors, *ratings]
    table = read_table(path, asked, optional=OPTIONAL_TRIAL_COLUMNS, every_column=True, encoding=encoding)
    options: dict[str, Any] = {
        "ratings": ratings,
        "decisions": decisions,
        "covariates": parse_formula(model).names if model else (),
    }
    times = (name for name in table.columns if SECONDS.fullmatch(header_key(name)))
    numbers = [*ratings, *times, *("truth", "prediction", "first", "final") * (decisions == "numbers")]
    return parse_trials(
        _with_numbers(table, numbers), factors, rows=table.place, source=path.name, **options
    ), table.notes


def _with_numbers(table: DataTable, names: Sequence[str]) -> dict[str, Sequence[Any]]:
    """Only the file as a whole can tell whether 1.422 has a decimal point or a thousands separator."""
    return {
        name: table.numbers(name) if name in names and table.holds_numbers(name) else cells
        for name, cells in table.columns.items()
    }
