"""The sheets of an XLSX workbook, within limits."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from explain.errors import ExplainError
from explain.readers.archives import Archive, open_archive
from explain.readers.cells import cell_text
from explain.readers.files import MAX_BYTES, check_expansion

MAX_WORKBOOK_CELLS = 10_000_000
_CELL_WITH_VALUE = re.compile(rb"<(?:\w+:)?c\s[^<>]*?\br=[\"']([A-Za-z]{1,7})(\d{1,12})[^<>]*(?<!/)>")
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s>/]")
_SHARED_STRING_USE = re.compile(rb"\st=[\"']s[\"'][^<>]*>\s*<(?:\w+:)?v>(\d{1,12})<")


def is_workbook(archive: Archive) -> bool:
    return "xl/workbook.xml" in archive.names


def workbook_sheets(data: bytes, name: str) -> Iterator[tuple[str, bool, Callable[[], Iterator[list[str]]]]]:
    """For each sheet that has cells: its name, whether it is visible, and its rows."""
    with open_archive(data, name, limit=MAX_BYTES) as archive:
        if not is_workbook(archive):
            raise ExplainError(f"{name} is not a table. Save it as XLSX or CSV.")
        _check_workbook_size(archive)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for each in workbook.sheets_metadata:
            if each.typ != SheetTypeEnum.WorkSheet:
                continue
            if (sheet := workbook.get_sheet_by_name(each.name, load_merged_cells=False)).height:
                yield each.name, each.visible == SheetVisibleEnum.Visible, partial(_rows, sheet)
    except CalamineError as error:
        raise ExplainError(f"{name} is a damaged workbook ({error}).") from error


def _rows(sheet: Any) -> Iterator[list[str]]:
    return ([cell_text(value) for value in row] for row in sheet.iter_rows())


def _check_workbook_size(archive: Archive) -> None:
    """The reader allocates a sheet's whole rectangle and copies a shared string into each cell that uses it."""
    lengths = [
        len(string)
        for entry in archive.names
        if entry.lower().endswith("sharedstrings.xml")
        for string in _SHARED_STRING.split(archive.read(entry))[1:]
    ]
    cells = 0
    for entry in archive.names:
        xml = archive.read(entry)
        letters, height = set(), 0
        for cell in _CELL_WITH_VALUE.finditer(xml):
            letters.add(cell[1].upper())
            height = max(height, int(cell[2]))
        width = max((sum((c - 64) * 26**i for i, c in enumerate(column[::-1])) for column in letters), default=0)
        if (cells := cells + width * height) > MAX_WORKBOOK_CELLS:
            raise ExplainError(
                f"{archive.name} has a sheet of {height:,} rows and {width:,} columns, over the limit of "
                f"{MAX_WORKBOOK_CELLS:,} cells in all. Delete stray cells, or save it as CSV."
            )
        uses = (int(use[1]) for use in _SHARED_STRING_USE.finditer(xml))
        check_expansion(sum(lengths[index] for index in uses if index < len(lengths)), MAX_BYTES, archive.name)
