"""The scenario that a sample-size plan simulates for one of a study's blocks or hypotheses."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import Any

from analysis.planning import Scenario, Spread, scenario_from_pilot
from analysis.planning.pilot import check_direction, responses_of
from analysis.planning.simulation import shares_of
from analysis.responses import RANK_TASKS, Responses
from analysis.stats.factorial import terms_of
from surveys.errors import StudyError
from surveys.items.item import WRONG
from surveys.models import Study
from surveys.results.study_answers import StudyAnswers
from surveys.spec.analysis import DeclaredHypothesis
from surveys.spec.outcomes import METHOD, Outcome, outcomes_of, resolve
from surveys.trials import ExplanationBlock, Trials
from surveys.trials.protocols.balanced import BalancedBlock

USUAL_EFFECT = {"accuracy": 0.1, "change": 0.1, "rank": 0.5, "number": 0.5}
USUAL_WRONG_SHARE = 0.25
ABOVE_CHANCE = 0.1


@dataclass(frozen=True)
class Target:
    """The test whose power is planned."""

    outcome: Outcome
    factor: str
    interaction: str = ""
    """The second factor, if the test is of an interaction."""
    hypothesis: DeclaredHypothesis | None = None
    at: Mapping[str, str] = field(default_factory=dict)

    @property
    def place(self) -> int:
        return self.outcome.places[0]


def _outcomes(study: Study) -> list[Outcome]:
    """Those that are measured on items, and under more than one condition."""
    found = outcomes_of(study.spec, study.items or ())
    return [each for each in found if each.places and any(len(levels) > 1 for levels in each.factors.values())]


def plannable(study: Study) -> dict[str, str]:
    """Labels of what can be planned for: the hypotheses as H1 and so on, then the blocks by their numbers from 1."""
    spec, labels = study.spec, {}
    for number, each in enumerate(spec.analysis.hypotheses, start=1):
        if resolve(spec, each)[0].places:
            labels[f"H{number}"] = f"{each.measure}, {' against '.join(each.compare)}"
    for outcome in _outcomes(study):
        place = outcome.places[0]
        labels.setdefault(str(place + 1), f"{spec.blocks[place].label}, {outcome.block}")
    return labels


def plannable_measures(study: Study) -> list[str]:
    return list(dict.fromkeys(each.short_name for each in _outcomes(study)))


def plannable_effects(study: Study) -> list[str]:
    terms = (term for each in _outcomes(study) for term in terms_of(list(each.factors)) if len(term) <= 2)
    return list(dict.fromkeys(map(":".join, terms)))


def find_target(study: Study, name: str | None, measure: str = "", effect_of: str = "") -> Target:
    """`name` is a key of `plannable`, by default the first. `effect_of` is a factor, or `a:b` for an interaction."""
    spec, labels = study.spec, plannable(study)
    if not labels:
        raise StudyError(f"No block of the study {study.slug!r} compares two conditions, so there is nothing to plan.")
    name = name.upper() if name else next(key for key in labels if key.isdigit() or not (measure or effect_of))
    if name not in labels:
        choices = "; ".join(f"{key} ({label})" for key, label in labels.items())
        raise StudyError(f"Block {name} does not compare conditions. Choose one of: {choices}.")
    if not name.isdigit():
        if measure or effect_of:
            raise StudyError("A hypothesis has its own measure and factor, so leave those out.")
        hypothesis = spec.analysis.hypotheses[int(name[1:]) - 1]
        at = {key: level for key, level in hypothesis.at.items() if key not in hypothesis.versus}
        return Target(*resolve(spec, hypothesis), next(iter(hypothesis.versus), ""), hypothesis, at)
    own = [each for each in _outcomes(study) if each.places[0] == int(name) - 1]
    # The final decision matters more than the first, which is asked before it.
    own.sort(key=lambda each: each.measure not in ("accuracy", "error"))
    if not (outcome := next((each for each in own if measure in ("", each.measure, *each.aliases)), None)):
        names = ", ".join(each.short_name for each in own)
        raise StudyError(f"Block {name} has no measure {measure!r}. It has: {names}.")
    factor, _, second = (effect_of or next(iter(outcome.factors))).partition(":")
    if factor == second or not {factor, second or factor} <= set(outcome.factors):
        raise StudyError(f"Block {name} has no effect {effect_of!r}. Its factors are: {', '.join(outcome.factors)}.")
    return Target(outcome, factor, second)


def study_pilot(answers: StudyAnswers, target: Target) -> Responses:
    if reason := answers.why_no_results:
        raise StudyError(reason)
    responses, trials = answers.for_analysis()
    outcome = target.outcome
    if block := next((each for each in trials.blocks if each.name == outcome.block), None):
        return responses_of(block, outcome.measure, target.factor, _levels(target))
    if not responses:
        raise StudyError(f"Nobody has answered {outcome.block} yet.")
    return responses


def scenario_for(
    study: Study,
    target: Target,
    pilot: Responses | None,
    effect: float | None,
    noise: float | None = None,
    **changes: Any,
) -> Scenario:
    """The target's design, with the pilot's variation if there is one. `changes` are fields of `Scenario`.

    Without a pilot, a measure in units of its own needs `noise`, the standard deviation of one person's answers.
    """
    declared, hypothesis, levels = study.spec.analysis, target.hypothesis, _levels(target)
    block = study.spec.blocks[target.place]
    reference = levels[0] if hypothesis or target.interaction else declared.reference * (declared.reference in levels)
    direction = "two-sided"
    if hypothesis:
        direction = hypothesis.direction
    elif reference and target.outcome.measure == block.ask:
        direction = declared.alternative
    sign = -1 if direction == "less" else 1
    if effect is None and hypothesis and hypothesis.smallest_effect:
        effect = sign * hypothesis.smallest_effect
    fields: dict[str, Any] = _design(study, target) | {
        "measure": "" if target.outcome.measure == block.ask else target.outcome.measure,
        "all_pairs": not reference,
        "one_sided": direction != "two-sided",
        "interaction": bool(target.interaction),
        "other_tests": len(declared.hypotheses) - 1 if hypothesis else 0,
    }
    if pilot:
        if target.interaction and effect is None:
            raise StudyError("State the effect to plan for: the difference between the two differences.")
        task = next((each.name for each in pilot.tasks if each.name in ("pilot", target.outcome.measure)), block.ask)
        pilot = replace(pilot, reference=reference or None, alternative=direction)
        found = scenario_from_pilot(pilot, dataset=target.outcome.block, task=task, effect=effect)
        kept = {key: value for key, value in fields.items() if key not in ("outcome", "baseline")}
        scenario = replace(found, **kept | changes)
    else:
        fields |= changes
        if fields["outcome"] == "number":
            if not noise or noise < 0:
                raise StudyError(
                    f"How much {target.outcome.measure} varies cannot be guessed. Plan from a pilot, or state the "
                    "standard deviation of one participant's answers (--sd-noise on the command line)."
                )
            fields["spread"] = Spread(*(noise * sd for sd in astuple(Spread())))
            effect = sign * USUAL_EFFECT["number"] * noise if effect is None else effect
        scenario = Scenario(sign * USUAL_EFFECT[fields["outcome"]] if effect is None else effect, **fields)
    check_direction(scenario.effect, direction, reference)
    return scenario


def cells_between(study: Study, target: Target) -> int:
    """The number of participants in a full set of the between-subject conditions."""
    block = study.spec.blocks[target.place]
    arms = len(block.methods) // block.methods_each if isinstance(block, ExplanationBlock) else 1
    return arms * study.spec.between_cells


def _levels(target: Target) -> list[str]:
    levels = list(target.hypothesis.compare if target.hypothesis else target.outcome.factors[target.factor])
    return levels[:2] if target.interaction else levels


def _design(study: Study, target: Target) -> dict[str, Any]:
    """Other factors are taken to have no effect of their own, so they only share out the participants or trials."""
    block, outcome, levels = study.spec.blocks[target.place], target.outcome, _levels(target)
    assert isinstance(block, ExplanationBlock | Trials)
    ranks = outcome.measure in RANK_TASKS
    kind = "rank" if ranks else "accuracy" if outcome.is_share else "number"
    chance = 0.5
    if isinstance(block, ExplanationBlock):
        between = {METHOD: block.design == "between"}
        within = "rotated" if isinstance(block, BalancedBlock) else "matched"
        wrong_share = float(block.wrong) if isinstance(block, BalancedBlock) else USUAL_WRONG_SHARE
        kind = "change" if block.chance == 0 and outcome.measure == block.ask else kind
        chance = block.chance or chance
    else:
        between = {name: bool(factor.between) for name, factor in study.spec.factors.items()}
        within = "rotated" if target.factor in between else "matched"
        items = study.items[target.place] if study.items else []
        wrong_share = getattr(study.spec.items[block.items], "wrong_share", USUAL_WRONG_SHARE)
        wrong_share = sum(item.stratum == WRONG for item in items) / len(items) if items else wrong_share
    shares = {"participant_share": 1.0, **shares_of(outcome.measure.rpartition(":")[2], wrong_share)}
    design = "between" if all(between.get(name) for name in (target.factor, target.interaction) if name) else within
    # A ranking or a matched pair shows every level anyway, whichever two are compared.
    methods = len(outcome.factors[target.factor]) if ranks else len(levels)
    used = dict.fromkeys(target.at, 1) | {
        target.factor: methods if design != "matched" else 0,
        target.interaction: 2,
    }
    for name, count in used.items():
        if count and name:
            shares["participant_share" if between.get(name) else "trial_share"] *= count / len(outcome.factors[name])
    baseline = chance + ABOVE_CHANCE * (shares["item_share"] == 1)
    return shares | {
        "outcome": kind,
        "design": design,
        "methods": methods,
        "baseline": baseline,
        "items_each": block.items_each,
    }
