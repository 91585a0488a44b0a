"""Remove the words or blocks that a method ranks highest, and see how far the prediction falls."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

import explain
from explain.errors import ExplainError
from explain.evaluation.results import CHANCE, EvaluationTable, Findings, Plot
from explain.evaluation.robustness import joining_order
from explain.evaluation.sample import HeldOutSample, mean_and_error
from explain.examples import attribute_prepared
from explain.explanation import Explanation
from explain.methods.random import RandomScores
from explain.modalities import MODALITIES, Prepared
from explain.models.classifier import Classifier
from explain.results import Attribution

PERCENTAGES = np.arange(5, 51, 5)


def deletion_score(classifier: Classifier, raw: Any, explanation: Explanation) -> float | None:
    """The mean fall in probability as the top 5%, 10%, ... 50% of units go; None if there are no scores.

    The class is the predicted one, or the first target of an explanation that leaves the prediction out.
    """
    if (attribution := explanation.attribution) is None:
        return None
    prepared = classifier.prepare(raw)
    logits = classifier.logits(prepared.x[None])[0].numpy()
    target = int(logits.argmax()) if logits.argmax() in attribution.targets else attribution.targets[0]
    attribution = _in_usual_blocks(attribution, prepared)
    return _score(_curves(classifier, prepared, logits, target, {"": attribution}, explanation.contrast)[""])


def evaluate(sample: HeldOutSample, *, methods: list[str]) -> Findings:
    classifier, random = sample.classifier, np.random.default_rng(sample.seed)
    modality = MODALITIES[classifier.modality]
    contrast = modality.is_contrast(len(classifier.classes))
    curves: dict[str, list[NDArray[np.floating]]] = defaultdict(list)
    refusals: dict[str, str] = {}
    for raw in sample.tracked(sample.inputs):
        prepared = classifier.prepare(raw)
        logits = classifier.logits(prepared.x[None])[0].numpy()
        target = int(logits.argmax())
        targets = [target, 1 - target] if contrast else [target]
        attributions = {}
        for method in [method for method in methods if method not in refusals]:
            try:
                attribution = attribute_prepared(classifier, prepared, sample.methods[method], targets)
            except ExplainError as error:
                # Most often a method with no rule for this model, which should not cost the others their result.
                refusals[method] = str(error)
                curves.pop(method, None)
                continue
            has_own_unit = "unit" in sample.methods[method].model_fields_set
            attributions[method] = attribution if has_own_unit else _in_usual_blocks(attribution, prepared)
        if len(refusals) == len(methods):
            raise ExplainError(" ".join(dict.fromkeys(refusals.values())))
        chance = attribute_prepared(classifier, prepared, RandomScores(), targets, in_blocks=True)
        attributions[CHANCE] = replace(chance, scores=random.random(chance.scores.shape))
        for method, curve in _curves(classifier, prepared, logits, target, attributions, contrast).items():
            curves[method].append(curve)

    units = modality.units
    table = EvaluationTable(
        f"Fall in the predicted class's probability as {units} are removed",
        ["Method", "Deletion score", "Standard error"],
        [[method, *mean_and_error([_score(curve) for curve in found])] for method, found in curves.items()],
        " ".join(
            [
                f"Mean over {len(sample.inputs):,} examples and over removing the top 5% to 50%. Higher is better.",
                f"{CHANCE} removes the {units} in a random order.",
                *(f"Left out: {method}. {cause}" for method, cause in refusals.items()),
            ]
        ),
        decimals=3,
    )
    means = {method: np.mean(found, axis=0).tolist() for method, found in curves.items()}
    x_label = f"{units.capitalize()} removed (%)"
    return [table], [Plot("lines", table.title, "Probability", [0, *PERCENTAGES.tolist()], means, x_label)]


def _in_usual_blocks(attribution: Attribution, prepared: Prepared) -> Attribution:
    """Scattered pixels disturb a model far more than blocks do, so all methods are scored on the same blocks."""
    if prepared.unit == 1 or attribution.unit == prepared.unit or attribution.levels:
        return attribution
    scores = attribution.scores
    for axis, size in enumerate(prepared.x.shape[1:], 1):
        by_pixel = scores.take(np.arange(size) // attribution.unit, axis)
        scores = np.add.reduceat(by_pixel, range(0, size, prepared.unit), axis)
    return replace(attribution, scores=scores, unit=prepared.unit)


def _order(attribution: Attribution, target: int, contrast: bool) -> NDArray[np.intp]:
    """Each unit's place in the queue for removal, on the unit grid."""
    row = attribution.targets.index(target)
    scores = attribution.scores[row] - (attribution.scores[1 - row] if contrast and attribution.signed else 0)
    keys = [-scores.ravel()]
    # A picture's hierarchy grows from the evidence for its first target, so the order of joining ranks the units.
    # A text's takes strong evidence of either sign first, so there only the units' own scores rank them.
    if attribution.levels and scores.ndim == 2 and row == 0:
        keys.append(joining_order(attribution).ravel())
    return np.lexsort(keys).argsort().reshape(scores.shape)


def _curves(
    classifier: Classifier,
    prepared: Prepared,
    logits: NDArray[Any],
    target: int,
    attributions: dict[str, Attribution],
    contrast: bool,
) -> dict[str, NDArray[np.floating]]:
    """For each method, the target's probability with nothing removed, and then with each of the percentages."""
    curves = {}
    for unit in {attribution.unit for attribution in attributions.values()}:
        orders = {name: _order(each, target, contrast) for name, each in attributions.items() if each.unit == unit}
        masks = np.vstack([np.greater.outer(np.ceil(PERCENTAGES * o.size / 100), o) for o in orders.values()])
        options: dict[str, Any] = {"unit": unit, "words": prepared.word_ids}
        losses = explain.group_scores(classifier.module, prepared.x, masks, "occlusion", **options)
        for name, own in zip(orders, np.split(losses, len(orders)), strict=True):
            curves[name] = softmax(np.vstack([logits, logits - own]), axis=1)[:, target]
    return {name: curves[name] for name in attributions}


def _score(curve: NDArray[np.floating]) -> float:
    return float(curve[0] - curve[1:].mean())
