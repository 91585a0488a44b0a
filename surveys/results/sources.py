"""Responses for the analysis, from a study or from a file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from analysis.columns import header_key
from analysis.errors import AnalysisError
from analysis.responses import COLUMNS, OPTIONAL_COLUMNS, Responses, parse_responses
from analysis.stats.formula import parse_formula
from analysis.trials import OPTIONAL_TRIAL_COLUMNS, SECONDS, TRIAL_COLUMNS, TrialData, parse_trials
from explain.readers.tables import DataTable, read_table
from surveys.errors import StudyError
from surveys.models import Participant, Study
from surveys.results.questionnaires import Replies, replies_of
from surveys.results.responses import tidy_table
from surveys.results.roster import Entry
from surveys.results.trial_measures import comparison_rows, protocol_blocks, study_trials
from surveys.results.trial_table import Columns, trial_table


@contextmanager
def plain_errors() -> Iterator[None]:
    """`analysis` knows nothing of studies, so its errors become theirs here."""
    try:
        yield
    except AnalysisError as error:
        raise StudyError(str(error)) from error


def kind_of(simulated: bool) -> Participant.Kind:
    return Participant.Kind.SIMULATED if simulated else Participant.Kind.REAL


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


@dataclass(frozen=True)
class StudyTables:
    """A study's answers as they are read from the database, for the export and the analysis alike."""

    trials: Columns
    replies: Replies
    tidy: Columns


def study_tables(study: Study, kind: Participant.Kind, entries: Sequence[Entry]) -> StudyTables:
    trials, replies = trial_table(study, kind, entries), replies_of(study, kind)
    return StudyTables(trials, replies, tidy_table(study, kind, entries, comparison_rows(study.spec, trials)))


def study_answers(
    study: Study, kind: Participant.Kind, entries: Sequence[Entry], tables: StudyTables
) -> tuple[Responses | None, TrialData]:
    """The protocols' responses, and the measures of the trials and the questionnaires."""
    responses = parse_responses(tables.tidy, source=f"Study {study.slug!r}") if tables.tidy["value"] else None
    found = study_trials(study, kind, entries, tables.trials, tables.replies)
    by_factor = protocol_blocks(study.spec, entries, responses) if responses else ()
    return responses, replace(found, blocks=(*by_factor, *found.blocks))


def why_no_results(study: Study, kind: Participant.Kind, entries: Sequence[Entry]) -> str:
    """Empty when someone counts."""
    if any(entry.counts for entry in entries):
        return ""
    whose = " from simulated participants" if kind == Participant.Kind.SIMULATED else ""
    if not entries:
        return f"The study {study.slug!r} has no answers{whose} yet."
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in Counter(e.outcome for e in entries).items())
    return (
        f"The study {study.slug!r} has no answers{whose} that count yet ({outcomes}). "
        "A participant counts once they complete it, unless they are excluded."
    )


def require_results(study: Study, kind: Participant.Kind, entries: Sequence[Entry]) -> None:
    """For commands, which can also point to the option that would give results."""
    if not (reason := why_no_results(study, kind, entries)):
        return
    if kind == Participant.Kind.SIMULATED:
        reason += f" Make some with: simulate_participants {study.slug}"
    elif study.participants.filter(kind=Participant.Kind.SIMULATED).exists():
        reason += " Add --simulated for its simulated participants."
    raise StudyError(reason)
