"""A sample-size plan as sentences, a table and a figure."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from analysis.output.drawing import FORMATS, INK, Picture, colour, render
from analysis.output.files import table_files
from analysis.output.table import SHARE, Column, Table
from analysis.planning.power import TARGET, PowerPlan
from analysis.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERDICTS = {"these_examples": "On these examples", "new_examples": "On new examples"}
DESIGNS = {
    "matched": "Each participant sees each of their items under all {} conditions.",
    "rotated": "Each participant sees each of their items once, with the {} conditions taking turns.",
    "between": "Participants are split evenly over {} conditions.",
}


def assumptions(plan: PowerPlan) -> str:
    scenario, spread = plan.scenario, plan.scenario.spread
    if scenario.binary:
        effect = f"{100 * scenario.effect:.3g} percentage points (from {scenario.baseline:.0%})"
    else:
        effect = f"{scenario.effect:.3g}" + " ranks" * (scenario.outcome == "rank")
    share = f"Nobody sees more than {counted(scenario.items_each, 'item')}. " if scenario.items_each else ""
    noise = " logits" if scenario.binary else f", noise {spread.noise:.2g}"
    measure = f" in {scenario.measure}" * bool(scenario.measure)
    others = "the other" if scenario.methods == 2 else "each of the others"
    difference = f"One condition differs from {others}{measure} by {effect}. "
    if scenario.interaction:
        difference = f"One factor's effect{measure} differs by {effect} between two levels of another. "
    shares = {
        "participants": scenario.participant_share,
        "items": scenario.item_share,
        "trials on them": scenario.trial_share,
    }
    if used := [f"{value:.0%} of the {name}" for name, value in shares.items() if value < 1]:
        share += f"Only {' and '.join(used)} count towards this comparison. "
    margin = max(cell.margin for cell in plan.cells)
    family = "all pairs" if scenario.all_pairs else "comparisons with the reference"
    if scenario.other_tests:
        family = f"{scenario.other_tests + 1} hypotheses"
    return (
        f"{difference}"
        f"{DESIGNS[scenario.design].format(scenario.methods)} {share}"
        f"Standard deviations: participant {spread.participant:.2g}, item {spread.item:.2g}, "
        f"participant × condition {spread.participant_by_method:.2g}, "
        f"item × condition {spread.item_by_method:.2g}{noise}. "
        f"Power is how often a given comparison is significant with the right sign "
        f"({'one' if scenario.one_sided else 'two'}-sided, "
        f"5% level, Holm-adjusted over {family}) in "
        f"{plan.studies:,} simulated studies, to within about {100 * margin:.1f} points."
    )


def advice(plan: PowerPlan) -> list[str]:
    """For each verdict, the fewest participants on the grid who reach the target."""
    sentences = []
    if plan.scenario.effect_is_pilots:
        sentences.append(
            f"No effect was stated, so this plan takes the pilot's own, {plan.scenario.effect:+.3g}. A small pilot's "
            "effect is mostly noise: state the smallest effect that would matter instead."
        )
    for verdict, lead in VERDICTS.items():
        enough = {items: n for items in _items(plan) if (n := plan.needed(items, verdict))}
        now, later = (_sizes(enough, plan, impossible) for impossible in (False, True))
        if now:
            sentences.append(f"{lead}, {TARGET:.0%} power takes: {now}.")
        elif possible := [cell for cell in plan.cells if cell.items not in plan.impossible]:
            best = max(getattr(cell, verdict) for cell in possible)
            which = "the sizes that the block can have" if plan.impossible else "these sizes"
            sentences.append(f"{lead}, none of {which} reaches {TARGET:.0%} power; the best has {best:.0%}.")
        if later and not now:
            sentences.append(f"{lead}, with more items than the block can have now, it would take: {later}.")
    sentences += [f"The block cannot have {counted(n, 'item')}: {why}." for n, why in plan.impossible.items()]
    return sentences + [plan.remark] * bool(plan.remark)


def _sizes(participants: dict[int, int], plan: PowerPlan, impossible: bool) -> str:
    sizes = ((n, items) for items, n in participants.items() if (items in plan.impossible) == impossible)
    return "; ".join(f"{counted(n, 'participant')} with {counted(items, 'item')}" for n, items in sizes)


def power_tables(plan: PowerPlan) -> dict[str, Table]:
    cells = {(cell.participants, cell.items): cell for cell in plan.cells}
    columns = [Column("Participants", str), *(Column(counted(n, "item"), SHARE) for n in _items(plan))]
    return {
        verdict: Table(
            f"Power {lead.lower()}",
            columns,
            [(n, *(getattr(cells[n, items], verdict) for items in _items(plan))) for n in _participants(plan)],
        )
        for verdict, lead in VERDICTS.items()
    }


def draw_power(plan: PowerPlan, formats: Sequence[str] = FORMATS) -> Picture:
    caption = f"Power by participants and items. The dashed line marks {TARGET:.0%}."
    return Picture("power", caption, render(partial(_draw, plan), (9.4, 3.8), simulated=True, formats=formats))


def plan_files(plan: PowerPlan) -> dict[str, bytes]:
    """Contents by name: the figure, the tables, and all the numbers as power.json."""
    files = {f"power.{extension}": data for extension, data in draw_power(plan).files.items()}
    for verdict, table in power_tables(plan).items():
        files |= table_files(f"power-{verdict}", table, simulated=True)
    return files | {"power.json": json.dumps(asdict(plan), indent=1).encode()}


def _draw(plan: PowerPlan, figure: "Figure") -> None:
    participants = _participants(plan)
    ticks = participants[:: len(participants) // 13 + 1]
    for n, (verdict, lead) in enumerate(VERDICTS.items()):
        axes = figure.add_axes((0.075 + 0.49 * n, 0.13, 0.415, 0.66))
        for index, items in enumerate(_items(plan)):
            power = [getattr(cell, verdict) for cell in plan.cells if cell.items == items]
            axes.plot(participants, power, "o-", color=colour(index), markersize=3.5, label=counted(items, "item"))
        axes.axhline(TARGET, color=INK, linewidth=0.7, dashes=(4, 3))
        axes.set(title=lead, xscale="log", xlabel="Participants", ylabel="Power", ylim=(-0.02, 1.03))
        axes.minorticks_off()
        axes.set_xticks(ticks, [str(tick) for tick in ticks])
        axes.set_yticks([step / 5 for step in range(6)], [f"{20 * step}%" for step in range(6)])
    figure.legend(*axes.get_legend_handles_labels(), loc="upper left", bbox_to_anchor=(0.06, 1), ncols=6)


def _items(plan: PowerPlan) -> list[int]:
    return sorted({cell.items for cell in plan.cells})


def _participants(plan: PowerPlan) -> list[int]:
    return sorted({cell.participants for cell in plan.cells})
