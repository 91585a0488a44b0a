"""What every modality provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from explain.explanation import Explanation, Feature
from explain.results import Attribution


@dataclass(frozen=True, eq=False)
class Prepared:
    """One input as a model takes it, with its units and what a participant is shown of it.

    Methods compare an input with a reference of zeros, so a preparer makes zero a neutral input.
    """

    x: Any
    """Without a batch axis. A preparer may give a numpy array; `Classifier.prepare` makes it a tensor on the CPU."""
    words: tuple[str, ...] | None = None
    word_ids: tuple[int, ...] | None = None
    """Where a unit is several entries of x, such as word pieces: the unit of each, or -1 for a special token."""
    image: NDArray[np.uint8] | None = None
    """The crop that the model sees, (H, W) or (H, W, 3)."""
    unit: int = 1
    """Side, in pixels, of the blocks that are worth scoring."""
    text: str | None = None
    """What the words were cut from."""
    unknown: tuple[bool, ...] = ()
    """For each word, whether it is missing from the model's vocabulary. Empty where that cannot be told."""
    features: tuple[Feature, ...] | None = None
    background: NDArray[np.floating] | None = None
    """Some training examples in the form of x, for methods that average over a background."""

    @property
    def unit_names(self) -> tuple[str, ...]:
        return self.explanation((), "", None).unit_names

    def explanation(
        self, class_names: Sequence[str], prediction: str, attribution: Attribution | None, contrast: bool = False
    ) -> Explanation:
        return Explanation(
            self.words, self.image, tuple(class_names), prediction, attribution, contrast, self.text, self.features
        )


class Preparer(Protocol):
    modality: ClassVar[str]

    def __call__(self, raw: Any) -> Prepared: ...


class FittedPreparer(Preparer, Protocol):
    """The preparer of the built-in networks: a dataclass whose fields are stored with the model, as JSON."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def sizes(self) -> dict[str, int]:
        """The arguments that a trainable network needs to take its output."""
        ...


class Modality(ABC):
    name: ClassVar[str]
    noun: ClassVar[str]
    """What people call one input."""
    units: ClassVar[str]
    """What people call the parts of an input that get a score."""
    raw_type: ClassVar[type]
    preparer: ClassVar[type[FittedPreparer]]
    batch_values: ClassVar[int]
    """How many input values make a batch that is efficient and still fits in memory."""
    per_page: ClassVar[int]
    """How many examples a list shows at once."""
    prompt: ClassVar[str] = ""
    """How to type an input. Empty if it can only be uploaded."""
    shown_classes: ClassVar[int] = 1
    contrasts: ClassVar[bool] = True

    def is_contrast(self, classes: int) -> bool:
        """Whether scores are shown as the second class's less the first's, so that each class has one colour."""
        return self.contrasts and classes == 2

    def targets(self, ranked: Sequence[int], most: int | None = None) -> list[int]:
        """The classes to explain when none is asked for, given all classes from the likeliest down."""
        return [1, 0] if self.is_contrast(len(ranked)) else list(ranked[: self.shown_classes][:most])

    def unsuitable(self, inputs: Sequence[Any], min_words: int, max_words: int) -> set[int]:
        """The positions of the inputs that are too short or too long to show to participants."""
        return set()

    def mentions(self, inputs: Sequence[Any], position: int, wanted: str) -> bool:
        """Whether a search for a case-folded string finds the input at a position."""
        return wanted in self.thumbnail(inputs[position])["text"].casefold()

    @abstractmethod
    def read(self, content: str) -> Any:
        """An input from the string that `write` made of it."""

    @abstractmethod
    def write(self, raw: Any) -> str: ...

    @abstractmethod
    def thumbnail(self, raw: Any) -> dict[str, str]:
        """An input in brief, for a list: its "text", or a "png" in base64."""


@dataclass(frozen=True)
class Selection(Sequence[Any]):
    """Some of a dataset's inputs. Pictures are still decoded one at a time."""

    inputs: Sequence[Any]
    positions: list[int]

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: Any) -> Any:
        return self.inputs[self.positions[index]]


def sample_of(inputs: Sequence[Any], count: int = 1000) -> Selection:
    """Inputs spread evenly over a dataset."""
    return Selection(inputs, np.linspace(0, len(inputs) - 1, min(count, len(inputs)), dtype=int).tolist())
