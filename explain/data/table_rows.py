"""The rows under a table's header. Each that is not empty is read, or listed as skipped with the reason."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from operator import itemgetter

from explain.data.cells import TOTAL_WORDS, header_key, is_empty, total_named
from explain.data.numbers import decimal_marks, is_missing_number, is_number, read_numbers
from explain.data.sheets import Sheet
from explain.errors import ExplainError

MAX_ROWS = 5_000_000
MAX_CELLS = 100_000_000
_BATCH_ROWS = 500
_PLACES_SHOWN = 3


@dataclass(frozen=True)
class DataTable:
    name: str
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The cells under each name that was asked for. An optional column that the file lacks has no key."""
    rows: list[int] = field(default_factory=list)
    """The number that a spreadsheet shows for each row; in JSON, the record's place from 1."""
    sheets: list[str] = field(default_factory=list)
    """Each row's sheet, where several were joined. Otherwise empty."""
    delimiter: str | None = None
    """None for XLSX and JSON."""
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """The place of each row that was left out, and the reason."""
    remarks: list[str] = field(default_factory=list)
    """What else the reader decided, such as the encoding, in whole sentences."""

    @property
    def notes(self) -> list[str]:
        """All that the user should be told about the reading."""
        by_reason = defaultdict(list)
        for place, reason in self.skipped:
            by_reason[reason].append(place)
        return self.remarks + [
            f"{self.name}: left out {'; '.join(places[:_PLACES_SHOWN])}"
            f"{f' and {len(places) - _PLACES_SHOWN:,} more' if len(places) > _PLACES_SHOWN else ''} ({reason})."
            for reason, places in by_reason.items()
        ]

    def place(self, index: int) -> str:
        return place_name(self.sheets[index] if self.sheets else "", self.rows[index])

    def numbers(self, column: str) -> list[float | None]:
        """A column as numbers, with None where a value is missing. Text and ambiguous numbers are refused."""
        return read_numbers(
            self.columns[column],
            lambda index: f"{self.name}, {self.place(index)}, column {column!r}",
            partial(self._usual_marks, column),
        )

    def holds_numbers(self, column: str) -> bool:
        cells = [cell for cell in set(self.columns[column]) if not is_missing_number(cell)]
        return bool(cells) and all(map(is_number, cells))

    def _usual_marks(self, column: str) -> set[str]:
        """Programs write 1.234 with a decimal point, unless they separate cells by semicolons to free the comma."""
        others = decimal_marks({cell for cells in self.columns.values() for cell in cells[:1000]})
        has_comma = any("," in cell for cell in self.columns[column])
        if has_comma or self.delimiter == ";":
            return others
        return (self.delimiter and others) or {"."}


def place_name(sheet: str, number: int) -> str:
    return f"sheet {sheet}, row {number}" if sheet else f"row {number}"


@dataclass
class RowReader:
    """Reads one sheet. The options are those of `read_table`."""

    name: str
    sheet: Sheet
    title: str
    """The sheet's name, if places have to mention it."""
    columns: Sequence[str]
    wanted: set[str]
    """The keys by which a header is known."""
    every_column: bool
    verbatim: bool
    number: int = 0
    """The row that was read last."""
    first_overlong: str = ""
    """Describes the first row that was skipped for having more cells than the header."""

    def read(self, header_index: int) -> DataTable:
        table = DataTable(self.name, delimiter=self.sheet.delimiter, remarks=list(self.sheet.remarks))
        rows = enumerate(self.sheet.rows(), self.sheet.first_row)
        for self.number, row in islice(rows, header_index):
            if not is_empty(row):
                self._skip(table, self.number, "above the header")
        self.number, header = next(rows)
        places = self._places(header)
        table.columns.update({column: [] for column in places})
        batch: list[list[str]] = []
        for number, row in self._data_rows(rows, header, table):
            if number is None:  # The next of two joined files may have its columns in another order.
                self._store(batch, places, table)
                places = self._places(row)
                continue
            table.rows.append(number)
            batch.append(row)
            if len(batch) == _BATCH_ROWS:
                self._store(batch, places, table)
        self._store(batch, places, table)
        return table

    def _data_rows(
        self, rows: Iterator[tuple[int, list[str]]], header: list[str], table: DataTable
    ) -> Iterator[tuple[int | None, list[str]]]:
        """The rows of data at the header's width. A repeat of the header comes without a number."""
        width, last_row = len(header), min(MAX_ROWS, MAX_CELLS // len(header))
        # Most rows need no closer look, which their first cell shows.
        openings = "|".join({re.escape(header_key(cell).partition(" ")[0] or "\0") for cell in header})
        may_be_odd = re.compile(rf'[\ufeff"\s]*($|{openings}|{TOTAL_WORDS})', re.IGNORECASE).match
        # What looks like a total or a note waits here. It is data after all if more data follows at once.
        waiting: list[tuple[int, list[str], str]] = []
        words_in_data: set[str] = set()
        gaps, gap_row, header_row = 0, 0, self.number
        for number, row in rows:
            self.number = number
            if number > last_row:
                raise ExplainError(f"{self.name} has more than the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells.")
            if len(row) == width and row[-1] and not waiting and not may_be_odd(row[0]):
                yield number, row
                continue
            if is_empty(row):
                gaps, gap_row = gaps + 1, number
                continue
            # In a file with an empty line after every row, a gap marks no end.
            after_gap = gap_row == number - 1 and 2 * gaps < number - header_row
            total = total_named(row) if width > 1 else None
            if total and total["partial"]:
                self._skip(table, number, "a row of totals")
            elif total and total[0] not in words_in_data:
                waiting.append((number, row, total[0]))
            elif (after_gap or waiting or len(row) == 1) and len(self.wanted) > 1 and is_empty(row[1:]):
                waiting.append((number, row, ""))
            elif self._is_header(row):
                self._skip_closing_rows(waiting, table)
                self._skip(table, number, "a repeat of the header")
                width = len(row)
                yield None, row
            else:
                if after_gap and all(word for _, _, word in waiting):
                    self._skip_closing_rows(waiting, table)
                words_in_data.update(word for _, _, word in waiting)
                for each_number, each, _ in [*waiting, (number, row, "")]:
                    if self._fit(each, width, each_number, table):
                        yield each_number, each
                waiting.clear()
        self._skip_closing_rows(waiting, table)

    def _fit(self, row: list[str], width: int, number: int, table: DataTable) -> bool:
        """Pad a short row. False for one that is too long."""
        if is_empty(row[width:]):
            row += [""] * (width - len(row))
            return True
        self.first_overlong = self.first_overlong or f"row {number}: {len(row)} cells under a header of {width}"
        self._skip(table, number, "more cells than the header")
        return False

    def _is_header(self, row: list[str]) -> bool:
        return self.wanted <= {header_key(cell) for cell in row if len(cell) <= 200}

    def _places(self, header: list[str]) -> dict[str, int]:
        places, keys = {}, list(map(header_key, header))
        names = [cell.strip().lstrip("\ufeff") for cell in header]
        for column in self.columns:
            alike = [i for i, key in enumerate(keys) if key == header_key(column)]
            if matches := [i for i in alike if names[i] == column] or alike:
                places[column] = self._only(matches, column)
        if self.every_column:
            asked, named = {place: column for column, place in places.items()}, defaultdict(list)
            for place, name in enumerate(names):
                named[asked.get(place, name)].append(place)
            places = {column: self._only(found, column) for column, found in named.items() if column} | places
        return places

    def _only(self, places: list[int], column: str) -> int:
        if len(places) > 1:
            raise ExplainError(f"{self.name} has {len(places)} columns named {column!r}. Rename all but one.")
        return places[0]

    def _store(self, batch: list[list[str]], places: dict[str, int], table: DataTable) -> None:
        """Equal cells of a batch are cleaned once and share one string, which saves most of the time and memory."""
        places = {header_key(column): place for column, place in places.items()} | places
        for column, stored in table.columns.items():
            place = places.get(column, places.get(header_key(column)))
            cells = [""] * len(batch) if place is None else list(map(itemgetter(place), batch))
            cleaned = {cell: cell.replace("\0", "").strip("" if self.verbatim else None) for cell in set(cells)}
            stored += map(cleaned.__getitem__, cells)
        batch.clear()

    def _skip_closing_rows(self, waiting: list[tuple[int, list[str], str]], table: DataTable) -> None:
        for number, _, word in waiting:
            self._skip(table, number, "a row of totals" if word else "a note outside the table")
        waiting.clear()

    def _skip(self, table: DataTable, number: int, reason: str) -> None:
        table.skipped.append((place_name(self.title, number), reason))
