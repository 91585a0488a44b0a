"""The scenario that a sample-size plan for one of a study's blocks simulates."""

import math
from dataclasses import replace
from typing import Any

from analysis import Responses
from analysis.planning import Scenario, scenario_from_pilot
from analysis.planning.pilot import check_direction
from analysis.planning.power import ITEMS
from analysis.responses import RANK_TASKS
from surveys.errors import StudyError
from surveys.models import Participant, Study
from surveys.results.roster import roster
from surveys.results.sources import study_responses, why_no_results
from surveys.trials import ExplanationBlock
from surveys.trials.protocols.balanced import BalancedBlock

USUAL_EFFECT = {"accuracy": 0.1, "change": 0.1, "rank": 0.5, "number": 0.5}
ABOVE_CHANCE = 0.1


def plannable_blocks(study: Study) -> dict[int, str]:
    """Labels of the blocks that compare methods, by their numbers from 1."""
    datasets = study.spec.dataset_labels()
    blocks = study.spec.explanation_blocks.items()
    return {place + 1: f"{block.label}, {datasets[place]}" for place, block in blocks if len(block.methods) > 1}


def find_block(study: Study, number: int | None) -> tuple[ExplanationBlock, str]:
    """The block of that number, or else the first that compares methods, and its dataset in the results."""
    labels = plannable_blocks(study)
    if not labels:
        raise StudyError(f"No block of the study {study.slug!r} compares two methods, so there is nothing to plan.")
    number = min(labels) if number is None else number
    if number not in labels:
        choices = "; ".join(f"{n} ({label})" for n, label in labels.items())
        raise StudyError(f"Block {number} does not compare methods. Choose one of: {choices}.")
    return study.spec.explanation_blocks[number - 1], study.spec.dataset_labels()[number - 1]


def items_to_try(study: Study, number: int | None, scenario: Scenario) -> list[int]:
    """The block's own number, and the usual ones raised to what the block would accept."""
    block, _ = find_block(study, number)
    step = block.methods_each * block.wrong.denominator if isinstance(block, BalancedBlock) else 1
    counts = {block.items, *(math.ceil(count / step) * step for count in ITEMS)}
    return [count for count in counts if count >= (scenario.items_each or scenario.fewest_items)]


def study_pilot(study: Study, kind: Participant.Kind) -> Responses:
    entries = roster(study, kind)
    if reason := why_no_results(study, kind, entries):
        raise StudyError(reason)
    return study_responses(study, kind, entries)


def block_scenario(
    study: Study, number: int | None, pilot: Responses | None, effect: float | None, **changes: Any
) -> Scenario:
    """The block's design, with the pilot's variation if there is one. `changes` are fields of `Scenario`."""
    block, dataset = find_block(study, number)
    declared = study.spec.analysis
    has_reference = declared.reference in block.methods
    direction = declared.alternative if has_reference else "two-sided"
    fields: dict[str, Any] = {
        "methods": len(block.methods),
        "items_each": block.items_each,
        "all_pairs": not has_reference,
        "one_sided": direction != "two-sided",
    }
    if pilot:
        pilot = replace(pilot, reference=declared.reference if has_reference else None, alternative=direction)
        return replace(scenario_from_pilot(pilot, dataset=dataset, task=block.ask, effect=effect), **fields | changes)
    within = "rotated" if isinstance(block, BalancedBlock) else "matched"
    fields |= {
        "outcome": "rank" if block.ask in RANK_TASKS else "change" if block.chance == 0 else "accuracy",
        "design": "between" if block.design == "between" else within,
        "baseline": (block.chance or 0.5) + ABOVE_CHANCE,
    } | changes
    if effect is None:
        effect = USUAL_EFFECT[fields["outcome"]] * (-1 if direction == "less" else 1)
    check_direction(effect, direction, declared.reference)
    return Scenario(effect, **fields)
