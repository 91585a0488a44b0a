"""The examples that an evaluation works on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from explain.data import Dataset
from explain.errors import ExplainError
from explain.methods import Method
from explain.modalities.base import Selection

if TYPE_CHECKING:
    from explain.models.classifier import Classifier, Progress

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class HeldOutSample:
    classifier: "Classifier"
    inputs: Selection
    truth: NDArray[np.int64]
    """Each example's label, as an index into the model's outputs."""
    methods: Mapping[str, Method]
    """Those that the options can name."""
    seed: int
    progress: "Progress | None"

    @classmethod
    def draw(
        cls,
        classifier: "Classifier",
        dataset: Dataset,
        count: int,
        methods: Mapping[str, Method],
        seed: int,
        progress: "Progress | None",
    ) -> Self:
        held_out = dataset.held_out
        if not len(held_out):
            raise ExplainError("The dataset has no held-out examples to evaluate on.")
        chosen = np.random.default_rng(seed).permutation(len(held_out))[:count]
        truth = classifier.outputs_for(dataset.classes)[held_out.labels[chosen]]
        return cls(classifier, Selection(held_out.inputs, chosen.tolist()), truth, methods, seed, progress)

    def tracked(self, items: Sequence[Item], start: float = 0.0, stop: float = 1.0) -> Iterator[Item]:
        """The items, while progress moves from start to stop."""
        for done, item in enumerate(items, 1):
            yield item
            if self.progress:
                self.progress(start + (stop - start) * done / len(items))


def mean_and_error(values: Sequence[float]) -> tuple[float | None, float | None]:
    """The mean and its standard error, where there are enough values for them."""
    mean = float(np.mean(values)) if len(values) else None
    return mean, float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None
