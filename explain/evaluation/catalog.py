"""What can be evaluated, and with which options. Each name is also the module that does the work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, get_origin

from pydantic import Field, ValidationInfo, field_validator

from explain.errors import ExplainError
from explain.methods import Method
from explain.options import Count, Options, Several


@dataclass(frozen=True)
class Available:
    """What the options can name: the methods that suit a model, and its classes."""

    methods: Mapping[str, type[Method]]
    classes: Sequence[str]

    @property
    def hierarchies(self) -> list[str]:
        return [name for name, method in self.methods.items() if method.hierarchical]


class EvaluationOptions(Options):
    title: ClassVar[str]
    modality: ClassVar[str | None] = None
    architecture: ClassVar[str | None] = None

    examples: Count = 1000
    """How many held-out examples to draw, at most."""

    @classmethod
    def choices(cls, available: Available) -> dict[str, Sequence[str]]:
        """For the options that take names. One that takes several has them all by default."""
        return {}

    @classmethod
    def defaults(cls, available: Available) -> dict[str, Any]:
        every = {name: tuple(names) for name, names in cls.choices(available).items() if cls.takes_several(name)}
        return {name: field.default for name, field in cls.model_fields.items()} | every

    @classmethod
    def takes_several(cls, option: str) -> bool:
        return get_origin(cls.model_fields[option].annotation) is tuple

    @field_validator("*")
    @classmethod
    def _among_choices(cls, value: Any, info: ValidationInfo) -> Any:
        assert isinstance(info.context, Available)
        if (choices := cls.choices(info.context).get(str(info.field_name))) is None or value == "":
            return value
        known = {name.casefold(): name for name in choices} | {name: name for name in choices}
        found = [
            known.get(name) or known.get(name.casefold()) for name in ([value] if isinstance(value, str) else value)
        ]
        if None in found:
            raise ValueError(f"choose from {', '.join(choices) or 'none'}")
        return found[0] if isinstance(value, str) else tuple(dict.fromkeys(found))


class Deletion(EvaluationOptions):
    """How fast the prediction falls when the words, blocks or features that a method ranks highest are removed."""

    title = "Deletion"

    examples: Count = 100
    """How many held-out examples to draw, at most."""
    methods: Several[str] = ()
    """The methods to compare."""

    @classmethod
    def choices(cls, available: Available) -> dict[str, Sequence[str]]:
        return {"methods": list(available.methods)}


class TopPhrases(EvaluationOptions):
    """The phrases of each length that score highest for each class, over a dataset's hierarchies."""

    title, modality = "Top-scoring phrases", "text"

    method: str = "acd"
    """The hierarchical method."""
    lengths: Several[Count] = (1, 3, 5, 8)
    """Phrase lengths, in words."""
    top: Count = Field(3, le=100)
    """Phrases to list for each length and class."""

    @classmethod
    def choices(cls, available: Available) -> dict[str, Sequence[str]]:
        return {"method": available.hierarchies}


class Robustness(EvaluationOptions):
    """Whether pixels join the hierarchy in the same order for a picture and for its adversarial copy."""

    title, modality = "Robustness of the hierarchy", "image"

    examples: Count = 100
    """How many held-out examples to draw, at most."""
    methods: Several[str] = ()
    """The hierarchical methods to compare."""
    attacks: Several[str] = ()
    """How the adversarial copies are made: by saliency, gradient, fgsm, boundary or deepfool."""
    boundary_steps: Count = Field(2000, le=100_000)
    """Steps of the boundary attack."""

    @classmethod
    def choices(cls, available: Available) -> dict[str, Sequence[str]]:
        return {"methods": available.hierarchies, "attacks": ("saliency", "gradient", "fgsm", "boundary", "deepfool")}


class DocumentEmbeddings(EvaluationOptions):
    """How well four classifiers do on a document's mean word vector, with the words weighted by relevance."""

    title, modality, architecture = "Relevance-weighted document embeddings", "text", "textcnn"

    weight_by: str = "predicted"
    """The class whose relevance weights the words. The paper's choice, the true class, leaks the label."""

    @classmethod
    def choices(cls, available: Available) -> dict[str, Sequence[str]]:
        return {"weight_by": ("predicted", "true")}


class ColumnRemoval(EvaluationOptions):
    """Accuracy after zeroing the embedding columns that LRP and saliency rank highest or lowest."""

    title, modality, architecture = "Removal of embedding columns", "text", "textcnn"

    counts: Several[Count] = (50, 100, 150)
    """How many columns to remove."""
    source: str = ""
    """With three or more classes, the one whose documents are followed. By default it is the largest."""

    @classmethod
    def choices(cls, available: Available) -> dict[str, Sequence[str]]:
        return {"source": available.classes}


class FilterRemoval(ColumnRemoval):
    """Accuracy after zeroing the n-gram filters that LRP and saliency rank highest or lowest."""

    title = "Removal of convolution filters"

    counts: Several[Count] = (1, 3, 5, 7, 10, 15, 30, 50)
    """How many filters to remove."""


EVALUATIONS: dict[str, type[EvaluationOptions]] = {
    "deletion": Deletion,
    "top_phrases": TopPhrases,
    "robustness": Robustness,
    "document_embeddings": DocumentEmbeddings,
    "column_removal": ColumnRemoval,
    "filter_removal": FilterRemoval,
}


def look_up(name: str) -> type[EvaluationOptions]:
    if name not in EVALUATIONS:
        raise ExplainError(f"There is no evaluation {name!r}. Choose from: {', '.join(EVALUATIONS)}.")
    return EVALUATIONS[name]


def checked_options(name: str, options: Mapping[str, Any], available: Available) -> dict[str, Any]:
    """Every option of an evaluation as JSON, with defaults for those that are left out or left blank."""
    kind = look_up(name)
    given = {key: value for key, value in options.items() if value not in ("", None) or key not in kind.model_fields}
    return kind.checked(f"The evaluation {name}", kind.defaults(available) | given, available).model_dump(mode="json")
