"""What every kind of part provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from pydantic import Field, StringConstraints

from explain.render import Figure
from surveys.items.rows import ItemRows
from surveys.schema import Line, OneOrMore, SpecModel

KINDS: dict[str, type["Part"]] = {}

Column = Annotated[str, StringConstraints(min_length=1, max_length=500)]
Columns = Annotated[tuple[Column, ...], Field(min_length=1, max_length=500), OneOrMore]
"""A * in a name stands for any text, so "shap_*" is every column that starts so."""
Classes = Annotated[tuple[Line, ...], Field(max_length=2), OneOrMore]


@dataclass(frozen=True)
class Content:
    """One row's part, checked but not yet drawn, since a block may use few of a table's rows."""

    figures: Sequence[Callable[[], Figure]]
    with_input: bool = False
    """Whether it is drawn upon the input."""


class Part(SpecModel):
    """Says which columns hold one thing that items show. A subclass has a field named after its `kind`."""

    kind: ClassVar[str]
    label: ClassVar[str]
    """The kind, in words for researchers."""
    has_pictures: ClassVar[bool] = False
    readings: ClassVar[dict[str, str]] = {}
    """Sentences for participants, under any keys of its figures' `reading` that surveys/items/reading.py lacks."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        KINDS[cls.kind] = cls

    @property
    def columns(self) -> tuple[str, ...]:
        named = getattr(self, self.kind)
        return (named,) if isinstance(named, str) else named

    def reader(self, rows: ItemRows, upon: "Part | None") -> Callable[[int], Content]:
        """A function of the row, which raises a StudyError or ExplainError for a bad one.

        `upon` is the input where this part is an explanation of it.
        """
        raise NotImplementedError
