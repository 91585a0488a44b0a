"""What every question type provides. Nothing here touches the database."""

import enum
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, get_args, get_origin

from django import forms

from surveys.items.item import Item
from surveys.schema import Line, Markdown, SpecModel

QUESTION_TYPES: dict[str, type["Block"]] = {}

Value = dict[str, Any]
"""An answer: the cleaned data of a page's form."""


class PageKind(enum.StrEnum):
    WELCOME = "welcome"
    INSTRUCTIONS = "instructions"
    QUESTION = "question"
    PRACTICE = "practice"
    FEEDBACK = "feedback"
    EXAMPLE = "example"
    """Something to study, with nothing to answer."""


@dataclass(frozen=True)
class Page:
    """One screen of a participant's sequence. Only its stimuli reach the browser, and those without their keys."""

    kind: PageKind
    stimuli: tuple[str, ...] = ()
    """Keys of views, in the order shown."""
    item: str = ""
    method: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    """Whatever the question type needs to show and score the page."""

    @property
    def takes_answer(self) -> bool:
        return self.kind in (PageKind.QUESTION, PageKind.PRACTICE)


@dataclass(frozen=True)
class Answered:
    page: Page
    value: Value
    seconds: float | None = None
    position: int = 0


@dataclass(frozen=True)
class Measure:
    """One row of the tidy responses."""

    source: Answered
    method: str
    value: float
    name: str = ""
    """Empty for the question type's main outcome; otherwise the row's task is `ask:name`."""
    side: str = ""
    """Where on the page the thing measured stood, such as A or B."""


@dataclass(frozen=True)
class Step:
    """Where an answer leads."""

    pages: int = 1
    end: str = ""
    """The state in which the participant's run ends here."""
    failed_check: bool = False
    """Whether the answer fails an attention check."""


class Block(SpecModel):
    """A run of questions of one type, with its instructions first.

    A subclass narrows `ask` to its name, and has templates surveys/questions/<ask>.html and <ask>_instructions.html.
    """

    ask: str
    title: Line = ""
    """The heading of the block's instructions."""
    instructions: Markdown = ""
    """Replaces the question type's own instructions."""

    label: ClassVar[str]
    """The question type's name for researchers."""
    seconds_per_page: ClassVar[float] = 15
    """A guess, for the expected duration."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        ask = cls.model_fields["ask"].annotation
        if get_origin(ask) is Literal:
            QUESTION_TYPES[get_args(ask)[0]] = cls

    @property
    def template(self) -> str:
        return f"surveys/questions/{self.ask}.html"

    @property
    def instructions_template(self) -> str:
        return f"surveys/questions/{self.ask}_instructions.html"

    def pages(self, items: Sequence[Item], seed: int, slot: int, rng: random.Random) -> list[Page]:
        """The block as the participant in `slot` gets it."""
        raise NotImplementedError

    def balance_key(self, seed: int, slot: int) -> tuple[object, ...]:
        """Slots with equal keys can stand in for each other without unbalancing the block."""
        return ()

    def condition(self, seed: int, slot: int) -> str:
        """What sets this slot's participant apart from others, for monitoring."""
        return ""

    def form(self, page: Page, data: Mapping[str, Any] | None) -> forms.Form:
        raise NotImplementedError

    def context(self, page: Page) -> dict[str, Any]:
        """The facts that the template may show. It gets no others, so it cannot leak them."""
        return {}

    def step(self, page: Page, value: Value) -> Step:
        return Step()

    def feedback(self, page: Page, value: Value) -> str:
        """What to tell a participant after a practice question."""
        return ""

    def measures(self, answers: Sequence[Answered]) -> Iterator[Measure]:
        """Score one participant's answers to this block's questions."""
        return iter(())

    def simulate(self, page: Page, skill: Mapping[str, float], rng: random.Random) -> dict[str, Any]:
        """The form data of a simulated participant.

        `skill` says how much each method helps, from 0 (the participant guesses) to 1.
        """
        raise NotImplementedError
