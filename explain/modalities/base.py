"""What every modality provides."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from explain.drawing.figure import Figure, Style
from explain.drawing.shades import Shades
from explain.errors import ExplainError
from explain.explanation import Explanation, Feature
from explain.readers.formats import Format
from explain.results import Attribution

Batches = Callable[[int], Iterator[tuple[Any, Any]]]
"""From a batch size to one shuffled pass over the examples: tensors of inputs, and of their positions."""

_PREVIEW_CHARACTERS = 300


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
    modality: str = ""
    """`Classifier.prepare` fills this in."""

    @property
    def unit_names(self) -> tuple[str, ...]:
        return self.explanation((), "", None).unit_names

    def explanation(
        self, class_names: Sequence[str], prediction: str, attribution: Attribution | None, contrast: bool = False
    ) -> Explanation:
        shown = (self.text, self.features, self.modality)
        return Explanation(self.words, self.image, tuple(class_names), prediction, attribution, contrast, *shown)


class Preparer(Protocol):
    modality: ClassVar[str]

    def __call__(self, raw: Any) -> Prepared: ...


class FittedPreparer(Preparer, Protocol):
    """The preparer of the built-in networks: a dataclass whose fields are stored with the model, as JSON."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @classmethod
    def fit(cls, inputs: Sequence[Any], schema: Any = None) -> Self:
        """From a dataset's training inputs and its schema."""
        ...

    @property
    def sizes(self) -> dict[str, int]:
        """The arguments that a trainable network needs to take its output."""
        ...


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    batch_size: int
    epochs: int
    steps: int = 0
    """Few examples get more epochs, to reach this many updates."""
    starts_from_data: bool = False
    """Whether the network's `start_from` sets its first weights from the examples."""


@dataclass(frozen=True)
class Architecture:
    modality: str
    description: str
    network: str
    """The dotted path of a function from `classes` and the other sizes to a torch module."""
    schedules: tuple[Schedule, Schedule] | None = None
    """For few examples and for many. None for a network that is only loaded from pretrained weights."""
    sizes: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    """Where a file of weights shows each size: in which matrix, and along which axis."""

    @property
    def trainable(self) -> bool:
        return self.schedules is not None


class Modality(ABC):
    """All that differs between kinds of input: how they are read, stored, prepared for a model and drawn."""

    name: ClassVar[str]
    position: ClassVar[int] = 100
    """Its place in lists."""
    noun: ClassVar[str]
    """What people call one input."""
    units: ClassVar[str]
    """What people call the parts of an input that get a score."""
    raw_type: ClassVar[type]
    formats: ClassVar[Sequence[Format]]
    preparer: ClassVar[type[FittedPreparer]]
    architectures: ClassVar[Mapping[str, Architecture]] = {}
    batcher: ClassVar[str] = ""
    """For inputs that cannot simply be stacked: the dotted path of a function from the preparer and them to Batches."""
    batch_values: ClassVar[int] = 200_000
    """How many input values make a batch that is efficient and still fits in memory."""
    per_page: ClassVar[int] = 10
    """How many examples a list shows at once."""
    prompt: ClassVar[str] = ""
    """How to type an input. Empty if it can only be uploaded."""
    shown_classes: ClassVar[int] = 1
    contrasts: ClassVar[bool] = True
    scores_back_prediction: ClassVar[bool] = True
    """Whether a hierarchy whose top speaks against the prediction is a sign of trouble."""

    def companions(self, path: Path) -> list[Path]:
        """The files beside this one that it cannot be read without."""
        return []

    def select(self, inputs: Any, indices: Sequence[int]) -> Sequence[Any]:
        """Some of the inputs that a reader found."""
        return [inputs[index] for index in indices]

    def stored(self, inputs: Sequence[Any]) -> tuple[dict[str, Any] | None, Iterable[bytes]]:
        """What `loaded` needs to know of the layout, if anything, and the bytes for a dataset's file."""
        return None, (json.dumps(raw).encode() + b"\n" for raw in inputs)

    def loaded(self, file: BinaryIO, count: int, layout: Any) -> Sequence[Any]:
        return [json.loads(file.readline()) for _ in range(count)]

    def preview(self, raw: Any, schema: Any) -> dict[str, str]:
        """Like `thumbnail`, but small enough to be stored in a dataset's summary."""
        return shortened(self.thumbnail(raw)["text"])

    def preparer_for_weights(
        self, architecture: str, sizes: Mapping[str, int], inputs: Sequence[Any] | None, vocabulary: Path | None
    ) -> FittedPreparer:
        """For weights that were trained elsewhere. `inputs` are the dataset's training inputs, if there is one."""
        raise ExplainError(
            f"Weights alone do not say how the {architecture} encodes its {self.units}. Load the model with a factory."
        )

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

    def thumbnail(self, raw: Any) -> dict[str, str]:
        """An input in brief, for a list: its "text", or a "png" in base64."""
        return {"text": self.write(raw).replace("\n", " · ")}

    @staticmethod
    @abstractmethod
    def draw(explanation: Explanation, style: Style) -> Figure:
        """The participant's view. Without an attribution it shows the input alone."""

    def detail(self, explanation: Explanation, result: Attribution) -> Figure:
        """The researcher's view, which may add the numbers."""
        return self.draw(explanation, Style())

    @staticmethod
    @abstractmethod
    def shown_shades(explanation: Explanation, result: Attribution, style: Style) -> Shades:
        """The colours that `draw` shows, by which blank and near-identical figures are found."""


def shortened(text: str) -> dict[str, str]:
    return {"text": text[:_PREVIEW_CHARACTERS] + "…" * (len(text) > _PREVIEW_CHARACTERS)}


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
