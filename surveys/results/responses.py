"""Stored answers as tidy responses."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast

from surveys.models import Answer, Participant, Study
from surveys.results.roster import Entry
from surveys.trials.base import Answered, Page, PageKind

REMEMBERED = 20_000
ROW_COLUMNS = ("participant", "dataset", "task", "item", "method", "value", "chance", "side", "position", "seconds")


def answers_by_block(
    study: Study, kind: Participant.Kind, places: Collection[int] | None = None
) -> Iterator[tuple[int, int, list[Answered]]]:
    """(participant's number, block's place, their answers to its questions in the order given), without practice.

    `places` limits the blocks.
    """
    answers = Answer.objects.filter(page__participant__study=study, page__participant__kind=kind, page__kind="question")
    if places is not None:
        answers = answers.filter(page__block__in=list(places))
    rows = answers.order_by("page__participant__number", "page__position").values_list(
        *("page__participant__number", "page__block", "page__position", "seconds", "page__item", "page__method"),
        *(Cast(name, TextField()) for name in ("page__stimuli", "page__facts", "value")),
    )

    # The same pages and answers recur across participants, and decoding each once saves much of the time.
    decode = lru_cache(REMEMBERED)(json.loads)

    @lru_cache(REMEMBERED)
    def page(item: str, method: str, stimuli: str, facts: str) -> Page:
        return Page(PageKind.QUESTION, tuple(json.loads(stimuli)), item, method, json.loads(facts))

    for (number, place), group in groupby(rows.iterator(5000), key=itemgetter(0, 1)):
        yield number, place, [Answered(page(*row[4:8]), decode(row[8]), row[3], row[2]) for row in group]


def tidy_responses(study: Study, kind: Participant.Kind) -> Iterator[dict[str, Any]]:
    """Everyone's rows, whether or not they finished or are excluded."""
    blocks, datasets = study.spec.explanation_blocks, study.spec.dataset_labels()
    for number, place, answers in answers_by_block(study, kind, blocks):
        block, code = blocks[place], Participant.code_for(kind, number)
        for measure in block.measures(answers):
            yield {
                "participant": code,
                "dataset": datasets[place],
                "task": f"{block.ask}:{measure.name}" if measure.name else block.ask,
                "item": measure.source.page.item,
                "method": measure.method,
                "value": measure.value,
                "chance": None if measure.name else block.chance,
                "side": measure.side,
                "position": measure.source.position,
                "seconds": measure.source.seconds,
            }


def tidy_table(
    study: Study, kind: Participant.Kind, entries: Sequence[Entry], further: Iterable[dict[str, Any]] = ()
) -> dict[str, list[Any]]:
    """These and `further` rows as columns, with all that an export needs to give the same numbers."""
    left_out = {entry.code: entry.why_left_out for entry in entries}
    table: dict[str, list[Any]] = {name: [] for name in ROW_COLUMNS}
    # Someone who started after the roster was read is not in it.
    rows = (row for row in chain(tidy_responses(study, kind), further) if row["participant"] in left_out)
    while batch := list(islice(rows, 5000)):
        for name, column in table.items():
            column += map(itemgetter(name), batch)
    declared = study.spec.analysis
    constants = {
        "simulated": int(kind == Participant.Kind.SIMULATED),
        "reference_method": declared.reference,
        "alternative": declared.alternative,
    }
    table["excluded"] = [left_out[code] for code in table["participant"]]
    return table | {name: [value] * len(table["value"]) for name, value in constants.items()}
