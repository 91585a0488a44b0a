"""Examples from the rows of a table: texts, or grey images with a pixel in each cell."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from math import isqrt

import numpy as np

from explain.data.cells import header_key
from explain.data.headers import HEADER_ROWS, find_headers
from explain.data.image_store import ImageStore
from explain.data.labels import label_key
from explain.data.sheets import Sheet, sheets_of
from explain.data.sources import DataFile
from explain.data.splitting import Found, Part, part_named
from explain.data.table_rows import MAX_ROWS, DataTable
from explain.data.tables import read_table
from explain.errors import ExplainError

_NO_TEXT = {"", "None", "NA", "<NA>", "N/A", "#N/A", "#NV", "NaN", "nan", "null", "NULL"}


@dataclass(frozen=True)
class TableOptions:
    """The options of `read_dataset` that hold for every table of labelled examples."""

    given_label: str | None
    where: Mapping[str, str]
    encoding: str | None
    sheet: str | None

    @property
    def label(self) -> str:
        return self.given_label or "label"

    def fits(self, file: DataFile, columns: Sequence[str]) -> bool:
        """Whether the file has these columns and the label. A competition's test file has no label."""
        sheets = sheets_of(file.read(), file.name, encoding=self.encoding, only=self.sheet)
        return bool(find_headers(sheets, set(map(header_key, [*columns, self.label]))))

    def read(self, file: DataFile, columns: Sequence[str]) -> DataTable:
        """The columns, the label and what `where` looks at."""
        names = [*columns, self.label, *self.where]
        return read_table(
            file.read(), names, name=file.name, encoding=self.encoding, sheet=self.sheet, skip_overlong=True
        )

    def kept_rows(self, found: Found, table: DataTable, part: Part | None) -> Iterator[tuple[int, str, Part | None]]:
        """The index, name and part of each row that `where` keeps. All others are counted as skipped."""
        prefix = f"{part} " if part else ""
        found.notes += table.remarks
        for place, reason in table.skipped:
            found.skip(prefix + place, reason)
        conditions = []
        for column, value in self.where.items():
            accepted = {cell for cell in set(table.columns[column]) if label_key(cell) == label_key(str(value))}
            conditions.append((table.columns[column], accepted, f"{column} is not {value}"))
        sheet_parts = {sheet: part_named(sheet) for sheet in set(table.sheets)}
        for index in range(len(table.rows)):
            if unmet := [reason for cells, accepted, reason in conditions if cells[index] not in accepted]:
                found.skip(prefix + table.place(index), unmet[0])
            else:
                sheet_part = sheet_parts[table.sheets[index]] if sheet_parts else None
                yield index, prefix + table.place(index), part or sheet_part


def add_text_rows(found: Found, file: DataFile, text: str, options: TableOptions) -> None:
    if header_key(text) == header_key(options.label):
        raise ExplainError(f"The text and the label of {file.name} must be different columns; both are {text!r}.")
    table = options.read(file, [text])
    for index, name, part in options.kept_rows(found, table, file.part):
        if table.columns[text][index] in _NO_TEXT:
            found.skip(name, "no text")
        else:
            found.add_text(table.columns[text][index], table.columns[options.label][index], name, part)


def add_pixel_rows(found: Found, file: DataFile, shape: tuple[int, int], options: TableOptions) -> None:
    """The label is in the last column, unless a header calls the first one "label"."""
    name, sheets = file.name, sheets_of(file.read(), file.name, encoding=options.encoding, only=options.sheet)
    count = shape[0] * shape[1]
    sheet = next((sheet for sheet in sheets if not sheet.left_out and _has_width(sheet, count + 1)), None)
    if sheet is None or min(shape) < 1:
        raise ExplainError(f"{name} has no rows of {shape[0]} x {shape[1]} pixels and a label ({count + 1} cells).")
    found.notes += [f"Only the sheet {sheet.name!r} of {name} was read."] if sheet.name and len(sheets) > 1 else []
    images, label_place = bytearray(), -1
    try:
        for number, row in enumerate(sheet.rows(), sheet.first_row):
            if number > MAX_ROWS:
                raise ExplainError(f"{name} has more than the limit of {MAX_ROWS:,} rows.")
            if not (row := _trimmed(row)):
                continue
            if len(row) != count + 1:
                found.skip(f"row {number}", f"not {count + 1} cells")
            elif "label" in (header_key(row[0]), header_key(row[-1])):
                label_place = 0 if header_key(row[0]) == "label" else -1
            elif not images and row == [str(place) for place in range(count + 1)]:
                found.skip(f"row {number}", "the header that pandas gives unnamed columns")
            else:
                label = row.pop(label_place)
                if (pixels := _pixels(row)) is None:
                    found.skip(f"row {number}", "pixels are not whole numbers from 0 to 255")
                else:
                    images += pixels
                    found.add(pixels, label, f"row {number}", None)
    except csv.Error as error:
        raise ExplainError(f"{name} has a quotation mark out of place.") from error
    found.images = ImageStore.from_pixels(np.frombuffer(images, np.uint8).reshape(-1, *shape))


def side_of_pixel_rows(sheets: Sequence[Sheet]) -> int | None:
    """For a table whose rows are a label and a square of grey values. A narrow one more likely holds features."""
    for sheet in sheets:
        with suppress(csv.Error):
            for row in map(_trimmed, islice(sheet.rows(), HEADER_ROWS)):
                side = isqrt(len(row))
                if side >= 16 and side**2 + 1 == len(row) and _pixels(row[1:-1]):
                    return side
    return None


def _trimmed(row: list[str]) -> list[str]:
    while row and not row[-1].strip():
        row.pop()
    return row


def _has_width(sheet: Sheet, width: int) -> bool:
    with suppress(csv.Error):
        return any(len(_trimmed(row)) == width for row in islice(sheet.rows(), HEADER_ROWS))
    return False


def _pixels(cells: list[str]) -> bytes | None:
    """An image has few distinct values, so each is parsed once."""
    with suppress(ValueError):
        values = {cell: int(cell if cell.isdecimal() else label_key(cell)) for cell in set(cells)}
        return bytes(map(values.__getitem__, cells))
    return None
