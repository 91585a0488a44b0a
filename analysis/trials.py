"""The trial table: checked once, then split into one `BlockData` of measures for each of its blocks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Literal

import numpy as np

from analysis.columns import MISSING, Labels, RawColumn, Rows, combined, header_key, name_key, place_in, read_columns
from analysis.errors import AnalysisError
from analysis.measures import OF_CLASSES, OF_NUMBERS, Decisions, MeasureSpec
from analysis.stats.estimates import UNBOUNDED
from analysis.stats.factorial import Observations
from analysis.stats.formula import identifier

TRIAL_COLUMNS = ("participant", "item", "truth", "prediction", "final")
OPTIONAL_TRIAL_COLUMNS = ("first", "block", "position", "excluded", "simulated")
SECONDS = re.compile(r"seconds(_\w+)?|\w+_seconds")
BASELINES = ("none", "no_model", "control", "baseline", "no", "false", "without", "hidden")
MAX_FACTORS = 10
MAX_LEVELS = 50
MAX_CELLS = 256
MAX_BLOCKS = 50


@dataclass(frozen=True)
class Scoring:
    """How a column of answers is scored.

    A `decision` among classes and an `estimate` of a number are scored `against` a column. A `rating` is any number
    taken as it is, and a `flag` is 0 or 1.
    A `choice` gives the share of each of its `options`. A `scale` is the mean of its `parts`.
    """

    kind: Literal["decision", "estimate", "rating", "flag", "choice", "scale"]
    against: Literal["truth", "prediction"] = "truth"
    bounds: tuple[float, float] = UNBOUNDED
    text: str = ""
    options: tuple[str, ...] = ()
    parts: Mapping[str, bool] = field(default_factory=dict)
    """Columns of ratings, and whether each is reversed within the bounds."""


@dataclass(frozen=True)
class BlockData:
    """Every array has one entry a trial."""

    name: str
    participant: Labels
    item: Labels
    factors: Mapping[str, Labels]
    measures: Mapping[MeasureSpec, np.ndarray]
    advice_right: np.ndarray
    """1, 0, or NaN where that is not known."""
    excluded: np.ndarray
    columns: Mapping[str, Sequence[Any]]
    """The table's own cells, for a declared model's covariates."""

    def observations(self, values: np.ndarray, kept: np.ndarray) -> Observations | None:
        if not (kept := kept & ~np.isnan(values)).any():
            return None
        return Observations(self.participant.codes, self.item.codes, values, self.factors).take(kept)


@dataclass(frozen=True)
class TrialData:
    blocks: tuple[BlockData, ...]
    simulated: bool = False
    reference: str = ""
    """The declared level to compare each other one with."""
    notes: tuple[str, ...] = ()
    """What the reader assumed or left out, for the report to say."""


def parse_trials(
    table: Any,
    factors: Sequence[str] | Mapping[str, Sequence[str]] = (),
    *,
    questions: Mapping[str, Scoring] | None = None,
    ratings: Sequence[str] = (),
    decisions: Literal["classes", "numbers"] | None = None,
    covariates: Sequence[str] = (),
    rows: Rows = None,
    source: str | None = None,
) -> TrialData:
    """Checks a mapping of columns, a DataFrame or an iterable of dicts, with one row a participant and trial.

    `factors` may give each factor's levels in order. Without `questions`, the answers are `first` and `final`, which
    hold `decisions` of the kind that they look like, and the `ratings`. Any other column that is not among the
    `covariates` is listed as unused. `rows` and `source` are the rows' numbers and the file's name, for messages.
    """
    place, lead = place_in(source, rows), f"{source}: " if source else ""
    asked = [*factors, *(ratings if questions is None else (name for name in questions if not questions[name].parts))]
    required = [*(TRIAL_COLUMNS if questions is None else TRIAL_COLUMNS[:2]), *map(header_key, asked)]
    cells = read_columns(table, required, lead)
    if len({identifier(header_key(name)) for name in asked}) < len(asked) or set(factors) & set(TRIAL_COLUMNS[:2]):
        raise AnalysisError("Name each factor and rating once, and neither participant nor item as one.")
    if len(factors) > MAX_FACTORS:
        raise AnalysisError(f"There are {len(factors)} factors; the limit is {MAX_FACTORS}.")
    # Empty rows at the end of a spreadsheet are no trials.
    filled = np.any([RawColumn(name, cells[name]).labels().codes >= 0 for name in required], axis=0)
    if not filled.any():
        raise AnalysisError(f"{lead}There are no trials to analyse.")
    used = {*required, *TRIAL_COLUMNS, *OPTIONAL_TRIAL_COLUMNS, *map(header_key, covariates)}
    unused = [name for name in cells if not (name in used or identifier(name) in used or SECONDS.fullmatch(name))]
    notes = [f"These columns were not used: {', '.join(unused)}."] if unused and questions is None else []

    names = RawColumn("block", cells.get("block", ["trials"] * len(filled))).labels()
    if len(names.names) > MAX_BLOCKS:
        raise AnalysisError(f"{lead}There are {len(names.names)} blocks; the limit is {MAX_BLOCKS}.")
    blocks = []
    for code in dict.fromkeys(names.codes[filled].tolist()):
        reader = _Reader(cells, np.flatnonzero(filled & (names.codes == code)).tolist(), place)
        name, own = names.names[code] if code >= 0 else "trials", questions
        if own is None:
            numbers = decisions == "numbers" if decisions else reader.looks_numeric()
            if numbers and not decisions:
                notes.append(f"The answers in {name} were read as numbers to estimate, not as classes.")
            own = dict.fromkeys(filter(cells.get, ("first", "final")), Scoring("estimate" if numbers else "decision"))
            reader.check_spelling(numbers)
            own |= dict.fromkeys(ratings, Scoring("rating"))
        blocks.append(reader.block(name, factors, own))
    simulated = "simulated" in cells and bool(RawColumn("simulated", cells["simulated"], place).flags().any())
    return TrialData(tuple(blocks), simulated, notes=tuple(notes))


class _Reader:
    """The rows of one block."""

    def __init__(self, cells: Mapping[str, list[Any]], rows: list[int], place: Any) -> None:
        whole = len(rows) == len(cells["item"])
        self.cells = {name: column if whole else [column[row] for row in rows] for name, column in cells.items()}
        self.size = len(rows)
        self.place = lambda row: place(rows[row])
        self._whole_table = cells, rows, place

    def column(self, name: str) -> RawColumn:
        return RawColumn(name, self.cells.get(header_key(name), [""] * self.size), self.place)

    def block(self, name: str, factors: Any, questions: Mapping[str, Scoring]) -> BlockData:
        participant, item = self._filled("participant"), self._filled("item")
        levels = {each: self._factor(each, factors[each] if isinstance(factors, Mapping) else ()) for each in factors}
        levels = {each: labels for each, labels in levels.items() if labels.names}
        if (count := np.prod([len(labels.names) for labels in levels.values()])) > MAX_CELLS:
            raise AnalysisError(f"The factors {', '.join(levels)} make {count} cells; the limit is {MAX_CELLS}.")
        self._refuse_duplicates([participant, item, *levels.values(), self.column("position").labels()])
        numbers = any(question.kind == "estimate" for question in questions.values())
        truth, prediction = self._values(["truth", "prediction"], numbers=False)
        advice_right = np.where(np.isnan(truth + prediction) | numbers, np.nan, truth == prediction)
        measures = dict(chain(self._of_decisions(questions), self._of_others(questions), self._of_seconds()))
        # Whether a column holds reasons or says yes and no shows only in the whole table.
        cells, rows, place = self._whole_table
        excluded = RawColumn("excluded", cells.get("excluded", [""] * len(cells["item"])), place).flags(reasons=True)
        return BlockData(name, participant, item, levels, measures, advice_right, excluded[rows], self.cells)

    def looks_numeric(self) -> bool:
        """Classes can be numbered, as digits are. Estimates are fractions, or seldom hit a truth or a prediction."""
        names = ["truth", "prediction", "final"]
        if not all(self.column(name).holds_numbers for name in names):
            return False
        truth, prediction, final = (values[~np.isnan(values)] for values in self._values(names, numbers=True))
        fractions = np.any(np.concatenate([truth, prediction, final]) % 1)
        strange = final[~np.isin(final, [*truth, *prediction])]
        return bool(fractions or (len(set(strange)) > 2 and len(strange) > 0.1 * len(final)))

    def check_spelling(self, numbers: bool) -> None:
        """Answers of yes and no beside truths of 1 and 0 would all count as wrong."""
        names = ["truth", "prediction", "first", "final"]
        found = [set(values[~np.isnan(values)]) for values in self._values(names, numbers)]
        for name, own in zip(names, found, strict=True):
            others = set().union(*(each for each in found if each is not own))
            if not numbers and (len(own) > 1 or (own and self.size >= 10)) and others and not own & others:
                examples = ", ".join(map(repr, self.column(name).labels().names[:3]))
                raise AnalysisError(
                    f"{self.place(0)}: the {name} holds {examples}, which no other of {', '.join(names)} holds. "
                    "Write the classes in the same way in each."
                )

    def _filled(self, name: str) -> Labels:
        labels = self.column(name).labels()
        if len(blank := np.flatnonzero(labels.codes < 0)):
            raise AnalysisError(f"{self.place(blank[0])}: the {name} is blank.")
        return labels

    def _factor(self, name: str, order: Sequence[str]) -> Labels:
        """A factor that is blank throughout does not apply to the block."""
        if not (labels := self.column(name).labels()).names:
            return labels
        if len(labels.names) > MAX_LEVELS:
            raise AnalysisError(f"The factor {name} has {len(labels.names)} levels; the limit is {MAX_LEVELS}.")
        return self._filled(name).ordered(order or [each for each in labels.names if each.lower() in BASELINES])

    def _refuse_duplicates(self, keys: Sequence[Labels]) -> None:
        trial = combined([labels.codes + 1 for labels in keys])
        first = np.unique(trial, return_index=True)[1][trial]
        if len(repeats := np.flatnonzero(first != np.arange(self.size))):
            row = repeats[0]
            raise AnalysisError(
                f"{self.place(row)}: duplicate of {self.place(first[row]).rpartition(', ')[2].lower()} (participant "
                f"{keys[0].at(row)!r}, item {keys[1].at(row)!r}). Keep one of the two, or if the item was asked twice, "
                "add a column that tells the trials apart: a factor, block or position."
            )

    def _values(self, names: Sequence[str], numbers: bool) -> list[np.ndarray]:
        """The columns as numbers, or as codes that are equal wherever the classes are."""
        if numbers:
            return [self.column(name).numbers() for name in names]
        codes: dict[str, float] = dict.fromkeys(MISSING, np.nan)
        return [
            np.array([codes.setdefault(_class_key(text), len(codes)) for text in column.texts], float)[column.codes]
            for column in map(self.column, names)
        ]

    def _of_decisions(self, questions: Mapping[str, Scoring]) -> Iterator[tuple[MeasureSpec, np.ndarray]]:
        """`final` has the measures of reliance. Any other decision has only its accuracy, or its error."""
        decisions = {name: each for name, each in questions.items() if each.kind in ("decision", "estimate")}
        for name, question in sorted(decisions.items(), key=lambda each: each[0] != "final"):
            numbers = question.kind == "estimate"
            first = "first" if "first" in decisions else ""
            trials = Decisions(*self._values([question.against, "prediction", first, name], numbers))
            definitions = OF_NUMBERS if numbers else OF_CLASSES
            if name == "final" and question.against == "truth":
                yield from ((each.measure, each(trials)) for each in definitions)
                continue
            main = definitions[0].measure
            r = main.r.replace("truth", question.against).replace("final", f"`{identifier(name)}`")
            meaning = main.meaning.replace("final answers", f"answers to {name}").replace("final answer", name)
            if question.against == "prediction":
                meaning = meaning.replace("right", "the model's prediction").replace("truth", "model's prediction")
            own = replace(main, meaning=meaning, r=r)
            if name != "final":
                own = replace(own, name=f"{name}_{main.name}", title=f"{main.title} on “{name}”")
            yield own, definitions[0](trials)

    def _of_others(self, questions: Mapping[str, Scoring]) -> Iterator[tuple[MeasureSpec, np.ndarray]]:
        for name, question in questions.items():
            meaning = f"The answer to {f'“{question.text}”' if question.text else name}."
            if question.kind == "rating":
                measure = MeasureSpec(name, name, meaning, "number", question.bounds, f"number(`{identifier(name)}`)")
                yield measure, self.column(name).numbers()
            elif question.kind == "flag":
                yield (
                    MeasureSpec(name, name.replace("_", " "), question.text, r=f"number(`{identifier(name)}`)"),
                    self.column(name).numbers(),
                )
            elif question.kind == "choice":
                chosen = self.column(name).labels()
                # Of two options, the second's share says nothing more.
                for option in question.options[: 1 if len(question.options) == 2 else MAX_LEVELS]:
                    r = f"`{identifier(name)}` == {r_string(option)}"
                    measure = MeasureSpec(f"{name}:{option}", f"the share choosing {option} in “{name}”", meaning, r=r)
                    hits = np.array([*(name_key(each) == name_key(option) for each in chosen.names), np.nan])
                    yield measure, hits[chosen.codes]
            elif question.kind == "scale":
                turn, ratings, terms = sum(question.bounds), [], []
                for part, reverse in question.parts.items():
                    ratings.append(turn - self.column(part).numbers() if reverse else self.column(part).numbers())
                    terms.append(f"{turn:g} - " * reverse + f"number(`{identifier(part)}`)")
                if len(terms) > 1:
                    meaning = f"The mean of {len(terms)} ratings, reversed where declared, where all were given."
                r = f"({' + '.join(terms)}) / {len(terms)}"
                yield MeasureSpec(name, name, meaning, "number", question.bounds, r), np.mean(ratings, axis=0)

    def _of_seconds(self) -> Iterator[tuple[MeasureSpec, np.ndarray]]:
        if steps := ["seconds"] if "seconds" in self.cells else list(filter(SECONDS.fullmatch, self.cells)):
            times = np.array([self.column(name).numbers() for name in steps])
            r = f"total({', '.join(f'`{identifier(name)}`' for name in steps)})"
            measure = MeasureSpec("seconds", "time", "The seconds that a trial took.", "seconds", (0, np.inf), r)
            yield measure, np.where(np.isnan(times).all(axis=0), np.nan, np.nansum(times, axis=0))


def _class_key(text: str) -> str:
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", name_key(text))


def r_string(text: str) -> str:
    """A literal in which nothing but letters, digits and spaces stands as itself."""
    return '"' + re.sub(r"[^A-Za-z0-9_ .-]", lambda found: f"\\U{{{ord(found[0]):x}}}", text) + '"'
