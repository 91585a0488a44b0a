"""What an evaluation returns: plain numbers, arranged for the tables and plots that `analysis.output` makes of them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

Cell = str | int | float | None
CHANCE = "Random"
"""The name of the series that no method ranks."""


@dataclass(frozen=True)
class Rows:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    decimals: int = 1


@dataclass(frozen=True)
class Plot:
    """Each series has a value at each of the `places`, which are numbers for lines and names for bars."""

    kind: Literal["lines", "bars"]
    title: str
    value_label: str
    places: Sequence[float] | Sequence[str]
    series: Mapping[str, Sequence[float | None]]
    place_label: str = ""
    chance: str = CHANCE


Findings = tuple[list[Rows], list[Plot]]


@dataclass(frozen=True)
class Evaluation:
    name: str
    title: str
    seed: int
    options: Mapping[str, Any]
    tables: tuple[Rows, ...]
    plots: tuple[Plot, ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def save(self, folder: Path) -> None:
        """Writes NAME.json."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{self.name}.json").write_text(json.dumps(self.to_json(), indent=1), encoding="utf-8")
