"""A dataset's held-out examples to pick from, with what each model makes of them."""

from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import QueryDict

from explain.modalities import MODALITIES
from surveys.building.loading import load_dataset, load_predictions
from surveys.models import Artifact, Study

FILTERS = {"": "All examples", "wrong": "A model is wrong", "disagree": "The models disagree"}


def browse(study: Study, name: str, models: list[str], query: QueryDict) -> dict[str, Any]:
    dataset = load_dataset(study.artifacts["dataset"][name])
    examples, modality = dataset.held_out, MODALITIES[dataset.modality]
    predictions = [load_predictions(Artifact.objects.get(key=study.artifacts["predictions"][m])) for m in models]
    said = np.array([np.array(each.classes, object)[each.predicted] for each in predictions])
    right = np.array([each.right for each in predictions])
    kept = {"wrong": ~right.all(0), "disagree": (said != said[0]).any(0) & ~right.all(0)}
    numbers = np.flatnonzero(kept.get(query.get("show", ""), np.ones(len(examples), bool))).tolist()
    if wanted := query.get("q", "").strip().casefold():
        numbers = [
            number
            for number in numbers
            if wanted == dataset.classes[examples.labels[number]].casefold()
            or (wanted in examples.names[number].casefold() and not wanted.isdecimal())
            or modality.mentions(examples.inputs, number, wanted)
        ]
    # A file that is sorted by class would fill the first pages with one class.
    order = np.random.default_rng(0).permutation(numbers).tolist()
    page = Paginator(order, modality.per_page).get_page(query.get("page"))
    rows = [
        {
            "number": number,
            "name": examples.names[number],
            "truth": dataset.classes[examples.labels[number]],
            "shown": modality.thumbnail(examples.inputs[number]),
            "predictions": list(zip(models, said[:, number], right[:, number], strict=True)),
        }
        for number in page
    ]
    filters = {key: label for key, label in FILTERS.items() if key != "disagree" or len(models) > 1}
    return {"page": page, "examples": rows, "filters": filters}
