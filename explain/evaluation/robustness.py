"""Does a hierarchy survive an adversarial change to its picture? (ACD paper, section 4.3.2)"""

from collections import defaultdict
from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr

from explain.evaluation.attacks import TITLES, adversarial_copies
from explain.evaluation.results import Cell, EvaluationTable, Findings, Plot
from explain.evaluation.sample import HeldOutSample, mean_and_error
from explain.examples import attribute_prepared
from explain.modalities import Prepared
from explain.results import Attribution


def joining_order(attribution: Attribution) -> NDArray[np.int64]:
    """For each unit, the first level that holds it. Those that never join share the last place."""
    order = np.full(attribution.scores.shape[1:], len(attribution.levels))
    for number, level in reversed(list(enumerate(attribution.levels))):
        for group in level:
            order[group.mask] = number
    return order


def rank_correlation(a: NDArray[np.int64], b: NDArray[np.int64]) -> float:
    """Spearman's. A hierarchy that takes every unit at once has no order, and agrees with nothing."""
    return float(spearmanr(a.ravel(), b.ravel()).statistic) if np.ptp(a) and np.ptp(b) else 0.0


def evaluate(sample: HeldOutSample, *, methods: list[str], attacks: list[str], boundary_steps: int) -> Findings:
    classifier = sample.classifier
    prepared = [classifier.prepare(raw) for raw in sample.inputs]
    originals = [each.x for each in prepared]
    copies = {
        attack: adversarial_copies(classifier, originals, attack, seed=sample.seed, boundary_steps=boundary_steps)
        for attack in sample.tracked(attacks, 0, 0.2)
    }

    def order(picture: Prepared, method: str, target: int) -> NDArray[np.int64]:
        return joining_order(attribute_prepared(classifier, picture, sample.methods[method], [target]))

    correlations: dict[tuple[str, str], list[float]] = defaultdict(list)
    distances: dict[str, list[float]] = defaultdict(list)
    for position in sample.tracked(range(len(prepared)), 0.2, 1):
        original_order = cache(partial(order, prepared[position]))
        for attack in attacks:
            if (copy := copies[attack][position]) is None:
                continue
            distances[attack].append(copy.distance)
            attacked = replace(prepared[position], x=copy.x)
            for method in methods:
                both = [
                    rank_correlation(original_order(method, target), order(attacked, method, target))
                    for target in (copy.before, copy.after)
                ]
                correlations[attack, method].append(float(np.mean(both)))

    rows: list[list[Cell]] = []
    for attack in attacks:
        figures = [figure for method in methods for figure in mean_and_error(correlations[attack, method])]
        rows.append([TITLES[attack], *figures, len(distances[attack]), mean_and_error(distances[attack])[0]])
    table = EvaluationTable(
        "Rank correlation of the order in which pixels join, between a picture and its adversarial copy",
        ["Attack", *(name for method in methods for name in (method, "Standard error")), "Fooled", "Distance"],
        rows,
        f"Of {len(prepared):,} pictures, those on which the attack changed the prediction; each is averaged over both "
        "predicted classes. Distance is the mean Euclidean size of the change, with pixels from 0 to 1.",
        decimals=3,
    )
    means = {method: [mean_and_error(correlations[attack, method])[0] for attack in attacks] for method in methods}
    return [table], [Plot("bars", table.title, "Spearman's ρ", [TITLES[attack] for attack in attacks], means)]
