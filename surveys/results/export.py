"""The anonymous export: no recruitment id, secret link, date or time of day."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from analysis.output.r_script import r_script
from analysis.output.table import csv_file, csv_lines, file_of
from surveys.models import Study
from surveys.results.description import describe_study
from surveys.results.report import study_results
from surveys.results.study_answers import StudyAnswers
from surveys.results.trial_measures import covariates_of
from surveys.results.trial_table import item_table, with_protocol_decisions
from surveys.spec import StudySpec
from surveys.spec.outcomes import own_questions
from surveys.trials.question import Question

RESPONSES = {
    "participant": "A code in order of arrival",
    "dataset": "The dataset, numbered where two blocks ask the same question about it",
    "task": "The protocol, or `prefer` or `rank` in a block of trials; `task:measure` is a further measure",
    "item": "What the question was about; the numbers are places among the held-out examples",
    "method": "The explanation method; `none` is the prediction alone",
    "value": "The outcome. In `rank_trust` and `rank` it is the rank as given, 1 being best; "
    "in `simulate` after minus before; in a `seconds` or `rating` measure that number; elsewhere 1 is right or yes",
    "chance": "The value expected of someone who guesses",
    "side": "Where the right answer, or the ranked panel, stood",
    "position": "The page's place in the participant's sequence, from 0",
    "seconds": "From when the pictures were ready, less hidden-tab time; without JavaScript, since the page before",
    "excluded": "Why the participant does not count; blank if they do",
    "simulated": "1 if the answer comes from a script",
    "reference_method": "The method that the study declared as its reference",
    "alternative": "The direction that the study declared for the reference",
}
TRIALS = {
    "participant": "As in responses.csv",
    "block": "The block's name",
    "item": "The item's id",
    "position": "The trial's place in the block for this participant, from 1",
    "truth": "The right answer",
    "prediction": "The model's answer",
    "confidence": "The model's confidence; `model_confidence` if a factor or a question has that name",
    "seconds_1": "The time on the first step; `seconds_2` and so on are the later steps",
    "requested_PART": "1 if a part on offer was asked for; `requested_PART_after` is after how many seconds",
    "method": "In a protocol's rows, the explanation method; `final` is then the answer",
    "excluded": "Why the participant does not count; blank if they do",
    "simulated": "1 if the answer comes from a script",
}
PARTICIPANTS = {
    "participant": "As in responses.csv",
    "condition": "The between-subjects arm; blank if everyone got the same",
    "outcome": "`counted`, or why not",
    "exclusion": "The reason that was recorded for an exclusion",
    "flags": "Signs of careless answering, which exclude nobody by themselves",
    "progress": "The share of pages done",
    "minutes": "From consent to completion",
}
REPLIES = {
    "participant": "As in responses.csv",
    "excluded": "Why the participant does not count; blank if they do",
    "question": "The question's name",
    "value": "A rating from 1 as given, a number, a text, or the option chosen, with a row for each of several",
    "score": "A rating as it enters its scale, reversed where declared",
}


def export_files(answers: StudyAnswers) -> dict[str, bytes]:
    study, kind, entries = answers.study, answers.kind, answers.entries
    people = ((e.code, e.condition, e.outcome, e.exclusion, "; ".join(e.flags), e.progress, e.minutes) for e in entries)
    items = item_table(study)
    return {
        **_counted_and_all("responses", {name: answers.tidy[name] for name in RESPONSES}),
        **_counted_and_all("trials", with_protocol_decisions(answers.trials, study, kind, entries)),
        "items.csv": _csv(items, zip(*items.values(), strict=True)),
        "participants.csv": _csv(PARTICIPANTS, people),
        **_questionnaire_files(answers),
        **_model_files(answers),
        "codebook.md": _codebook(study, describe_study(study, kind, entries)).encode(),
    }


def _counted_and_all(name: str, table: Mapping[str, list[Any]]) -> dict[str, bytes]:
    lines = list(csv_lines(chain([table], zip(*table.values(), strict=True))))
    counted = (line for line, why in zip(lines, ["", *table["excluded"]], strict=True) if not why)
    return {f"{name}.csv": file_of(counted), f"{name}_all.csv": file_of(lines)}


def _model_files(answers: StudyAnswers) -> dict[str, bytes]:
    """The script has the formulas that the report ended up with, so it takes the analysis to write it."""
    if not answers.counted:
        return {}
    results, trials = study_results(answers)
    files = {"analysis.R": r_script(results, trials).encode()}
    spec = answers.study.spec
    if spec.analysis.model and (covariates := covariates_of(spec, answers.replies)):
        rows = ([entry.code, *(each.get(entry.code) for each in covariates.values())] for entry in answers.entries)
        files["covariates.csv"] = _csv(["participant", *covariates], rows)
    return files


def _questionnaire_files(answers: StudyAnswers) -> dict[str, bytes]:
    """Free text has a file of its own, because only there can people have named themselves."""
    questions = {question.name: question for question in own_questions(answers.study.spec)}
    rows: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
    for entry in answers.entries:
        for name, value in answers.replies.get(entry.code, {}).items():
            question = questions[name]
            score = question.score(value) if question.kind.has_points else None
            rows["questionnaires.csv" if question.kind.measured_as else "free_text.csv"] += [
                (entry.code, entry.why_left_out, name, each, score)
                for each in (value if question.multiple else [value])
            ]
    return {name: _csv(REPLIES, each) for name, each in rows.items()}


def _csv(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> bytes:
    return csv_file(chain([header], rows))


def _codebook(study: Study, description: str) -> str:
    return "\n\n".join(
        [
            f"# Codebook of the study {study.slug}",
            description,
            "Files are UTF-8 with a byte-order mark. "
            "Text that a spreadsheet would run as a formula has an apostrophe put in front of it.",
            "## responses.csv and responses_all.csv",
            "One row for each participant, task, item and method, without practice questions. responses.csv holds the "
            "participants who count; responses_all.csv also holds those who did not complete or were excluded. "
            "`xaistudy analyze_results --csv FILE` gives the study's results from either, and from the second also "
            "the results without exclusions.",
            _definitions(RESPONSES),
            "## trials.csv and trials_all.csv",
            "One row for each participant and trial, of those who count and of everyone. Practice blocks are there "
            "too. A question of type text holds what people typed, so read it before publishing.",
            _definitions(TRIALS | _trial_columns(study.spec)),
            "## items.csv",
            "One row for each block and item of the trials, with the further columns of the items' own table.",
            _definitions({name: TRIALS[name] for name in ("block", "item")}),
            "## analysis.R",
            "Fits the report's mixed models with lme4: run `Rscript analysis.R` in this folder. If the study declared "
            "a model of its own, covariates.csv has each participant's closed answers and scales for it.",
            "## participants.csv",
            _definitions(PARTICIPANTS),
            *_describe_questions(own_questions(study.spec)),
        ]
    )


def _trial_columns(spec: StudySpec) -> dict[str, str]:
    columns = {
        name: f"A factor {'between' if f.between else 'within'} subjects: {', '.join(f.levels)}"
        for name, f in spec.factors.items()
    }
    for question in (question for block in spec.trial_blocks.values() for question in block.questions):
        points = "; ".join(f"{n} is {label}" for n, label in enumerate(question.labels, start=1))
        sides = f". Columns that start with `{question.name}_` hold the ranks or the side, and the order shown"
        meaning = f"The answer ({question.type}) to: {question.text}" + f" ({points})" * bool(question.kind.has_points)
        columns[question.name] = " ".join((meaning + sides * question.kind.compares).replace("|", "/").split())
    return columns


def _describe_questions(questions: Sequence[Question]) -> Iterator[str]:
    if questions:
        yield "## questionnaires.csv and free_text.csv"
        yield "Everyone's answers to the study's own questions. Read the free text before publishing it."
        yield _definitions(REPLIES)
    for question in questions:
        scale = f", scale {question.scale}" * bool(question.scale) + ", reversed" * question.reverse
        options = "".join(f"\n{number}. {label}" for number, label in enumerate(question.labels, start=1))
        yield f"### {question.name} ({question.type}{scale})\n\n{question.text}\n{options}"


def _definitions(columns: dict[str, str]) -> str:
    rows = (f"| `{name}` | {meaning} |\n" for name, meaning in columns.items())
    return "| Column | Meaning |\n| --- | --- |\n" + "".join(rows)
