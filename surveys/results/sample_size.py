"""A study's sample-size plan, over sizes that the study could have."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from analysis.output.power import assumptions
from analysis.planning import PowerPlan, Scenario, plan
from analysis.planning.power import ITEMS, PARTICIPANTS
from analysis.wording import counted
from surveys.building.sizes import Sizes
from surveys.errors import USER_ERRORS, StudyError
from surveys.models import Study
from surveys.results.planning import Target, cells_between, find_target, plannable, scenario_for


def plan_study(
    study: Study,
    target: Target,
    scenario: Scenario,
    participants: Sequence[int] | None = None,
    items: Sequence[int] | None = None,
    **options: Any,
) -> PowerPlan:
    """Numbers of items that were asked for are all simulated, but only those that can be built are advised."""
    sizes, cells = Sizes(study, target.place), cells_between(study, target)
    if not participants:
        totals = (math.ceil(total / cells) * cells for total in PARTICIPANTS)
        participants = [total for total in totals if total >= max(2 * cells, scenario.fewest_participants)]
    if not (items := items or sizes.to_try(ITEMS, scenario.fewest_items)):
        raise StudyError(
            f"This comparison needs at least {counted(scenario.fewest_items, 'item')}, more than there are."
        )
    found = plan(scenario, participants, items, **options)
    impossible = {count: reason for count in items if (reason := sizes.why_not(count))}
    unchecked = "The study is not built yet, so it is not known whether the data has this many usable items."
    remark = "" if sizes.is_checked else unchecked
    if sizes.is_checked and not found.needed(max(items), "new_examples") and sizes.why_not(2 * max(items)):
        remark = "More participants do not make up for few items. For more items, add examples to the study's data."
    return replace(found, impossible=impossible, remark=remark)


def planned_power(study: Study) -> list[str]:
    """In sentences, the power that the study's own size gives each hypothesis at its smallest effect of interest."""
    total, sentences = study.spec.recruitment.max_participants, []
    for name in plannable(study):
        target = find_target(study, name)
        if (
            total
            and target.hypothesis
            and target.hypothesis.smallest_effect
            and (items := Sizes(study, target.place).own)
        ):
            try:
                found = plan(scenario_for(study, target, None, None), [total], [items])
            except USER_ERRORS as error:
                sentences.append(f"The power of {name} could not be simulated. {error}")
                continue
            (power,) = found.cells
            sentences.append(
                f"With {counted(items, 'item')}, {name} has a power of {power.these_examples:.0%} on these examples "
                f"and {power.new_examples:.0%} on new ones, under these assumptions. {assumptions(found)}"
            )
    return sentences
