"""A scenario from pilot data: its design, its effect, and its variance components by the method of moments."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri

from analysis.columns import Labels
from analysis.errors import AnalysisError
from analysis.planning.simulation import Scenario, Spread
from analysis.responses import Responses, Task
from analysis.stats.pairing import Arm, Pairing, pair
from analysis.trials import BlockData
from analysis.wording import is_measure

ITEM_CONFIDENCE = 0.8


def scenario_from_pilot(
    responses: Responses,
    *,
    dataset: str | None = None,
    task: str | None = None,
    reference: str | None = None,
    effect: float | None = None,
) -> Scenario:
    """The effect, unless stated, is the reference's mean lead over the other methods."""
    pilot = _choose(responses, dataset, task).included()
    name = reference or responses.reference
    reference = responses.find_method(name) if name else None
    if reference and reference not in pilot.method.names:
        raise AnalysisError(f"The pilot has no answers for {reference} in {pilot.name} on {pilot.dataset}.")
    first, *others = pilot.rows_by_method(reference).values()
    family = [pair(pilot.participant.codes, pilot.item.codes, first, other) for other in others]
    family = [pairing for pairing in family if pairing.testable and not pairing.why_not_new_items]
    variances = np.mean([_components(pairing, pilot.value) for pairing in family], axis=0) if family else np.nan
    if np.isnan(variances).any() or not np.any(variances > 0):
        raise AnalysisError(
            "The pilot is too small to show how answers vary. It needs two methods, each with two participants "
            "who answered two of the same items, and answers that differ. State an effect without a pilot instead."
        )
    if effect is not None and abs(effect) > np.ptp(pilot.bounds):
        shares = " Write shares: 0.1 for ten percentage points." * (pilot.kind == "share")
        raise AnalysisError(f"No two means of this outcome can differ by {effect:g}.{shares}")
    from_pilot = effect is None
    if effect is None:
        effect = float(np.mean([pairing.sample(pilot.value).estimate().mean for pairing in family]))
    one_sided = responses.alternative in ("greater", "less") and not is_measure(pilot.name)
    if one_sided and reference:
        check_direction(effect, responses.alternative, reference)
    spread = _cautious(family[0], *np.maximum(variances, 0).tolist())
    design, methods = family[0].design, len(others) + 1
    return Scenario(
        effect,
        "number",
        design,
        methods,
        spread=spread,
        one_sided=one_sided,
        all_pairs=not reference,
        effect_is_pilots=from_pilot,
    )


def responses_of(block: BlockData, measure: str, factor: str, levels: Sequence[str]) -> Responses:
    """One measure of a block of trials as a pilot, with some levels of one factor in the place of methods."""
    found, values = next((each for each in block.measures.items() if each[0].name == measure), (None, None))
    labels = block.factors.get(factor)
    if found is None or values is None or labels is None or not np.any(~np.isnan(values) & ~block.excluded):
        raise AnalysisError(f"The pilot has no answers yet that give {measure} by {factor}.")
    rows = np.flatnonzero(~np.isnan(values) & np.isin(labels.names, levels)[labels.codes])
    participant, item, method = (each.take(rows) for each in (block.participant, block.item, labels))
    side, unknown = Labels(np.full(len(rows), -1), ()), np.full(len(rows), np.nan)
    task = Task(
        block.name,
        "pilot",
        found.kind,
        None,
        participant,
        item,
        method,
        side,
        values[rows],
        unknown,
        unknown,
        unknown,
        block.excluded[rows],
    )
    return Responses((task,), method.names, 0, False, None, None)


def check_direction(effect: float, alternative: str | None, reference: str) -> None:
    """A one-sided test never finds an effect that goes the other way."""
    if effect * {"greater": 1, "less": -1}.get(alternative or "", 0) < 0:
        side, sign = ("above", "positive") if alternative == "greater" else ("below", "negative")
        raise AnalysisError(
            f"The declared test is one-sided, for {reference} {side} the others, but the effect is {effect:+.3g}. "
            f"No sample size finds an effect in that direction. State a {sign} effect, or declare a two-sided test."
        )


def _cautious(
    pairing: Pairing, participant: float, item: float, participant_by_method: float, item_by_method: float, noise: float
) -> Spread:
    """Raises the item x method variance to its upper confidence bound.

    A pilot's few items often put it near zero, which would promise that few items are enough.
    """
    df = pairing.shared_items.sum() - 1
    observed = item_by_method + noise / np.bincount(pairing.a.item)[np.flatnonzero(pairing.shared_items)].mean()
    item_by_method += observed * (df / chdtri(df, ITEM_CONFIDENCE) - 1)
    return Spread(*np.sqrt([participant, item, participant_by_method, item_by_method, noise]).tolist())


def _choose(responses: Responses, dataset: str | None, task: str | None) -> Task:
    usable = [each for each in responses.tasks if not each.excluded.all()]
    found = [
        each
        for each in usable
        if (dataset or each.dataset).casefold() == each.dataset.casefold()
        and (each.name == task.lower() if task else not is_measure(each.name))
    ]
    if len(found) != 1:
        choices = "; ".join(f"{each.name} on {each.dataset}" for each in usable) or "only excluded answers"
        raise AnalysisError(f"Name one task and dataset to plan for. The pilot has: {choices}.")
    return found[0]


def _components(pairing: Pairing, values: np.ndarray) -> list[float]:
    """Variances in the order of `Spread`."""
    a, b = pairing.a, pairing.b
    if pairing.design == "matched":
        # Whatever the two methods share cancels in each pair, here and in the planned study.
        return [0, 0, *(_crossed(a, values[a.rows] - values[b.rows]) / 2)]
    participant, item, noise = (_crossed(a, values[a.rows]) + _crossed(b, values[b.rows])) / 2
    shared = pairing.shared_items
    totals = [np.bincount(arm.item, values[arm.rows], len(shared)) for arm in (a, b)]
    counts = [np.bincount(arm.item, minlength=len(shared)) for arm in (a, b)]
    common_item = _common(totals[0][shared] / counts[0][shared], totals[1][shared] / counts[1][shared], item)
    common_participant = participant
    if pairing.design == "rotated":
        centred = values.copy()
        for arm in (a, b):
            centred[arm.rows] -= (sum(totals) / np.maximum(sum(counts), 1))[arm.item]
        common_participant = _common(a.participant_means(centred), b.participant_means(centred), participant)
    return [common_participant, common_item, participant - common_participant, item - common_item, noise]


def _common(a: np.ndarray, b: np.ndarray, total: float) -> float:
    """The part of a variance that both methods have in common."""
    return float(np.clip(np.cov(a, b)[0, 1], 0, max(total, 0)))


def _crossed(arm: Arm, values: np.ndarray) -> np.ndarray:
    """Participant, item and residual variance, from how far apart two answers lie when they share one or neither."""
    groups = (arm.participant, arm.item, np.zeros(len(values), int))
    (same_person, same_item, overall), pairs = np.transpose([_pair_sums(group, values) for group in groups])
    if not (pairs[0] and pairs[1] and (unrelated := pairs[2] - pairs[0] - pairs[1])):
        return np.full(3, np.nan)
    total = (overall - same_person - same_item) / unrelated
    participant, item = total - same_person / pairs[0], total - same_item / pairs[1]
    return np.array([participant, item, total - participant - item])


def _pair_sums(group: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """Half the squared differences summed over ordered pairs within groups, and the number of such pairs."""
    counts, centred = np.bincount(group), values - values.mean()
    spread = np.sum(counts * np.bincount(group, centred**2) - np.bincount(group, centred) ** 2)
    return float(spread), float(np.sum(counts * (counts - 1)))
