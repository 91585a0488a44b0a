"""Rows from JSON: JSON Lines, an array of objects, or the layouts that pandas writes."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from explain.errors import ExplainError
from explain.readers.cells import cell_text, header_key
from explain.readers.files import MAX_LINE, MB, TextFile

MAX_DOCUMENT_BYTES = 64 * MB
"""One document is parsed whole, which takes many times its size in memory."""
MAX_KEYS = 1000
KEYED_LINES = 1000
"""The columns of a JSON Lines file are the keys of this many lines from its top."""

Rows = Callable[[], Iterator[list[str]]]


def json_tables(file: TextFile) -> list[Rows]:
    """The tables that the file may hold, each with its header as the first row."""
    is_large = len(file.data) > MAX_DOCUMENT_BYTES
    if is_large and _is_object(next(filter(str.strip, _lines(file, MAX_DOCUMENT_BYTES)))):
        return [partial(_rows_of_lines, file)]
    if is_large:
        raise ExplainError(
            f"{file.name} is one JSON document of more than {MAX_DOCUMENT_BYTES // MB} MB. Save it as JSON Lines."
        )
    lines = list(_lines(file, MAX_DOCUMENT_BYTES))
    filled = list(islice(filter(str.strip, lines), 2))
    if len(filled) > 1 and _is_object(filled[0]):
        return [partial(_rows_of_lines, file)]
    document = _parse("".join(lines), file.name, 0)
    return [partial(_rows, records, records, file.name) for records in _record_lists(document)]


def _lines(file: TextFile, longest: int) -> Iterator[str]:
    """Comments and the fences around a language model's answer count as empty lines."""
    return ("\n" if line.startswith(("```", "//")) else line for line in file.lines(longest))


def _record_lists(document: Any) -> Iterator[list[dict[str, Any]]]:
    if isinstance(document, list) and all(isinstance(each, dict) for each in document):
        yield document
    if not isinstance(document, dict):
        return
    columns, data = document.get("columns"), document.get("data")
    if isinstance(columns, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
        yield [dict(zip(map(str, columns), row, strict=False)) for row in data]
        return
    for value in document.values():
        if value and isinstance(value, list):
            yield from _record_lists(value)
    if not all(isinstance(value, dict | list) for value in document.values()):
        yield [document]
        return
    by_row: dict[str, dict[str, Any]] = {}
    for column, cells in document.items():
        for row, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            by_row.setdefault(str(row), {})[column] = cell
    yield list(by_row.values())
    if all(isinstance(value, dict) for value in document.values()):
        yield list(document.values())


def _rows_of_lines(file: TextFile) -> Iterator[list[str]]:
    return _rows(islice(_line_records(file), KEYED_LINES), _line_records(file), file.name)


def _line_records(file: TextFile) -> Iterator[dict[str, Any]]:
    for before, line in enumerate(_lines(file, MAX_LINE)):
        record = _parse(line.rstrip().lstrip("\ufeff") or "{}", file.name, before)
        if not isinstance(record, dict):
            raise ExplainError(f"{file.name}, line {before + 1}: each line must be a JSON object.")
        yield record


def _rows(sample: Iterable[dict[str, Any]], records: Iterable[dict[str, Any]], name: str) -> Iterator[list[str]]:
    """A header of the keys in the sample, then a row for each record."""
    keys: dict[str, str] = {}
    for record in sample:
        keys |= {header_key(key): key for key in record if header_key(key) not in keys}
        if len(keys) > MAX_KEYS:
            raise ExplainError(f"{name} has more than the limit of {MAX_KEYS:,} different keys.")
    yield list(map(_cell, keys.values()))
    for record in records:
        values = {header_key(key): value for key, value in record.items()}
        yield [_cell(values.get(key)) for key in keys] if record else []


def _cell(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else cell_text(value)
    # JSON can spell half of a surrogate pair, which no database or page accepts.
    return text.encode(errors="replace").decode()


def _is_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _parse(text: str, name: str, lines_before: int) -> Any:
    try:
        return json.loads(text)
    except RecursionError as error:
        raise ExplainError(f"{name}, line {lines_before + 1}: the JSON is nested too deeply.") from error
    except ValueError as error:
        line = lines_before + getattr(error, "lineno", 1)
        raise ExplainError(f"{name}, line {line}: not valid JSON ({getattr(error, 'msg', error)}).") from error
