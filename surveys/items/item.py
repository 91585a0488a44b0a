"""The examples that questions are about, and the pool that they are chosen from."""

import random
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from typing import TYPE_CHECKING, Any

from surveys.design import interleave
from surveys.errors import StudyError

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from fractions import Fraction

    from numpy.typing import NDArray


@dataclass(frozen=True)
class View:
    """One example as one method explains it for one model: what a stimulus shows."""

    model: str
    example: int
    """Its place among the dataset's held-out examples."""
    method: str
    target: int | None = None
    """The one output to explain, instead of the prediction and its rivals."""

    @property
    def key(self) -> str:
        return f"{self.model}/{self.example}/{self.method}/{'' if self.target is None else self.target}"


@dataclass(frozen=True)
class Item:
    """What one question is about, whichever method it is shown with."""

    examples: list[int]
    stratum: str = ""
    """The kind of item, in words for the researcher."""
    facts: dict[str, Any] = field(default_factory=dict)
    practice: bool = False
    """Shown, but never scored."""

    @property
    def name(self) -> str:
        return "ex" + "+".join(map(str, self.examples))


@dataclass(frozen=True)
class Predictions:
    """One model's view of every held-out example."""

    classes: "Sequence[str]"
    """The names of the model's outputs."""
    truth: "NDArray[Any]"
    """The output that each example's label stands for."""
    ranking: "NDArray[Any]"
    """(examples, up to 10): the outputs from the most probable down."""
    true_probability: "NDArray[Any]"

    @property
    def predicted(self) -> "NDArray[Any]":
        return self.ranking[:, 0]

    @property
    def right(self) -> "NDArray[Any]":
        return self.predicted == self.truth

    def candidates(self, example: int, count: int) -> list[int]:
        """The true output and the likeliest others, by number: an order that tells nothing of either."""
        truth = int(self.truth[example])
        return sorted([truth, *[output for output in self.ranking[example].tolist() if output != truth][: count - 1]])


@dataclass(frozen=True)
class Pool:
    """The examples that a block may show: of a suitable length, not avoided, and not taken by an earlier block."""

    examples: list[int]
    predictions: "Mapping[str, Predictions]"

    def by_disagreement(self, first: str, second: str) -> list[int]:
        """From the example where `first` gives the true class the most probability over `second`, down."""
        lead = self.predictions[first].true_probability - self.predictions[second].true_probability
        return sorted(self.examples, key=lambda example: -lead[example])

    def take(self, wanted: "Mapping[str, tuple[list[int], int]]", advice: str = "") -> list[list[int]]:
        """The first so many of each kind of candidate, or an error that gives the counts found."""
        if any(len(found) < count for found, count in wanted.values()):
            counts = "; ".join(f"{len(found)} {kind} (needs {count})" for kind, (found, count) in wanted.items())
            raise StudyError(
                f"too few examples: among {len(self.examples)} usable held-out examples there are {counts}. "
                f"Ask for fewer items or hold out more examples{advice}."
            )
        return [found[:count] for found, count in wanted.values()]

    def right_and_wrong(
        self, model: str, batches: "Sequence[int]", wrong: "Fraction", rng: random.Random
    ) -> list[list[int]]:
        """Random batches of these sizes, in which every run of `wrong.denominator` examples has that share of errors.

        As far as the pool allows, the predicted classes take turns among the errors, and the right predictions beside
        an error are of its class. So the class that is predicted says nothing about whether it is right.
        """
        predicted, is_right = self.predictions[model].predicted.tolist(), self.predictions[model].right.tolist()
        hits, errors = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
        for example in rng.sample(self.examples, len(self.examples)):
            (hits if is_right[example] else errors)[predicted[example]].append(example)
        counts = [round(size * wrong) for size in batches]
        _, chosen = self.take(
            {
                f"that {model} gets right": (list(chain(*hits.values())), sum(batches) - sum(counts)),
                f"that {model} gets wrong": (
                    [example for turn in zip_longest(*errors.values()) for example in turn if example is not None],
                    sum(counts),
                ),
            },
            advice=", or use a weakened model if errors are what is lacking",
        )
        found, remaining = [], iter(chosen)
        for size, count in zip(batches, counts, strict=True):
            wrongs, rights = list(islice(remaining, count)), []
            for place in range(size - count):
                alike = hits[predicted[wrongs[place * count // (size - count)]]] if wrongs else []
                rights.append((alike or max(hits.values(), key=len)).pop())
            found.append(interleave([rights, wrongs]))
        return found
