"""What a table's cells and rows are: names of columns, and totals that are not data."""

import re
import unicodedata
from typing import Any

from explain.readers.numbers import is_missing_number, is_number

_SEPARATORS = re.compile(r"[\s_.\-]+")
SUBTOTALS = {"subtotal", "sub total", "subtotals", "sous total", "zwischensumme", "teilergebnis", "小計", "小计"}
_TOTALS = """total, totals, grand total, total général, total general, total geral, totale, totales, totaal, sum, summe,
    somme, suma, soma, summa, gesamt, gesamtsumme, gesamtergebnis, insgesamt, ergebnis, razem, celkem, toplam, yhteensä,
    итог, итого, 合計, 合计, 总计, 總計, 総計, 합계, all, overall, average, mean, median, count, mittelwert,
    durchschnitt, anzahl, moyenne, promedio, 平均"""
TOTALS = SUBTOTALS | {word.strip() for word in _TOTALS.split(",")}
"""What people and spreadsheets in several languages write at the start of a row of totals."""


def header_key(name: str) -> str:
    """Column names match whatever their letter case, and whether spaces, dots, hyphens or underscores join words."""
    # In the middle of two joined files, a byte-order mark also keeps the quotation marks after it from being read.
    return _SEPARATORS.sub(" ", unicodedata.normalize("NFC", name).strip('\ufeff"')).strip().casefold()


def cell_text(value: Any) -> str:
    """A value from a workbook or from JSON, as it would stand in a CSV file."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def is_empty(row: list[str]) -> bool:
    return not any(map(str.strip, row))


def total_named(row: list[str]) -> str:
    """The word that opens a row such as "Total:,,12", in which all else is numbers. Empty for any other row."""
    first, *others = [cell.strip() for cell in row if cell.strip()] or [""]
    word = re.sub(r" ?(\(.*\))?:?$", "", header_key(first[:40]))
    is_total = word in TOTALS and all(is_number(cell) or is_missing_number(cell) or cell[0] == "=" for cell in others)
    return word if is_total else ""
