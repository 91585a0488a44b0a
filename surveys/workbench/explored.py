"""What the explorer's makers start from."""

import base64
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from torch import Tensor

from explain.modalities import MODALITIES, Prepared
from explain.models import Classifier
from explain.render import Figure
from surveys.building.loading import load_classifier
from surveys.errors import StudyError
from surveys.models import Exploration

TOP_CLASSES = 5


@dataclass(frozen=True)
class Explored:
    classifier: Classifier
    prepared: Prepared
    logits: Tensor
    ranked: list[int]
    targets: list[int]
    """One class, or two for their difference."""

    @classmethod
    def of(cls, inputs: dict[str, Any]) -> "Explored":
        prepared, logits = _seen(inputs["model"], inputs["input"])
        ranked = logits.argsort(descending=True, stable=True).tolist()
        return cls(load_classifier(inputs["model"]), prepared, logits, ranked, inputs.get("targets") or ranked[:1])

    @property
    def shown_classes(self) -> list[int]:
        """The targets, then the likeliest others."""
        return list(dict.fromkeys(self.targets + self.ranked))[:TOP_CLASSES]

    def names(self, classes: list[int]) -> tuple[str, ...]:
        return tuple(self.classifier.classes[each] for each in classes)


def as_json(figure: Figure) -> dict[str, Any]:
    png = base64.b64encode(figure.png or b"").decode()
    return {"html": figure.html, "png": png, "width": figure.width, "height": figure.height}


@lru_cache(maxsize=2)
def _seen(model: str, sha256: str) -> tuple[Prepared, Tensor]:
    content = Exploration.objects.filter(sha256=sha256).values_list("content", flat=True).first()
    if content is None:
        raise StudyError("The input is no longer kept.")
    classifier = load_classifier(model)
    prepared = classifier.prepare(MODALITIES[classifier.modality].read(content))
    return prepared, classifier.logits(prepared.x[None])[0]
