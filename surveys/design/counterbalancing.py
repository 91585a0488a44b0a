"""Counterbalancing: arms, shares of the items, orders and sides."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Cell:
    """Where a slot falls in one block's design."""

    arm: str
    """The participant's one method in a between-subjects block, else empty."""
    share: int
    """Which of the shares of the items they see."""
    lap: int
    """How many earlier slots had this arm and share. Orders and sides rotate with it."""


def seeded(*parts: object) -> random.Random:
    return random.Random("/".join(map(str, parts)))


def cell_of(seed: int, slot: int, arms: Sequence[str], shares: int) -> Cell:
    """Block randomisation: each run of len(arms) slots has every arm once, in a random order.

    The order depends on the set of arms alone, so a participant keeps one method through all blocks that have it.
    """
    turn, place = divmod(slot, len(arms) or 1)
    arm = seeded(seed, "arms", turn).sample(sorted(arms), len(arms))[place] if arms else ""
    lap, share = divmod(turn, shares)
    return Cell(arm, share, lap)


def count_shares(total: int, size: int) -> int:
    """How many shares of `size` items it takes to show each of `total` items equally often."""
    return total // math.gcd(total, size)


def share_of(items: Sequence[T], size: int, share: int) -> list[T]:
    return [items[(share * size + step) % len(items)] for step in range(size)]


def interleave(strata: Sequence[Sequence[T]]) -> list[T]:
    """Spread each stratum evenly through one list, so that any run of it holds them in about their proportions."""
    spaced = [((place + 0.5) / len(stratum), item) for stratum in strata for place, item in enumerate(stratum)]
    return [item for _, item in sorted(spaced, key=lambda pair: pair[0])]


def balanced_latin_square(size: int) -> list[list[int]]:
    """Williams's design: each condition stands in each place, and after each other one, equally often."""
    first = [(step + 1) // 2 if step % 2 else -(step // 2) % size for step in range(size)]
    rows = [[(condition + shift) % size for condition in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 else rows


def balanced_draws(options: Sequence[T], count: int, offset: int, rng: random.Random) -> list[T]:
    """`count` options in random order, each as often as the others; `offset` says which get the remainder."""
    draws = [options[(offset + step) % len(options)] for step in range(count)]
    rng.shuffle(draws)
    return draws
