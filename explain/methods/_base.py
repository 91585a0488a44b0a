"""What a method declares, and the options that several methods share."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import AfterValidator, Field

from explain.options import Count, Number, Options
from explain.results import Attribution

if TYPE_CHECKING:
    from explain.probe import Probe, Scorer


def as_array(value: Any) -> np.ndarray:
    """A tensor may be on any device."""
    return np.asarray(value.tolist() if hasattr(value, "detach") else value)


def _finite_numbers(value: Any) -> Any:
    """Whether their shape fits the input is known only once the model has run."""
    numbers = as_array(value)
    if numbers.dtype.kind not in "iuf" or not numbers.size or not np.isfinite(numbers).all():
        raise ValueError("it should be a number or an array of numbers")
    return value


Numbers = Annotated[Any, AfterValidator(_finite_numbers)]


class Method(Options):
    """A method's fields are its options, and its name is its file's."""

    version: ClassVar[int]
    """Raise it whenever the method's numbers change, because stored explanations are keyed by it."""
    modalities: ClassVar[tuple[str, ...]] = ()
    """The only ones that the method is for, if it is not for all."""
    hierarchical: ClassVar[bool] = False
    slow: ClassVar[bool] = False
    """Whether it runs the whole model so often that the explorer waits to be asked for it."""
    per_pixel: ClassVar[bool] = False
    """Whether an image's pixels cost no more to score than its blocks, so that they are what participants see."""

    unit: Count = 1
    """The side, in pixels, of the blocks of an image that get a score."""

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    @classmethod
    def suits(cls, modality: str) -> bool:
        return not cls.modalities or modality in cls.modalities

    def own_unit(self, block: int) -> int:
        """The `unit` at which participants see the method, given the side of the image's usual blocks."""
        return 1 if self.per_pixel else block

    @abstractmethod
    def explain(self, probe: "Probe") -> Attribution: ...


class GroupMethod(Method):
    """A method that can score any group of units. It explains an input by scoring each unit alone."""

    @abstractmethod
    def scorer(self, probe: "Probe") -> "Scorer": ...

    def explain(self, probe: "Probe") -> Attribution:
        return probe.unit_by_unit(self.scorer(probe))


class Agglomerative(GroupMethod):
    """Builds a hierarchy on the scorer of the method that it is mixed with."""

    hierarchical = True

    percentile: Number | None = Field(None, ge=0, le=100)
    """Each round selects the units whose priority reaches this percentile: 90 for text and 95 for images."""
    rounds: Count = 5
    """The rounds in which an image's groups grow, before they merge."""

    def explain(self, probe: "Probe") -> Attribution:
        return probe.hierarchy(self.scorer(probe), self.percentile, self.rounds)


class WithReference(Method):
    reference: Numbers = 0.0
    """What stands in for a unit that is taken away: a number, one number a channel, or an array."""


class Seeded(Method):
    seed: int = Field(0, ge=0)
    """Fixes the method's random numbers."""
