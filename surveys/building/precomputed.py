"""The download from which a researcher computes results elsewhere: the chosen examples, and the models."""

import csv
import io
import json
import zipfile
from pathlib import Path
from typing import IO, Any

from PIL import Image

from explain.explanation import Explanation
from surveys import files
from surveys.building.loading import load_dataset, load_explanation
from surveys.building.plan import Plan
from surveys.building.uploaded import outputs_to_score
from surveys.errors import StudyError
from surveys.models import Artifact, Study
from surveys.trials import View

INSTRUCTIONS = Path(__file__).with_name("precomputed.txt")


def write_examples(study: Study, out: IO[bytes] | Path) -> None:
    """A ZIP with everything needed to compute the results of the study's uploaded methods."""
    plan = Plan(study)
    plan.items = study.items
    views = (
        {plan.figure_id(view): view for view in plan.views() if plan.method(view.method).is_uploaded}
        if plan.items
        else {}
    )
    keys = {figure: plan.blank_recipe(view).key for figure, view in views.items()}
    if not keys or Artifact.objects.filter(key__in=keys.values()).count() < len(set(keys.values())):
        raise StudyError("There are no examples yet. Add a method of your own to a block, and build the study.")
    records, template = [], io.StringIO()
    table = csv.writer(template)
    table.writerow(["figure", "output", "scores"])
    with zipfile.ZipFile(out, "w") as archive:
        for figure, view in views.items():
            blank = load_explanation(keys[figure])
            records.append(_describe(figure, view, blank, plan, archive))
            table.writerows([figure, output, ""] for output in outputs_to_score(blank))
        archive.writestr("examples.jsonl", "".join(json.dumps(record) + "\n" for record in records))
        archive.writestr("scores.csv", template.getvalue())
        archive.write(INSTRUCTIONS, "README.txt")
        for model in sorted({view.model for view in views.values()}):
            archive.write(files.local_path(str(plan.built["model"][model].file)), f"models/{model}.safetensors")


def _describe(figure: str, view: View, blank: Explanation, plan: Plan, archive: zipfile.ZipFile) -> dict[str, Any]:
    dataset = load_dataset(plan.built["dataset"][plan.spec.dataset_of(view.model)].key)
    outputs, example = outputs_to_score(blank), dataset.held_out.inputs[view.example]
    record = {
        "figure": figure,
        "model": f"models/{view.model}.safetensors",
        "example": dataset.held_out.names[view.example],
        "label": dataset.classes[dataset.held_out.labels[view.example]],
        "prediction": blank.prediction,
        "outputs": outputs,
        "classes": blank.class_names[: len(outputs)],
        "against": 0 if blank.contrast else None,
    }
    if blank.features:
        return record | {"row": example}
    if blank.image is None:
        return record | {"text": example, "words": blank.words}
    for folder, image in ("images", example), ("crops", Image.fromarray(blank.image)):
        with archive.open(f"{folder}/{figure}.png", "w") as file:
            image.save(file, "PNG", compress_level=1)
    return record | {"image": f"images/{figure}.png", "crop": f"crops/{figure}.png"}
