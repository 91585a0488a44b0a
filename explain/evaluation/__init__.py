"""Automatic evaluations of explanation methods. Only `run` imports torch."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from explain.data import Dataset
from explain.errors import ExplainError
from explain.evaluation.catalog import EVALUATIONS, Available, checked_options, look_up
from explain.evaluation.results import Evaluation
from explain.evaluation.sample import HeldOutSample
from explain.methods import METHODS, AnyMethod, configured

if TYPE_CHECKING:
    from explain.models.classifier import Classifier

__all__ = ["EVALUATIONS", "Available", "Evaluation", "checked_options", "run"]


def run(
    name: str,
    classifier: "Classifier",
    dataset: Dataset,
    *,
    seed: int = 0,
    progress: Callable[[float], None] | None = None,
    own_methods: Mapping[str, AnyMethod] | None = None,
    **options: Any,
) -> Evaluation:
    """One of `EVALUATIONS`, on a seeded sample of the dataset's held-out examples.

    The options can name `own_methods` as well as the built-in ones, which give way to any of the same name.
    """
    kind = look_up(name)
    if kind.modality not in (None, dataset.modality):
        raise ExplainError(f"The evaluation {name} is for {kind.modality} data, not {dataset.modality} data.")
    if kind.architecture not in (None, architecture := classifier.recipe["architecture"]):
        raise ExplainError(f"The evaluation {name} needs a {kind.architecture}, but the model is a {architecture}.")
    methods = {
        key: configured(method, {}) for key, method in {**{n: n for n in METHODS}, **(own_methods or {})}.items()
    }
    suited = {key: type(method) for key, method in methods.items() if method.suits(classifier.modality)}
    options = checked_options(name, options, Available(suited, classifier.classes))
    rest = dict(options)
    sample = HeldOutSample.draw(classifier, dataset, rest.pop("examples"), methods, seed, progress)
    tables, plots = import_module(f"{__name__}.{name}").evaluate(sample, **rest)
    if progress:
        progress(1.0)
    return Evaluation(name, kind.title, seed, options, tuple(tables), tuple(plots))
