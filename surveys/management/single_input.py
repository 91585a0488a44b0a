"""One input under several methods, for explain_input."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.template.loader import render_to_string

from explain import models, render
from explain.explanation import Explanation
from surveys.building import loading
from surveys.database import prepare_database
from surveys.errors import StudyError
from surveys.lifecycle import find_study

if TYPE_CHECKING:
    from explain.models import Classifier


def find_classifier(name: str, slug: str | None) -> "Classifier":
    """A saved model or a folder on disk, a name on Hugging Face, a factory's dotted path, or a study's model."""
    if not slug and Path(name).exists():
        classifier = models.from_hub(Path(name)) if Path(name).is_dir() else models.Classifier.load(Path(name))
    elif not slug and name.endswith(".safetensors"):
        raise StudyError(f"There is no file {name}.")
    elif not slug and "/" in name:
        classifier = models.from_hub(name)
    elif not slug and "." in name:
        classifier = models.from_factory(name)
    else:
        prepare_database()
        study = find_study(slug)
        if not (artifact := study.artifact("model", name)):
            built = ", ".join(study.artifacts.get("model", {})) or "none"
            raise StudyError(f"The study {study.slug!r} has no built model {name!r}. It has: {built}.")
        return loading.load_classifier(artifact.key)
    return classifier.to(loading.device())


def write_explanations(explanations: Mapping[str, Explanation], folder: Path) -> Path:
    """Writes explanations.html, explanations.json and, for an image, a PNG for each method. Returns the first."""
    folder.mkdir(parents=True, exist_ok=True)
    figures = {method: render.detail(explanation) for method, explanation in explanations.items()}
    for method, figure in figures.items():
        if figure.png:
            (folder / f"{method}.png").write_bytes(figure.png)
    first = next(iter(explanations.values()))
    numbers = {
        "prediction": first.prediction,
        "classes": first.class_names,
        "words": first.words,
        "features": first.features and first.unit_names,
        "methods": {method: _numbers(explanation) for method, explanation in explanations.items()},
    }
    (folder / "explanations.json").write_text(json.dumps(numbers, default=lambda array: array.tolist()))
    context = {"prediction": first.prediction, "figures": figures.items(), "stylesheet": render.STYLESHEET}
    page = folder / "explanations.html"
    page.write_text(render_to_string("surveys/explanations.html", context), encoding="utf-8")
    return page


def _numbers(explanation: Explanation) -> dict[str, Any]:
    if not (result := explanation.attribution):
        return {}
    return {
        "targets": result.targets,
        "logits": result.logits[list(result.targets)],
        "unit": result.unit,
        "scores": result.scores,
        "completeness_error": result.completeness_error,
        "levels": [
            [{"units": group.mask.ravel().nonzero()[0], "score": group.score} for group in level]
            for level in result.levels
        ],
    }
