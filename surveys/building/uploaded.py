"""Reads the results that a researcher computed elsewhere: scores in a table or as arrays, or finished pictures."""

import io
import json
import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explain.data.archives import open_archive
from explain.data.image_folders import is_image_file
from explain.data.tables import read_table
from explain.explanation import Explanation
from explain.modalities import MODALITIES
from explain.render import Figure, picture_figure
from surveys import files
from surveys.errors import USER_ERRORS, StudyError

MAX_BYTES = 2**31
"""A ZIP's expanded size."""


def outputs_to_score(blank: Explanation) -> tuple[int, ...]:
    """Two-class text has one map, for the second class against the first."""
    assert blank.attribution
    return blank.attribution.targets[: 1 if blank.contrast else None]


@dataclass(frozen=True)
class Results:
    name: str
    cells: dict[tuple[str, str], tuple[int, str]] = field(default_factory=dict)
    """A table's row number and scores, by figure and output."""
    entries: dict[str, tuple[str, bytes]] = field(default_factory=dict)
    """A ZIP's file name and content, by figure."""

    def picture(self, figure: str, blank: Explanation) -> Figure | None:
        name, content = self.entries.get(figure.casefold(), ("", b""))
        try:
            return picture_figure(content, blank) if is_image_file(name) else None
        except USER_ERRORS as error:
            raise StudyError(f"{name} in {self.name}: {error}") from None

    def fill(self, figure: str, blank: Explanation) -> Explanation:
        """The blank explanation with the uploaded scores in it."""
        assert blank.attribution
        maps = self._maps(figure, outputs_to_score(blank))
        if len({scores.shape for _, scores in maps}) > 1:
            raise StudyError(f"{self.name}: the maps of {figure} differ in size.")
        fitted = [_fit(scores, blank, f"{self.name}, {where}") for where, scores in maps]
        scores = np.stack([grid for grid, _ in fitted] + [np.zeros_like(fitted[0][0])] * blank.contrast)
        return replace(
            blank, attribution=replace(blank.attribution, method="uploaded", scores=scores, unit=fitted[0][1])
        )

    def _maps(self, figure: str, outputs: tuple[int, ...]) -> list[tuple[str, NDArray[Any]]]:
        if entry := self.entries.get(figure.casefold()):
            name, content = entry
            try:
                array = np.load(io.BytesIO(content), allow_pickle=False).astype(float)
            except (ValueError, TypeError, EOFError, MemoryError, AttributeError):
                raise StudyError(f"{name} in {self.name} is not an array of numbers.") from None
            if not array.ndim or len(array) != len(outputs):
                raise StudyError(
                    f"{name} in {self.name} has the shape {array.shape}. Its first axis must have one entry for each "
                    f"output to score: {', '.join(map(str, outputs))}."
                )
            return [(name, scores) for scores in array]
        rows = [self.cells.get((figure.casefold(), str(output))) for output in outputs]
        if not all(rows):
            raise StudyError(
                f"{self.name} has nothing for {figure}, output {outputs[rows.index(None)]}. "
                "If the examples or the models have changed, download the examples again."
            )
        return [(f"row {row}", _numbers(cell, f"{self.name}, row {row}")) for row, cell in filter(None, rows)]


@lru_cache(maxsize=1)
def read_results(file: str, name: str) -> Results:
    path, results = files.local_path(file), Results(name)
    if name.lower().endswith((".zip", ".npz")):
        with open_archive(path, name, limit=MAX_BYTES) as archive:
            for entry in archive.names:
                if is_image_file(entry) or entry.endswith(".npy"):
                    if (figure := PurePosixPath(entry).stem.casefold()) in results.entries:
                        raise StudyError(f"{name} holds both {results.entries[figure][0]} and {entry}.")
                    results.entries[figure] = entry, archive.read(entry)
        return results
    table = read_table(path, ["figure", "output", "scores"], name=name)
    columns = (table.columns[column] for column in ("figure", "output", "scores"))
    for row, figure, output, cell in zip(table.rows, *columns, strict=True):
        key = figure.casefold(), output.replace(",", ".").removesuffix(".0")
        if key in results.cells:
            raise StudyError(f"{name}: rows {results.cells[key][0]} and {row} are both for {figure}, output {output}.")
        results.cells[key] = row, cell
    return results


def _numbers(cell: str, where: str) -> NDArray[Any]:
    """A JSON list, or numbers between spaces, which may have decimal commas."""
    try:
        if cell.startswith("["):
            return np.array(json.loads(cell), float)
        return np.array([number.rstrip(",").replace(",", ".") for number in cell.split()], float)
    except (ValueError, TypeError, RecursionError):
        raise StudyError(f"{where}: the scores must be numbers with spaces between them, or a JSON list.") from None


def _fit(scores: NDArray[Any], blank: Explanation, where: str) -> tuple[NDArray[Any], int]:
    """One map on its unit grid, and the unit's side."""
    if not np.isfinite(scores).all():
        raise StudyError(f"{where}: some scores are not finite numbers.")
    if blank.image is None:
        if scores.shape != (count := len(blank.unit_names),):
            kind = MODALITIES[blank.modality]
            raise StudyError(f"{where}: the {kind.noun} has {count} {kind.units}, but there are {scores.size} scores.")
        return scores, 1
    height, width = blank.image.shape[:2]
    if scores.shape[1:] == (height, width):  # One map for each colour channel.
        scores = scores.sum(0)
    assert blank.attribution
    # Several block sizes can give one grid; the study's own is the likeliest meant.
    for unit in (blank.attribution.unit, *range(1, max(height, width) + 1)):
        grid = math.ceil(height / unit), math.ceil(width / unit)
        if scores.shape in (grid, (math.prod(grid),)):
            return scores.reshape(grid), unit
    raise StudyError(
        f"{where}: scores of shape {scores.shape} fit neither the {height} x {width} pixels nor square blocks of them."
    )
