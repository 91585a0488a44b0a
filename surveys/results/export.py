"""The anonymous export: no recruitment id, secret link, date or time of day."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from analysis.output.table import csv_file
from surveys.models import Participant, Study
from surveys.results.description import describe_study
from surveys.results.questionnaires import questions_of, replies_of
from surveys.results.responses import tidy_table
from surveys.results.roster import Entry
from surveys.trials.question import Question

RESPONSES = {
    "participant": "A code in order of arrival",
    "dataset": "The dataset, numbered where two blocks ask the same question about it",
    "task": "The question type; `type:measure` is a further measure of it",
    "item": "What the question was about; the numbers are places among the held-out examples",
    "method": "The explanation method; `none` is the prediction alone",
    "value": "The outcome. In `rank_trust` it is the rank as given, 1 being best; "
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


def export_files(study: Study, kind: Participant.Kind, entries: Sequence[Entry]) -> dict[str, bytes]:
    table = tidy_table(study, kind, entries)
    columns = [table[name] for name in RESPONSES]
    counted = (row for row, why in zip(zip(*columns, strict=True), table["excluded"], strict=True) if not why)
    people = ((e.code, e.condition, e.outcome, e.exclusion, "; ".join(e.flags), e.progress, e.minutes) for e in entries)
    return {
        "responses.csv": _csv(RESPONSES, counted),
        "responses_all.csv": _csv(RESPONSES, zip(*columns, strict=True)),
        "participants.csv": _csv(PARTICIPANTS, people),
        "codebook.md": _codebook(study, kind, entries).encode(),
    } | _questionnaire_files(study, kind, entries)


def _questionnaire_files(study: Study, kind: Participant.Kind, entries: Sequence[Entry]) -> dict[str, bytes]:
    """Free text has a file of its own, because only there can people have named themselves."""
    questions, replies = {q.name: q for q in questions_of(study)}, replies_of(study, kind)
    rows: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
    for entry in entries:
        for name, value in replies.get(entry.code, {}).items():
            question = questions[name]
            score = question.score(value) if question.type == "likert" else None
            rows["free_text.csv" if question.type == "text" else "questionnaires.csv"] += [
                (entry.code, entry.why_left_out, name, each, score)
                for each in (value if question.multiple else [value])
            ]
    return {name: _csv(REPLIES, each) for name, each in rows.items()}


def _csv(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> bytes:
    return csv_file(chain([header], rows))


def _codebook(study: Study, kind: Participant.Kind, entries: Sequence[Entry]) -> str:
    return "\n\n".join(
        [
            f"# Codebook of the study {study.slug}",
            describe_study(study, kind, entries),
            "Files are UTF-8 with a byte-order mark. "
            "Text that a spreadsheet would run as a formula has an apostrophe put in front of it.",
            "## responses.csv and responses_all.csv",
            "One row for each participant, task, item and method, without practice questions. responses.csv holds the "
            "participants who count; responses_all.csv also holds those who did not complete or were excluded. "
            "`xaistudy analyze_results --csv FILE` gives the study's results from either, and from the second also "
            "the results without exclusions.",
            _definitions(RESPONSES),
            "## participants.csv",
            _definitions(PARTICIPANTS),
            *_describe_questions(questions_of(study)),
        ]
    )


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
