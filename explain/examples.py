"""Explain one text or picture with a Classifier, ready to be stored or drawn."""

from collections.abc import Sequence
from typing import Any

import explain
from explain.errors import ExplainError
from explain.explanation import Explanation
from explain.methods import AnyMethod, Method, configured
from explain.modalities import MODALITIES, Prepared
from explain.models.classifier import Classifier
from explain.results import Attribution


def explain_example(
    classifier: Classifier,
    raw: Any,
    method: AnyMethod,
    *,
    target: int | None = None,
    most_classes: int | None = None,
    in_blocks: bool = False,
    **options: Any,
) -> Explanation:
    """The method "none" gives the input and the prediction alone.

    Without a target, a picture is explained for its five top classes, two-class text for the second class against the
    first, and other text for its predicted class. `most_classes` lowers the five. With `in_blocks`, even methods that
    score pixels are summed over the blocks that the others use.
    """
    classes = classifier.classes
    if target is not None and not 0 <= target < len(classes):
        raise ExplainError(f"There is no class {target}: the model's classes are numbered 0 to {len(classes) - 1}.")
    prepared = classifier.prepare(raw)
    ranked = classifier.logits(prepared.x[None])[0].argsort(descending=True, stable=True).tolist()
    modality = MODALITIES[classifier.modality]
    contrast = target is None and modality.is_contrast(len(classes))
    targets = modality.targets(ranked, most_classes) if target is None else [target]
    attribution = None
    if method != "none":
        attribution = attribute_prepared(classifier, prepared, configured(method, options), targets, in_blocks)
    return prepared.explanation([classes[index] for index in targets], classes[ranked[0]], attribution, contrast)


def attribute_prepared(
    classifier: Classifier, prepared: Prepared, method: Method, targets: Sequence[int], in_blocks: bool = False
) -> Attribution:
    """Options that the method was not given are taken from the prepared input."""
    suggested = {"unit": prepared.unit if in_blocks else method.own_unit(prepared.unit)}
    options: dict[str, Any] = {name: value for name, value in suggested.items() if name not in method.model_fields_set}
    if getattr(method, "background", None) is True and prepared.background is not None:
        options["background"] = prepared.background
    return explain.attribute(classifier.module, prepared.x, method, targets=targets, words=prepared.word_ids, **options)
