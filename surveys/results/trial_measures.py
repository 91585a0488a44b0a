"""A study's trials and questionnaires in the form that the analysis takes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.columns import Labels
from analysis.hypotheses import Hypothesis
from analysis.measures import MeasureSpec
from analysis.responses import Responses
from analysis.stats.estimates import UNBOUNDED
from analysis.trials import BlockData, Scoring, parse_trials
from analysis.wording import quantity_of_task, task_title
from surveys.models import Study
from surveys.results.questionnaires import Replies
from surveys.results.roster import Entry
from surveys.results.trial_table import Columns, item_table
from surveys.sequence import assignment_of
from surveys.spec import StudySpec
from surveys.spec.outcomes import (
    JOIN,
    METHOD,
    QUESTIONNAIRE,
    analysed_blocks,
    between_factors,
    factors_of,
    options_of,
    own_questions,
    resolve,
)
from surveys.trials.question import Question


def declared_hypotheses(study: Study) -> list[Hypothesis]:
    found = []
    for each in study.spec.analysis.hypotheses:
        outcome, factor = resolve(study.spec, each)
        (a, b), held = each.compare, (each.at, each.versus)
        found.append(
            Hypothesis(outcome.measure, (a, b), outcome.block, factor, *held, each.direction, each.smallest_effect)
        )
    return found


def protocol_blocks(spec: StudySpec, entries: Sequence[Entry], responses: Responses) -> Iterator[BlockData]:
    """The protocols' tasks once more, by method and by the between-subject factors, if the study has any."""
    if not (factors := {name: factor.between for name, factor in spec.factors.items() if len(factor.between) > 1}):
        return
    levels = {entry.code: assignment_of(spec, entry.slot).levels for entry in entries}
    for task in responses.tasks:
        if task.dataset in spec.dataset_labels().values():
            people, quantity = task.participant, quantity_of_task(task.name, task.kind, named=True)
            own = {
                name: Labels(np.array([order.index(levels[code][name]) for code in people.names])[people.codes], order)
                for name, order in factors.items()
            }
            meaning = f"The outcome of {task.name} on {task.dataset}."
            measures = {MeasureSpec(task.name, quantity.noun, meaning, quantity.kind, task.bounds): task.value}
            name, unknown = f"{task_title(task.name)} on {task.dataset}, by factor", np.full(len(people), np.nan)
            yield BlockData(name, people, task.item, {METHOD: task.method} | own, measures, unknown, task.excluded, {})


def covariates_of(spec: StudySpec, replies: Replies) -> dict[str, dict[str, Any]]:
    """Each closed answer and each scale, by its name and then the participant's code."""
    questions = [each for each in own_questions(spec) if each.kind.measured_as and not each.multiple]
    found = {each.name: {code: given.get(each.name) for code, given in replies.items()} for each in questions}
    for scale in dict.fromkeys(each.scale for each in questions if each.scale):
        own = [each for each in questions if each.scale == scale]
        found[scale] = {
            code: sum(each.score(given[each.name]) for each in own) / len(own)
            for code, given in replies.items()
            if all(each.name in given for each in own)
        }
    return found


def comparison_rows(spec: StudySpec, table: Columns) -> Iterator[dict[str, Any]]:
    """Preferences and rankings as tidy responses, with the explanations that stood side by side as the methods."""
    for name, blocks in analysed_blocks(spec).items():
        asked = {q.name: (block, q) for block in blocks.values() for q in block.questions if q.kind.compares}
        for row in _rows_of(name, table) if asked else ():
            for block, question in asked.values():
                if (answer := table[question.name][row]) is None:
                    continue
                options, ranks = options_of(spec, block, question), question.kind.measured_as == "ranks"
                shown = table[f"{question.name}_shown"][row].split()
                for option in options:
                    yield {
                        **{column: table[column][row] for column in ("participant", "item", "position")},
                        "dataset": f"{name}: {question.name}",
                        "task": question.type,
                        "method": option,
                        "value": table[f"{question.name}_{option}"][row] if ranks else int(answer == option),
                        "chance": None if ranks else 1 / len(options),
                        "side": chr(ord("A") + shown.index(option)) if option in shown else None,
                        "seconds": None,
                    }


def _rows_of(name: str, table: Columns) -> list[int]:
    names = name.split(JOIN)
    return [row for row, block in enumerate(table["block"]) if block in names]


def trial_blocks(study: Study, table: Columns) -> Iterator[BlockData]:
    """`table` is the trial table."""
    spec = study.spec
    further = _item_columns(study, table) if spec.analysis.model else {}
    for name, blocks in analysed_blocks(spec).items():
        if not (rows := _rows_of(name, table)):
            continue
        own = {column: [cells[row] for row in rows] for column, cells in (further | table).items()}
        own |= {"block": [name] * len(rows), "excluded": list(map(bool, own["excluded"]))}
        factors = factors_of(spec, list(blocks.values()))
        questions: dict[str, Scoring] = {}
        for place, block in blocks.items():
            for question in block.questions:
                options = options_of(spec, block, question)
                # With no factor, the comparison of the explanations says all that there is to say.
                if factors or not question.kind.compares:
                    questions |= _scorings(question, options, has_classes=bool(study.items[place][0].options))
            questions |= _scales(block.questions)
        for column in own:
            if column.startswith("requested_") and not column.endswith("_after") and column not in questions:
                questions[column] = Scoring("flag", text="Where the part was on offer, the share who asked for it.")
        questions = {key: each for key, each in questions.items() if key in own or each.parts}
        yield from parse_trials(own, factors, questions=questions, source=f"Block {name}").blocks


def _item_columns(study: Study, table: Columns) -> Columns:
    items = item_table(study)
    place = {key: row for row, key in enumerate(zip(items["block"], items["item"], strict=True))}
    rows = [place[key] for key in zip(table["block"], table["item"], strict=True)]
    taken = {name.lower() for name in table}
    return {name: [cells[row] for row in rows] for name, cells in items.items() if name.lower() not in taken}


def _scorings(question: Question, options: Sequence[str] = (), has_classes: bool = True) -> dict[str, Scoring]:
    name, text = question.name, question.text
    kind: Any = "decision" if has_classes else "estimate"
    return {
        "decision": {name: Scoring(kind, question.against)},
        "number": {name: Scoring("rating", bounds=_bounds(question), text=text)},
        "choice": {} if question.multiple else {name: Scoring("choice", text=text, options=tuple(options))},
        "ranks": {
            f"{name}_{each}": Scoring("rating", bounds=(1, len(options)), text=f"{text} (rank of {each}; 1 is best)")
            for each in options
        },
    }.get(question.kind.measured_as, {})


def _bounds(question: Question) -> tuple[float, float]:
    if question.kind.has_points:
        return 1, len(question.labels)
    low, high = question.minimum, question.maximum
    return UNBOUNDED[0] if low is None else low, UNBOUNDED[1] if high is None else high


def _scales(questions: Sequence[Question]) -> dict[str, Scoring]:
    return {
        each.scale: Scoring(
            "scale", bounds=_bounds(each), parts={q.name: q.reverse for q in questions if q.scale == each.scale}
        )
        for each in questions
        if each.scale
    }


def questionnaire_block(spec: StudySpec, entries: Sequence[Entry], replies: Replies) -> Iterator[BlockData]:
    """Scales and single ratings are compared between the conditions. A number, such as an age, only if declared."""
    declared, asked = {each.measure for each in spec.analysis.hypotheses}, own_questions(spec)
    questions = _scales(asked)
    for each in asked:
        if each.kind.measured_as == "number" and not each.scale and (each.kind.is_rating or each.name in declared):
            questions |= _scorings(each)
    people = [entry for entry in entries if entry.code in replies]
    if not (questions and people and (factors := between_factors(spec))):
        return
    levels = [_between_levels(spec, entry.slot) for entry in people]
    # The questions' names are the researcher's, so they may be those of a trial table's own columns.
    columns = {name: f"answer {n}" for n, name in enumerate(each.name for each in asked)}
    table = {column: [replies[entry.code].get(name) for entry in people] for name, column in columns.items()}
    table |= {name: [each[name] for each in levels] for name in factors}
    table |= {"participant": [entry.code for entry in people], "excluded": [not entry.counts for entry in people]}
    table |= {name: [QUESTIONNAIRE] * len(people) for name in ("block", "item")}
    questions = {
        name: replace(
            each, kind="scale", parts={columns[part]: back for part, back in (each.parts or {name: False}).items()}
        )
        for name, each in questions.items()
    }
    (block,) = parse_trials(table, factors, questions=questions).blocks
    # They are not in trials.csv, so the R script has no expression for them.
    yield replace(block, measures={replace(measure, r=""): values for measure, values in block.measures.items()})


def _between_levels(spec: StudySpec, slot: int) -> Mapping[str, str]:
    assignment = assignment_of(spec, slot)
    arms = (block.arm(assignment) for block in spec.explanation_blocks.values() if block.design == "between")
    return {METHOD: next(arms, ""), **assignment.levels}
