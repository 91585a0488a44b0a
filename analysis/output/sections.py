"""What a report says and in which order. The page, the terminal and the folder of tables are all made from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from analysis.output.exclusions import NO_CHANGE, exclusions_table
from analysis.output.measure_tables import comparison_label, hypotheses_table, measure_tables, model_table
from analysis.output.procedure_text import describe_analysis
from analysis.output.table import Table
from analysis.output.tables import tables_of
from analysis.results import Analysis, MeasureAnalysis, Results, Verdict
from analysis.wording import counted, is_measure, measure_title, sentence_case, task_title

MAX_FINDINGS = 12
TWO_VERDICTS = (
    "Each test has two verdicts. “On these examples” asks whether other participants would do the same with the "
    "examples that this study showed. “On new examples” also allows for the choice of examples, and a claim about a "
    "method in general needs this one."
)


@dataclass(frozen=True)
class Claim:
    title: str
    verdicts: Sequence[Verdict]


@dataclass(frozen=True)
class Card:
    """The results on one measure. The tables are keyed by the names of their files; `details` start folded away."""

    title: str
    subtitle: str = ""
    claims: Sequence[Claim] = ()
    tables: Mapping[str, Table] = field(default_factory=dict)
    details: Mapping[str, Table] = field(default_factory=dict)
    secondary: bool = False
    """Whether the terminal leaves it to the report."""


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    tables: Sequence[Table] = ()
    cards: Sequence[Card] = ()
    picture: str = ""
    """The name of the figure that belongs here."""


def result_sections(results: Results) -> list[Section]:
    """The summary, the hypotheses, and then every task and block."""
    mark = " (exploratory)" * bool(results.hypotheses)
    by_task = sorted(results.analyses, key=lambda analysis: analysis.task.partition(":")[0])
    sections = [
        Section(task_title(task) + mark, cards=[_task_card(analysis) for analysis in own])
        for task, own in groupby(by_task, lambda analysis: analysis.task.partition(":")[0])
    ]
    for n, (block, own) in enumerate(groupby(results.measures, lambda found: found.block), start=1):
        sections.append(
            Section(
                f"{sentence_case(block)}{' by condition' * (block == 'questionnaire')}{mark}",
                cards=[_measure_card(found, _is_main(found, results)) for found in own],
                picture=f"cells-{n}",
            )
        )
    return [*_summary(results, sections), *_declared_models(results), *sections]


def further_sections(results: Results, sections: Sequence[Section], methods: str) -> list[Section]:
    """`sections` and `methods` say what the answers alone do not hold."""
    exclusions = exclusions_table(results)
    changes = sum(row[-1] != NO_CHANGE for row in exclusions.rows)
    changed = (
        f"With the excluded answers, a verdict changes in {changes or 'none'} of the {len(exclusions.rows)} tests."
    )
    procedure = describe_analysis(results) if results.analyses or results.measures else ""
    return [
        *([Section("Exclusions", [changed], [exclusions])] if exclusions.rows else []),
        *sections,
        Section("Methods", [text for text in (methods, procedure) if text]),
    ]


def _summary(results: Results, sections: Sequence[Section]) -> Iterator[Section]:
    cards = []
    if results.hypotheses:
        claims = [
            Claim(
                f"{each.name}. {each.statement}",
                [
                    Verdict(
                        None if own.outcome == "untested" else own.outcome in ("supported", "equivalent"), own.sentence
                    )
                    for own in each.verdicts.values()
                ],
            )
            for each in results.hypotheses
        ]
        cards.append(
            Card("Declared hypotheses", claims=claims, details={"hypotheses": hypotheses_table(results.hypotheses)})
        )
    tested = [
        Claim(
            f"{card.title}{f', {section.title.lower()}' * (len(sections) > 1)}".replace(" (exploratory)", ""),
            claim.verdicts,
        )
        for section in sections
        for card in section.cards
        for claim in card.claims
        if claim.verdicts[0].significant is not None
    ]
    if tested:
        found = [claim for claim in tested if claim.verdicts[0].significant]
        # What holds on new examples comes first, in case the list must be cut.
        shown = sorted(found, key=lambda claim: not claim.verdicts[-1].significant)[:MAX_FINDINGS]
        subtitle = (
            f"{len(found)} of {counted(len(tested), 'test')} found an effect on these examples"
            f"{f', and {MAX_FINDINGS} are shown here' * (len(found) > MAX_FINDINGS)}. With no true effect, up to one "
            "test in twenty would, since there is no correction across measures."
        )
        if not found:
            subtitle = "No test found an effect. That does not show that the conditions are alike: see the intervals."
        cards.append(Card("Exploratory findings" if results.hypotheses else "Findings", subtitle, shown))
    if cards:
        yield Section("Summary", [TWO_VERDICTS], cards=cards)


def _declared_models(results: Results) -> Iterator[Section]:
    cards = [
        Card(
            sentence_case(each.block) or "No fit",
            each.warning,
            [Claim(term.replace(":", " × "), [verdict]) for term, verdict in each.verdicts.items()],
            {f"declared-model-{each.block[:40]}": model_table(sentence_case(each.block) or "Declared", each.model)},
        )
        for each in results.models
    ]
    if cards:
        yield Section("Declared model", cards=cards)


def _task_card(analysis: Analysis) -> Card:
    measure = analysis.task.partition(":")[2]
    tables = {
        f"{analysis.dataset[:30]}-{analysis.task[:45]}-{name}": each for name, each in tables_of(analysis).items()
    }
    return Card(
        analysis.dataset + f": {task_title(measure).lower()}" * bool(measure),
        _size(analysis.n_participants, analysis.n_items, counted(analysis.n_answers, "answer")),
        [Claim(f"{c.a} vs {c.b}", list(c.verdicts.values())) for c in analysis.contrasts],
        *_split(tables, ("-methods", "-contrasts")),
    )


def _is_main(found: MeasureAnalysis, results: Results) -> bool:
    """The measures of the hypotheses, or else each block's first, unless that is a protocol's further measure."""
    if results.hypotheses:
        return any(each.measure == found.measure and each.block in ("", found.block) for each in results.hypotheses)
    further = [analysis.task for analysis in results.analyses if is_measure(analysis.task)]
    first = next(each for each in results.measures if each.block == found.block)
    return found is first and found.measure not in further


def _measure_card(found: MeasureAnalysis, is_main: bool) -> Card:
    # A factor of two levels has one comparison, which says all that its main effect does.
    claims = [
        Claim(" × ".join(e.factors), list(e.verdicts.values()))
        for e in found.effects
        if e.df != 1 or len(e.factors) > 1
    ]
    claims[:0] = [Claim(comparison_label(c), list(c.verdicts.values())) for c in found.contrasts if not c.at]
    if found.n_items == 1:
        claims = [Claim(claim.title, claim.verdicts[:1]) for claim in claims]
    tables = {f"{found.block[:30]}-{found.measure[:45]}-{name}": each for name, each in measure_tables(found).items()}
    return Card(
        measure_title(found.title),
        _size(found.n_participants, found.n_items, counted(found.n_trials, "trial")),
        claims,
        *_split(tables, ("-cells", "-effects")),
        secondary=not is_main,
    )


def _size(participants: int, items: int, answers: str) -> str:
    return f"{counted(participants, 'participant')}, {counted(items, 'item')}, {answers}"


def _split(tables: Mapping[str, Table], shown: tuple[str, ...]) -> tuple[dict[str, Table], dict[str, Table]]:
    main = {name: table for name, table in tables.items() if name.endswith(shown)}
    return main, {name: table for name, table in tables.items() if name not in main}
