"""What the question types that show explanations have in common."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from surveys.design import Cell, cell_of, count_shares, share_of
from surveys.items.item import Item, Pool, View
from surveys.schema import CONTROL_METHOD, MethodName, ModelName, repeated
from surveys.trials.base import Block, Page, PageKind

NO_MODEL = "no_model"
"""The condition in which participants see neither an explanation nor the prediction."""
CONTROLS = frozenset({CONTROL_METHOD, NO_MODEL})


class ExplanationBlock(Block):
    models: tuple[ModelName, ...] = Field(min_length=1, max_length=1)
    """The model to explain."""
    methods: tuple[MethodName, ...] = Field(min_length=1, max_length=20)
    """The explanation methods to compare. `none` is the control, which shows no explanation."""
    items: int = Field(20, ge=1, le=1000)
    """How many examples to ask about. More participants do not make up for few items."""
    items_each: int | None = Field(None, ge=1)
    """Show each participant only this many of the items, in balanced shares."""
    design: Literal["within", "between"] = "within"
    """Whether each participant sees every method (within subjects) or one (between subjects)."""
    practice: int = Field(0, ge=0, le=20)
    """Practice questions to ask first, on further examples. They are followed by feedback and not scored."""

    chance: ClassVar[float | None] = None
    """The main outcome's value for someone who guesses."""
    allows_no_model: ClassVar[bool] = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if name := repeated(self.methods) or repeated(self.models):
            raise ValueError(f"'{name}' is listed twice")
        if NO_MODEL in self.methods and not self.allows_no_model:
            raise ValueError(f"{self.ask} has no condition {NO_MODEL}; its control is {CONTROL_METHOD}")
        if self.items_seen > self.items:
            raise ValueError(f"items_each ({self.items_each}) is above items ({self.items})")
        return self

    @property
    def items_seen(self) -> int:
        return self.items_each or self.items

    @property
    def methods_each(self) -> int:
        """How many of the methods one participant meets."""
        return len(self.methods) if self.design == "within" else 1

    @property
    def rotations(self) -> int:
        """After how many laps the rotation of methods, sides or orders repeats."""
        return self.methods_each

    def choose_items(self, pool: Pool, rng: random.Random) -> list[Item]:
        """`items` items and `practice` practice items, with their strata interleaved."""
        raise NotImplementedError

    def views(self, item: Item, method: str) -> list[View]:
        """Every stimulus that a question on this item may show with this method."""
        raise NotImplementedError

    def questions(self, items: Sequence[Item], cell: Cell, rng: random.Random) -> list[Page]:
        """One participant's questions on their share of the items, in any order."""
        raise NotImplementedError

    def pages(self, items: Sequence[Item], seed: int, slot: int, rng: random.Random) -> list[Page]:
        cell = self.cell(seed, slot)
        instructions = Page(PageKind.INSTRUCTIONS, facts={"methods": list(self.methods_for(cell))})
        practice = self.practice_pages([item for item in items if item.practice], cell, rng)
        questions = self.questions(self.scored_items(items, cell), cell, rng)
        return [instructions, *practice, *rng.sample(questions, len(questions))]

    def practice_pages(self, items: Sequence[Item], cell: Cell, rng: random.Random) -> list[Page]:
        """Each question followed by its feedback."""
        pages = []
        for item in rng.sample(items, len(items)):
            question = rng.choice(self.questions([item], replace(cell, lap=rng.randrange(1000)), rng))
            pages.append(replace(question, kind=PageKind.PRACTICE))
            pages.append(replace(question, kind=PageKind.FEEDBACK))
        return pages

    def scored_items(self, items: Sequence[Item], cell: Cell) -> list[Item]:
        return share_of([item for item in items if not item.practice], self.items_seen, cell.share)

    def methods_on(self, page: Page) -> list[str]:
        """Those that a page shows, or that an instructions page introduces."""
        return page.facts.get("methods") or ([page.method] if page.method else list(self.methods))

    def legend(self, page: Page, legend: dict[str, str]) -> dict[str, str] | None:
        """The key to the colours on this page, given the model's. A question with no explanation has none."""
        return None if page.method in CONTROLS else legend

    def cell(self, seed: int, slot: int) -> Cell:
        arms = self.methods if self.design == "between" else ()
        return cell_of(seed, slot, arms, count_shares(self.items, self.items_seen))

    def methods_for(self, cell: Cell) -> tuple[str, ...]:
        return (cell.arm,) if cell.arm else self.methods

    def balance_key(self, seed: int, slot: int) -> tuple[object, ...]:
        cell = self.cell(seed, slot)
        return cell.arm, cell.share, cell.lap % self.rotations

    def condition(self, seed: int, slot: int) -> str:
        return self.cell(seed, slot).arm

    def with_practice(self, items: list[Item]) -> list[Item]:
        """Set aside as practice whatever follows the first `items` items."""
        return [replace(item, practice=place >= self.items) for place, item in enumerate(items)]
