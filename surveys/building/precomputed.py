"""The download from which a researcher computes results elsewhere: the chosen examples, and the models."""

import csv
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from PIL import Image

from explain.explanation import Explanation
from surveys import files
from surveys.building.loading import load_dataset, load_explanation
from surveys.building.plan import Plan
from surveys.building.uploaded import COLUMNS, outputs_to_score, results_in
from surveys.errors import StudyError
from surveys.lifecycle import Upload, uploads_of
from surveys.models import Artifact, Study
from surveys.spec import StudySpec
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
    table.writerow(COLUMNS)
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


def check_results(study: Study, method: str, path: Path, name: str) -> None:
    """Refuse a file that does not fit the chosen examples, before it takes the place of results that do."""
    results = results_in(path, name)
    if not study.items or method not in study.spec.methods:
        return
    plan = Plan(study)
    plan.items = study.items
    for view in plan.views() if not plan.missing else ():
        if view.method == method and Artifact.objects.filter(key=(key := plan.blank_recipe(view).key)).exists():
            figure, blank = plan.figure_id(view), load_explanation(key)
            if not results.picture(figure, blank):
                results.fill(figure, blank)


def check_reloaded_results(study: Study, spec: StudySpec, uploads: Mapping[str, Upload]) -> None:
    """The same for a study file that is loaded again. If more than its results has changed, the examples may too."""

    def rest(spec: StudySpec, uploads: Mapping[str, Upload]) -> object:
        results = {method.file for method in spec.methods.values()}
        data = spec.model_dump(exclude={"methods": {"__all__": {"file"}}, "recruitment": True})
        return data, {path: upload.stored.name for path, upload in uploads.items() if path not in results}

    before = uploads_of(study)
    for name, method in spec.methods.items() if rest(spec, uploads) == rest(study.spec, before) else ():
        if (upload := uploads.get(method.file)) and upload != before.get(study.spec.methods[name].file):
            check_results(study, name, files.local_path(upload.stored.name), upload.name)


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
