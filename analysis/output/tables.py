"""The tables of one analysis."""

from analysis.output.measure_tables import why_min_f
from analysis.output.table import COUNT, Column, Table, decimal
from analysis.results import Analysis
from analysis.wording import TEST_NAMES, Scale, degrees, is_measure, p_clause, p_value, quantity_of_task, task_title

PAPER_TASKS = ("choose_model", "rank_trust")  # The ACD paper's two, for which its own tests are shown too.
REASONS = {"t_test": "t-test", "permutation": "permutation test", "new_items": "new-items test"}


def heading(analysis: Analysis) -> str:
    return f"{task_title(analysis.task)}, {analysis.dataset}"


def scale_of(analysis: Analysis) -> Scale:
    return quantity_of_task(analysis.task, analysis.kind).scale


def tables_of(analysis: Analysis) -> dict[str, Table]:
    tables = {
        "methods": methods_table(analysis),
        "contrasts": contrasts_table(analysis),
        "tests": _tests(analysis),
        "items": _items(analysis),
    }
    if not is_measure(analysis.task):
        tables |= {"bias": _bias(analysis), "times": _times(analysis)}
    return {name: table for name, table in tables.items() if table.rows}


def methods_table(analysis: Analysis) -> Table:
    scale = scale_of(analysis)
    columns = [
        Column("Method"),
        Column("Participants", COUNT),
        Column("Answers", COUNT),
        Column("Mean", scale.level),
        Column("95% CI", scale.interval, interval=True),
        Column("p, chance", p_value),
    ][: 5 + (analysis.chance is not None)]
    rows = [
        (m.method, m.n_participants, m.n_answers, m.mean, m.ci95, m.versus_chance and m.versus_chance.p)[: len(columns)]
        for m in analysis.methods
    ]
    notes = ["Means of participants' means."]
    if analysis.top_rank:
        notes.append(f"Ranks are reversed, so {analysis.top_rank} is best.")
    if analysis.chance is not None:
        notes.append(f"Chance is {scale.level(analysis.chance)}; p is two-sided and unadjusted.")
    if friedman := analysis.friedman:
        notes.append(
            f"Friedman test: chi-square({friedman.df}) = {friedman.chi2:.2f}, {p_clause(friedman.p)}, "
            f"Kendall's W = {friedman.kendall_w:.2f}."
        )
    return Table(f"{heading(analysis)}: methods", columns, rows, " ".join(notes))


def contrasts_table(analysis: Analysis) -> Table:
    scale = scale_of(analysis)
    columns = [
        Column("Comparison"),
        Column("Diff.", scale.signed),
        Column("95% CI", scale.interval, interval=True),
        *(Column(title, p_value) for title in ("p, t-test", "p, perm.", "p, new examples", "p, paper")),
    ][: 6 + (analysis.task in PAPER_TASKS)]
    rows = [
        (
            f"{c.a} − {c.b}",
            c.difference,
            c.t_test and c.t_test.ci95,
            *(test and test.p_holm for test in (c.t_test, c.permutation, c.new_examples)),
            c.paper and c.paper.p,
        )[: len(columns)]
        for c in analysis.contrasts
    ]
    sides = "two-sided" if analysis.alternative == "two-sided" else "one-sided, as declared,"
    paper = "permutation within rankings" if analysis.kind == "rank" else "pooled t-test"
    notes = [
        f"Differences are in{scale.unit}." if scale.unit else "",
        f"The p-values are {sides} and Holm-adjusted; intervals are unadjusted.",
        *why_min_f([c.mixed_model_reason for c in analysis.contrasts]),
    ]
    if analysis.task in PAPER_TASKS:
        notes.append(
            f"The exception is the ACD paper's test ({paper}). It is one-sided and unadjusted, and treats answers as "
            "independent, so it is often too small and gives no verdict."
        )
    if any(c.by_item for c in analysis.contrasts):
        notes.append("With so few items, p for new examples is the larger of min F' and a by-item t-test.")
    for name, label in REASONS.items():
        reasons = dict.fromkeys(filter(None, (getattr(c, f"{name}_reason") for c in analysis.contrasts)))
        notes += [f"No {label} where {reason}." for reason in reasons]
    if any(c.n_left_out for c in analysis.contrasts):
        most = max(c.n_left_out for c in analysis.contrasts)
        notes.append(f"A comparison leaves out participants who do not fit its design: at most {most} here.")
    return Table(f"{heading(analysis)}: comparisons", columns, rows, " ".join(filter(None, notes)))


def _tests(analysis: Analysis) -> Table:
    scale = scale_of(analysis)
    columns = [
        *map(Column, ("Comparison", "Design", "Test")),
        Column("N", COUNT),
        Column("t", decimal),
        Column("df", degrees),
        Column("95% CI", scale.interval, interval=True),
        Column("Effect", decimal),
        Column("p", p_value),
        Column("p, Holm", p_value),
    ]
    rows: list[tuple[object, ...]] = []
    for c in analysis.contrasts:
        lead, n = (f"{c.a} − {c.b}", c.design), c.n_participants
        for test in (c.t_test, c.mixed_model, c.new_items, c.by_item):
            if test:
                size = c.effect_size.value if c.effect_size and test is c.t_test else None
                rows.append((*lead, TEST_NAMES[test.test], n, test.t, test.df, test.ci95, size, test.p, test.p_holm))
        if flips := c.permutation:
            name = f"{'exact' if flips.exact else 'sampled'} perm."
            rows.append((*lead, name, n, None, None, None, None, flips.p, flips.p_holm))
    note = "Effects are d_z within participants and Hedges' g between them."
    if formulas := dict.fromkeys(c.formula for c in analysis.contrasts if c.mixed_model):
        note += f" Each comparison has its own linear mixed model: {' or '.join(map(str, formulas))}."
    return Table(f"{heading(analysis)}: tests in full", columns, rows, note)


def _items(analysis: Analysis) -> Table:
    methods = [each.method for each in analysis.methods]
    columns = [Column("Item"), Column("Answers", COUNT), *(Column(m, scale_of(analysis).level) for m in methods)]
    rows = [(item.item, item.n_answers, *map(item.means.get, methods)) for item in analysis.items]
    return Table(f"{heading(analysis)}: items", columns, rows)


def _bias(analysis: Analysis) -> Table:
    scale = scale_of(analysis)
    columns = [
        Column("Check"),
        Column("Means"),
        Column("First − last", scale.signed),
        Column("95% CI", scale.interval, interval=True),
        Column("p", p_value),
    ]
    rows = [
        (
            check.factor.capitalize(),
            ", ".join(f"{level}: {scale.level(mean)}" for level, mean in check.means.items()),
            check.difference,
            check.t_test and check.t_test.ci95,
            check.t_test and check.t_test.p,
        )
        for check in analysis.bias
    ]
    side = "a panel's place in the ranking question" if analysis.kind == "rank" else "the place of the right answer"
    note = f"Side is {side}; order splits each participant's answers in two. Paired t-tests, unadjusted."
    return Table(f"{heading(analysis)}: side and order bias", columns, rows, note)


def _times(analysis: Analysis) -> Table:
    columns = [
        Column("Method"),
        Column("Median, s", "{:.1f}".format),
        Column("Quartiles", lambda bounds: "{:.1f} to {:.1f}".format(*bounds), interval=True),
    ]
    rows = [(m.method, m.seconds.median, m.seconds.quartiles) for m in analysis.methods if m.seconds]
    if analysis.kind == "rank" and rows and len({row[1:] for row in rows}) == 1:
        rows = [("All, ranked together", *rows[0][1:])]
    return Table(f"{heading(analysis)}: response times", columns, rows)
