"""A table that holds plain values, and its forms: text cells, CSV and LaTeX."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

SIMULATED = "Simulated data"
COUNT, SHARE = "{:,}".format, "{:.0%}".format
# Where the list separator is a semicolon, Excel starts a new cell after one, even inside our quotation marks.
FORMULA_START = re.compile(r'(?:^(?!-[\d.]+$)|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@])')
NEEDS_QUOTES = re.compile(r'[,;\t\r\n"]')
LATEX = str.maketrans(
    {
        **dict.fromkeys(map(chr, [*range(32), *range(127, 160)]), " "),
        **{char: f"\\{char}" for char in "&%$#_{}"},
        **{char: f"${char}$" for char in "<>|"},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
        # After the \\ that ends a row, a bare [ or * would be read as its argument.
        **{"[": "{[}", "]": "{]}", "*": "{*}"},
        **{"−": "$-$", "–": "--", "×": r"$\times$", "±": r"$\pm$", "“": "``", "”": "''", "α": r"$\alpha$"},
    }
)


def decimal(value: float, digits: int = 2) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


@dataclass(frozen=True)
class Column:
    """`show` writes a number for reading; a column without it holds text. An `interval` is two columns in CSV."""

    title: str
    show: Callable[[Any], str] | None = None
    interval: bool = False

    def text(self, value: Any) -> str:
        return "–" if value is None else (self.show or str)(value)


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    note: str = ""

    def caption(self, simulated: bool) -> str:
        return f"{SIMULATED}. {self.title}" if simulated else self.title

    def texts(self, limit: int | None = None) -> list[list[str]]:
        return [[c.text(value) for c, value in zip(self.columns, row, strict=True)] for row in self.rows[:limit]]

    def to_csv(self, simulated: bool) -> bytes:
        """Numbers keep all their digits."""
        header = [c.title + end for c in self.columns for end in ((" low", " high") if c.interval else ("",))]
        rows: list[list[Any]] = [header + ["Data"] * simulated]
        for row in self.rows:
            parts = ((v or (None, None)) if c.interval else (v,) for c, v in zip(self.columns, row, strict=True))
            rows.append([value for part in parts for value in part] + ["simulated"] * simulated)
        return csv_file(rows)

    def to_latex(self, simulated: bool) -> str:
        def line(cells: Iterable[str]) -> str:
            return " & ".join(cell.translate(LATEX) for cell in cells) + r" \\"

        # A table that is wider than the text is scaled down to fit, and its note stands below it.
        kinds = (
            "r" if c.show else "p{6cm}" if max(map(len, own)) > 50 else "l"
            for c, *own in zip(self.columns, [""] * len(self.columns), *self.texts(), strict=True)
        )
        return "\n".join(
            [
                r"% Needs \usepackage{booktabs,graphicx}. Letters beyond Latin need XeLaTeX or LuaLaTeX.",
                r"\begin{table}",
                r"\centering\small",
                rf"\caption{{{self.caption(simulated).translate(LATEX)}}}",
                rf"\sbox0{{\begin{{tabular}}{{{''.join(kinds)}}}",
                r"\toprule",
                line(column.title for column in self.columns),
                r"\midrule",
                *map(line, self.texts()),
                r"\bottomrule",
                r"\end{tabular}}",
                r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0",
                rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {self.note.translate(LATEX)}}}",
                "\\end{table}\n",
            ]
        )


def csv_lines(rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front. Numbers stay numbers."""
    for row in rows:
        cells = [_csv_text(cell) if isinstance(cell, str) else "" if cell is None else str(cell) for cell in row]
        yield ",".join(cells) + "\r\n"


def csv_file(rows: Iterable[Iterable[Any]]) -> bytes:
    return file_of(csv_lines(rows))


def file_of(lines: Iterable[str]) -> bytes:
    """Starts with the byte-order mark, without which Excel misreads anything beyond ASCII."""
    return "".join(lines).encode("utf-8-sig")


@lru_cache(1 << 14)
def _csv_text(text: str) -> str:
    """The csv module cannot be asked to quote a cell for holding a semicolon."""
    text = FORMULA_START.sub("'", text)
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text
