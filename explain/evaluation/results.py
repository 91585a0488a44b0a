"""What an evaluation returns: plain numbers, arranged for the tables and plots that `analysis.output` makes of them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from analysis.output.findings import finding_files, with_pictures

Cell = str | int | float | None
CHANCE = "Random"
"""The name of the series that no method ranks."""


@dataclass(frozen=True)
class EvaluationTable:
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


Findings = tuple[list[EvaluationTable], list[Plot]]


@dataclass(frozen=True)
class Evaluation:
    name: str
    title: str
    seed: int
    options: Mapping[str, Any]
    tables: tuple[EvaluationTable, ...]
    plots: tuple[Plot, ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def save(self, folder: Path) -> None:
        """Writes NAME.json, NAME.md, and each table and plot as NAME-1.csv, NAME-1.png and so on."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in evaluation_files(self.to_json()).items():
            (folder / name).write_bytes(content)


def evaluation_files(evaluation: Mapping[str, Any]) -> dict[str, bytes]:
    """From an evaluation's JSON."""
    evaluation = with_pictures(evaluation)
    name, page = evaluation["name"], [f"# {evaluation['title']}"]
    for table in evaluation["tables"]:
        rows = [table["columns"], ["---"] * len(table["columns"]), *table["rows"]]
        grid = "\n".join(f"| {' | '.join(_markdown(cell, table['decimals']) for cell in row)} |" for row in rows)
        page += [f"## {_markdown(table['title'])}", grid, _markdown(table["note"])]
    plots = enumerate(evaluation["plots"], 1)
    page += [f"![{_markdown(plot['title'])}]({name}-{number}.png)" for number, plot in plots]
    texts = {f"{name}.json": json.dumps(evaluation, indent=1), f"{name}.md": "\n\n".join([*page, ""])}
    return {file: text.encode() for file, text in texts.items()} | finding_files(evaluation)


def _markdown(cell: Cell, decimals: int = 0) -> str:
    text = "–" if cell is None else f"{cell:z.{decimals}f}" if isinstance(cell, float) else str(cell)
    return re.sub(r"[\\`*_\[\]<>|&~]", r"\\\g<0>", re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text))
