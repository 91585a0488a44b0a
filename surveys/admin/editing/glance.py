"""A quick look at the top of a data file, to refuse it at once or to fill in a form. A worker does the real reading."""

import csv
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from explain.data import idx
from explain.data.archives import ZIP_SIGNATURES, Archive, open_archive
from explain.data.files import expand, read_file
from explain.data.image_folders import is_image_file
from explain.data.sheets import header_key, is_workbook, sheets_of
from explain.data.tables import column_names
from explain.data.words import split_words
from surveys.spec.sources import DatasetSpec

SAMPLE_ROWS = 500
MOST_LABELS = 50
MOST_WORDS = 80
"""Four longer texts no longer fit one screen."""
LABEL_NAMES = ("label", "labels", "class", "sentiment", "target", "category", "stars", "rating")
TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx")


@dataclass(frozen=True)
class Glance:
    columns: tuple[str, ...] = ()
    images: int = 0
    """How many image files there are, or IDX files of them."""
    suggested: dict[str, Any] = field(default_factory=dict)
    """A table's likely `text` and `label`, and a `max_words` that leaves enough texts to choose from."""


@lru_cache(maxsize=32)
def glance(path: Path, name: str) -> Glance:
    """Raises ExplainError for pickles, bombs, ZIPs that lead outside themselves and the like."""
    with path.open("rb") as file:
        is_zip = file.read(4) in ZIP_SIGNATURES
    if is_zip:
        with open_archive(path, name) as archive:
            if not is_workbook(archive):
                return _into_archive(archive)
    return _into_table(expand(read_file(path, name), name), name)


def _into_archive(archive: Archive) -> Glance:
    images = sum(is_image_file(name) or idx.is_images_file(name) for name in archive.names)
    tables = [name for name in archive.names if name.lower().removesuffix(".gz").endswith(TABLE_SUFFIXES)]
    if images > len(tables) or not tables:
        return Glance(images=images)
    return _into_table(expand(archive.read(tables[0]), tables[0]), tables[0])


def _into_table(data: bytes, name: str) -> Glance:
    if data.startswith(idx.SIGNATURE):
        return Glance(images=1)
    columns = tuple(dict.fromkeys(column_names(data, name)))
    for sheet in sheets_of(data, name):
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend([cell.strip() for cell in row] for row in islice(sheet.rows(), SAMPLE_ROWS))
        for top, header in enumerate(rows if len(columns) > 1 else ()):
            if set(columns) <= set(header):
                body = [dict(zip(header, row, strict=False)) for row in rows[top + 1 :]]
                cells = {column: [row[column] for row in body if row.get(column)] for column in columns}
                return Glance(columns, suggested=_suggest(cells))
    return Glance(columns)


def _suggest(cells: dict[str, list[str]]) -> dict[str, Any]:
    text = max(cells, key=lambda column: sum(len(cell.split()) for cell in set(cells[column])))
    others = [column for column in cells if column != text]
    named = [column for name in LABEL_NAMES for column in others if header_key(column) == name]
    repeating = [column for column in others if 1 < len(set(cells[column])) <= MOST_LABELS]
    words = median([len(split_words(cell)) for cell in cells[text]] or [0])
    longest = max(DatasetSpec.model_fields["max_words"].default, min(MOST_WORDS, round(words)))
    return {"text": text, "label": (named + repeating + others)[0], "max_words": longest}
