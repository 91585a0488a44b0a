"""A study's results with everything that its report says about the study."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

from django.db.models import Max, Sum

from analysis.output import Section, render_report, result_files
from analysis.procedure import analyze
from analysis.responses import Task
from analysis.results import Results
from analysis.trials import BlockData, TrialData
from surveys import files
from surveys.errors import StudyError
from surveys.models import Participant, Study
from surveys.results.deletion import deletion_sections
from surveys.results.description import describe_study
from surveys.results.flow import flow_section
from surveys.results.questionnaires import questionnaire_section
from surveys.results.roster import Entry
from surveys.results.sources import StudyTables, study_answers, study_tables, why_no_results
from surveys.results.trial_measures import covariates_of, declared_hypotheses
from surveys.spec.outcomes import own_questions
from surveys.storage import written_whole


@dataclass(frozen=True)
class Report:
    results: Results
    title: str
    sections: Sequence[Section] = ()
    methods: str = ""

    def html(self) -> str:
        return render_report(self.results, self.title, sections=self.sections, methods=self.methods)

    def files(self) -> dict[str, bytes]:
        return result_files(self.results, self.title, sections=self.sections, methods=self.methods)


def study_results(
    study: Study,
    kind: Participant.Kind,
    entries: Sequence[Entry],
    tables: StudyTables,
    reference: str | None = None,
    chance: float | None = None,
) -> tuple[Results, TrialData]:
    """With the trials that they rest on."""
    responses, trials = study_answers(study, kind, entries, tables)
    declared, count = study.spec.analysis, sum(entry.counts for entry in entries)
    parts: list[Task | BlockData] = [*(responses.tasks if responses else ()), *trials.blocks]
    if all(part.excluded.all() for part in parts):
        return Results(kind == Participant.Kind.SIMULATED, count, len(entries) - count), trials
    results = analyze(
        responses,
        trials=replace(trials, reference=declared.reference),
        reference=reference,
        chance=chance,
        hypotheses=declared_hypotheses(study),
        model=declared.model,
        covariates=covariates_of(study.spec, tables.replies) if declared.model else None,
    )
    return results, trials


def study_report(
    study: Study,
    kind: Participant.Kind,
    entries: Sequence[Entry],
    reference: str | None = None,
    chance: float | None = None,
) -> Report:
    if reason := why_no_results(study, kind, entries):
        raise StudyError(reason)
    tables = study_tables(study, kind, entries)
    results, _ = study_results(study, kind, entries, tables, reference, chance)
    sections = [*deletion_sections(study, results), flow_section(entries)]
    if questions := own_questions(study.spec):
        sections.append(questionnaire_section(questions, tables.replies, entries))
    return Report(results, study.spec.title, sections, describe_study(study, kind, entries))


def report_page(study: Study, kind: Participant.Kind, entries: Sequence[Entry]) -> bytes:
    """The report as it was last made, unless anything that it rests on has changed.

    An answer moves its participant on, and a new run of simulated participants has new keys.
    """
    moved = study.participants.filter(kind=kind).aggregate(Max("pk"), Max("started_at"), Sum("position"))
    state = [version("xaistudy"), study.spec.as_data(), study.frozen_hash, study.artifacts, moved, entries]
    stamp = hashlib.sha256(json.dumps(state, default=str).encode()).digest()
    path = files.kept_reports(study.pk) / kind
    try:
        if (page := path.read_bytes()).startswith(stamp):
            return page.removeprefix(stamp)
    except FileNotFoundError:
        pass
    page = study_report(study, kind, entries).html().encode()
    with written_whole(path) as file:
        file.write(stamp + page)
    return page
