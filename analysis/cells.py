"""Turns the cells of one column into labels or numbers, looking at each distinct cell once."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from analysis.errors import AnalysisError

GAPS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."})
# With the words that Excel and survey tools write in German, French, Spanish, Italian, Portuguese and Dutch.
TRUTH = {
    **dict.fromkeys(("true", "yes", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "vero", "verdadeiro", "waar"), 1.0),
    **dict.fromkeys(("false", "no", "falsch", "nein", "faux", "non", "falso", "não", "onwaar", "nee"), 0.0),
}
FLAGS = TRUTH | {"1": 1.0, "t": 1.0, "y": 1.0, "x": 1.0, "0": 0.0, "f": 0.0, "n": 0.0}
LARGEST = 1e100  # Squares of sums must stay finite.
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
FORMULA_GUARD = re.compile(r"(?:^|(?<=[;\t\r\n]))'(?=[\s\"]*[=+\-@])")


@dataclass(frozen=True)
class Labels:
    """A text column as indices into its naturally sorted names; -1 is a blank cell."""

    codes: np.ndarray
    names: tuple[str, ...]

    def take(self, rows: np.ndarray) -> "Labels":
        """These rows alone, without the names that they do not use."""
        codes = self.codes[rows]
        used = np.flatnonzero(np.bincount(codes + 1, minlength=len(self.names) + 1)[1:])
        renumbered = np.full(len(self.names) + 1, -1)
        renumbered[used] = np.arange(len(used))
        return Labels(renumbered[codes], tuple(self.names[code] for code in used))

    def at(self, row: int) -> str:
        return self.names[self.codes[row]]


def name_key(text: str) -> str:
    """Equal for spellings that differ only in case, Unicode form or a final full stop."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".") or text


class Column:
    def __init__(self, name: str, cells: Sequence[Any], place: Callable[[int], str]) -> None:
        self.name = name
        self.place = place
        index = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        self.codes = np.fromiter(map(index.__getitem__, cells), np.intp, len(cells))
        self.texts = [_text(cell) for cell in index]

    def labels(self, key: Callable[[str], str] = name_key) -> Labels:
        """Spellings of one name are one label, under the first."""
        spelling = {key(text): text for text in reversed(self.texts) if text}
        keys = sorted(spelling, key=_natural)
        position = {each: code for code, each in enumerate(keys)}
        codes = np.array([position.get(key(text), -1) for text in self.texts], np.intp)
        return Labels(codes[self.codes], tuple(spelling[each] for each in keys))

    def flags(self, reasons: bool = False) -> np.ndarray:
        """Yes or no, where a blank cell is no. With `reasons`, the column may instead hold blanks and any words."""
        texts = [re.sub(r"[.,]0+$", "", name_key(text)) for text in self.texts]
        blank = [text in GAPS for text in texts]
        takes_reasons = reasons and any(blank) and not any(FLAGS.get(text) == 0 for text in texts)
        for code, text in enumerate(texts):
            if not (blank[code] or text in FLAGS or (takes_reasons and not NUMBER.fullmatch(text))):
                advice = ", or give reasons and leave the other rows blank" * reasons
                self._refuse(code, f"is neither yes nor no. Write 1 or 0{advice}")
        return np.array([text not in GAPS and FLAGS.get(text) != 0 for text in texts], bool)[self.codes]

    def numbers(self) -> np.ndarray:
        """NaN marks a gap."""
        texts = self._with_decimal_points([text.lower().replace("−", "-") for text in self.texts])
        return np.array([self._number(code, text) for code, text in enumerate(texts)], float)[self.codes]

    def _number(self, code: int, text: str) -> float:
        if NUMBER.fullmatch(text):
            if abs(number := float(text)) > LARGEST:
                self._refuse(code, "is too large")
            return number
        if text in GAPS:
            return math.nan
        if text not in TRUTH:
            self._refuse(code, "is not a number. Write a number, TRUE or FALSE, or leave the cell blank")
        return TRUTH[text]

    def _with_decimal_points(self, texts: list[str]) -> list[str]:
        """The column as a whole says whether its commas mark decimals or thousands."""
        commas = [code for code, text in enumerate(texts) if "," in text]
        if not commas:
            return texts
        has_points = any("." in text and text not in GAPS for text in texts)
        decimal = next((code for code in commas if not THOUSANDS.fullmatch(texts[code])), None)
        if decimal is None and not has_points:
            self._refuse(commas[0], "could have a decimal comma or a thousands separator. Write it without the comma")
        if decimal is None:
            return [text.replace(",", "") for text in texts]
        # Beside decimal commas, a point before three digits may be a thousands separator.
        for code, text in enumerate(texts):
            if "." in text and THOUSANDS.fullmatch(text.translate(str.maketrans(".,", ",."))):
                self._refuse(code, f"is ambiguous beside {self.texts[decimal]!r}. Write it with no thousands separator")
        return [text.replace(",", ".") for text in texts]

    def _refuse(self, code: int, problem: str) -> NoReturn:
        row = int(np.argmax(self.codes == code))
        raise AnalysisError(f"{self.place(row)}: the {self.name} {self.texts[code][:60]!r} {problem}.")


def _text(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    # The apostrophe is how exports keep text from being a formula; "<NA>" is how pandas prints a missing cell.
    text = "" if cell is None else " ".join(FORMULA_GUARD.sub("", str(cell).strip()).split())
    return "" if text == "<NA>" else text


def _natural(text: str) -> tuple[list[str], str]:
    return [part.zfill(30) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", text))], text
