"""Chooses the items of a computed set. They have the same parts as imported ones."""

import random
from dataclasses import replace
from fractions import Fraction

from surveys.items.item import INPUT, Item, View, stratum_of
from surveys.items.pool import Pool
from surveys.items.sets import ComputedItems
from surveys.schema import CONTROL_METHOD

MOST_CLASSES_OFFERED, USUAL_CANDIDATES = 10, 4


def choose_examples(spec: ComputedItems, pool: Pool, rng: random.Random) -> list[int]:
    wrong = Fraction(round(spec.count * spec.wrong_share), spec.count)
    return _where_models_agree(spec, pool).right_and_wrong(spec.model, [spec.count], wrong, rng)[0]


def with_another(spec: ComputedItems, item: Item, example: int, pool: Pool, rng: random.Random) -> Item:
    return item_of(spec, pool, _where_models_agree(spec, pool).stand_in(example, spec.model, rng))


def _where_models_agree(spec: ComputedItems, pool: Pool) -> Pool:
    first, *others = (pool.predictions[model].predicted for model in spec.models)
    alike = [example for example in pool.examples if all(other[example] == first[example] for other in others)]
    return replace(pool, examples=alike)


def item_of(spec: ComputedItems, pool: Pool, example: int) -> Item:
    predictions = pool.predictions[spec.model]
    classes, predicted = predictions.classes, int(predictions.predicted[example])
    count = spec.candidates or (len(classes) if len(classes) <= MOST_CLASSES_OFFERED else USUAL_CANDIDATES)
    truth, prediction = classes[predictions.truth[example]], classes[predicted]
    item = Item(
        [example],
        stratum_of(truth, prediction),
        {"target": predictions.target(example)},
        truth=truth,
        prediction=prediction,
        confidence=round(float(predictions.confidence[example]), 4) if predictions.confidence is not None else None,
        options=list(dict.fromkeys(classes[output] for output in predictions.candidates(example, count))),
        with_input=spec.explanation_names,
    )
    return replace(item, parts={name: [view.key] for name, view in views_of(spec, item).items()})


def views_of(spec: ComputedItems, item: Item) -> dict[str, View]:
    """By the name of the part."""
    example, target = item.examples[0], item.facts["target"]
    explained = {name: View(model, example, method, target) for name, (model, method) in spec.explanations.items()}
    return {INPUT: View(spec.model, example, CONTROL_METHOD)} | explained
