"""Messages name a study file's keys. Someone who uses the admin knows the same things by the labels on its forms."""

import re
from collections.abc import Iterator
from functools import cache

from django.utils.text import capfirst

from surveys.admin.editing.field_types import field_types_of, label_of
from surveys.schema import SpecModel
from surveys.spec import StudySpec
from surveys.spec.sources import DatasetSpec, MethodSpec, ModelSpec
from surveys.trials import BLOCK_TYPES

NOUNS = {"datasets": "dataset", "models": "model", "methods": "method", "blocks": "block"}
NOUNS |= {"items": "item set", "factors": "factor", "explanations": "explanation"}
NOUNS |= {"steps": "step", "show": "part", "questions": "question", "hypotheses": "hypothesis"}
_KEY_PATH = re.compile(rf"^((?:{'|'.join(StudySpec.model_fields)})(?:\.[\w-]+)*): ", re.MULTILINE)
# Whatever stands in quotation marks is the researcher's own text. A key is a word in backticks or with an underscore.
_KEY = re.compile(r"""(?<!\w)'[^'\n]*'|"[^"\n]*"|“[^”\n]*”|`(\w+)`|(?<![\w./-])([a-z]+(?:_[a-z]+)+)(?![\w/-]|\.\w)""")


def in_form_words(message: str) -> str:
    """Turns "models.lstm.accuracy_drop: …" into "Model lstm, “Accuracy drop”: …"."""

    def label(match: re.Match[str]) -> str:
        return f"“{_labels()[key]}”" if (key := match[1] or match[2]) in _labels() else match[0]

    return _KEY.sub(label, _KEY_PATH.sub(lambda match: f"{capfirst(place_of(match[1]))}: ", message))


def place_of(path: str) -> str:
    steps, words = path.split("."), []
    while steps:
        if (step := steps.pop(0)) in NOUNS and steps:
            words.append(f"{NOUNS[step]} {steps.pop(0)}")
        else:
            words.append(f"entry {step}" if step.isdecimal() else f"“{_labels().get(step, step)}”")
    return ", ".join(words)


def parts_named_in(message: str) -> list[str]:
    """The parts of the study that a refusal is about, such as "model lstm" and "block 2"."""
    return list(dict.fromkeys(place_of(".".join(path.split(".")[:2])) for path in _KEY_PATH.findall(message)))


@cache
def _labels() -> dict[str, str]:
    parts = _with_inner_parts(StudySpec, DatasetSpec, ModelSpec, MethodSpec, *BLOCK_TYPES.values())
    labels = {name: label_of(part, name) for part in parts for name in part.model_fields}
    return {ask: kind.label for ask, kind in BLOCK_TYPES.items()} | labels


def _with_inner_parts(*parts: type[SpecModel]) -> Iterator[type[SpecModel]]:
    for part in parts:
        yield part
        for field_type in field_types_of(part).values():
            yield from _with_inner_parts(*field_type.parts)
