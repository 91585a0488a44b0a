import html
import json
import math
import re
from collections.abc import Callable
from typing import Any

from explain.render import Span, marked_text
from surveys.errors import StudyError
from surveys.items.parts.part import Classes, Column, Content, Part
from surveys.items.parts.text import TextPart
from surveys.items.rows import ItemRows
from surveys.schema import Line

MAX_SPANS = 2000
_TAG = re.compile(r"<(/?)(?:mark|span)\b([^<>]*)>", re.IGNORECASE)
_CLASS = re.compile(r"""class\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""", re.IGNORECASE)
_OFFSETS = re.compile(r"(\d{1,9})\s*[-–:]\s*(\d{1,9})(?:\s*[:=]\s*([-+]?[\d.]+))?")
_SIGNS = {"pos": 1.0, "positive": 1.0, "neg": -1.0, "negative": -1.0}


class SpansPart(Part):
    spans: Column
    """The column with the text in <mark> or <span class=...> markup, or with offsets such as 0-5; 12-19."""
    weights: dict[Line, float] = {}
    """For markup: the signed weight of each class, such as {good: 1, bad: -1}."""
    classes: Classes = ()
    """What positive weights speak for, and then what negative ones do."""

    kind = "spans"
    label = "Marked spans of the text"

    def reader(self, rows: ItemRows, upon: Part | None) -> Callable[[int], Content]:
        cells = rows.cells(self.spans)
        weights = self.weights or self._usual_weights(rows)

        def read(row: int) -> Content:
            cell, given = cells[row], rows.cells(upon.text)[row] if isinstance(upon, TextPart) else None
            offsets = _read_offsets(cell)
            if offsets and given is None:
                raise StudyError(f"{self.spans!r} holds offsets, which need a text as the input. Use markup instead.")
            if given is not None and offsets is not None and cell.strip() != given.strip():
                text, spans = given, offsets
            else:
                text, spans = _read_markup(rows.filled(self.spans, row), given, weights)
            if len(spans) > MAX_SPANS:
                raise StudyError(f"there are more than the limit of {MAX_SPANS:,} spans.")
            for span in spans:
                if not 0 <= span.start < span.stop <= len(text):
                    raise StudyError(
                        f"the span {span.start} to {span.stop} in {self.spans!r} is outside its text of {len(text)} "
                        "characters. Offsets count characters from 0, and the end is not included."
                    )
            return Content([lambda: marked_text(text, spans, self.classes)], with_input=given is not None)

        return read

    def _usual_weights(self, rows: ItemRows) -> dict[str, float]:
        """Two classes of span become red and blue. Any other number of them is highlighted alike."""
        names = sorted({_class_of(tag) for cell in rows.cells(self.spans) for tag in _TAG.finditer(cell)} - {""})
        known = _SIGNS | {name.casefold(): sign for name, sign in zip(self.classes, (1.0, -1.0), strict=False)}
        if all(name.casefold() in known for name in names):
            return {name: known[name.casefold()] for name in names}
        if len(names) > 1:
            drawn = f"{names[0]} is red and {names[1]} blue" if len(names) == 2 else "all are highlighted alike"
            rows.notes.append(f"Of the spans in {self.spans!r}, {drawn}. The part's `weights` change that.")
        return dict(zip(names, (-1.0, 1.0), strict=True)) if len(names) == 2 else {}


def _read_offsets(cell: str) -> list[Span] | None:
    """None if the cell holds something else. An empty cell marks nothing."""
    if not _OFFSETS.sub("", cell).strip(" ,;|\r\n\t"):
        entries: Any = [[int(start), int(stop), weight or None] for start, stop, weight in _OFFSETS.findall(cell)]
    else:
        try:
            # Python prints pairs in round brackets and keys in single quotes.
            entries = json.loads(cell.translate(str.maketrans("()'", '[]"')))
        except (ValueError, RecursionError):
            return None
    if not isinstance(entries, list):
        return None
    return [_span(entry) for entry in ([entries] if entries and isinstance(entries[0], int) else entries)]


def _span(entry: Any) -> Span:
    try:
        if isinstance(entry, dict):
            entry = [entry["start"], entry.get("end", entry.get("stop")), entry.get("weight", entry.get("score"))]
        start, stop, weight = [*entry, None][:3]
        if type(start) is type(stop) is int and (weight is None or math.isfinite(float(weight))):
            return Span(start, stop, None if weight is None else float(weight))
    except (KeyError, TypeError, ValueError):
        pass
    raise StudyError(f"{str(entry)[:60]} is not a span, which is a start, an end and perhaps a weight.")


def _read_markup(cell: str, given: str | None, weights: dict[str, float]) -> tuple[str, list[Span]]:
    """The text, and the spans that its tags enclose. No markup is passed on, and other tags stay text."""
    for unescape in (html.unescape, str):
        text, spans = _without_tags(cell, weights, unescape)
        if given is None or text == given:
            return text, spans
        if "".join(text.split()) == "".join(given.split()):
            return given, _respaced(spans, text, given)
    raise StudyError("without its markup, the marked text is not the input's text. Nor is it a list of offsets.")


def _without_tags(cell: str, weights: dict[str, float], unescape: Callable[[str], str]) -> tuple[str, list[Span]]:
    text, spans, opened, done = "", [], [], 0
    for tag in _TAG.finditer(cell):
        text, done = text + unescape(cell[done : tag.start()]), tag.end()
        if not tag[1]:
            opened.append((len(text), weights.get(_class_of(tag))))
        elif not opened:
            raise StudyError(f"{tag[0]} closes no span.")
        elif text[(start := opened.pop())[0] :].strip():
            spans.append(Span(start[0], len(text), start[1]))
    if opened:
        raise StudyError("a span is opened and never closed.")
    return text + unescape(cell[done:]), spans


def _respaced(spans: list[Span], text: str, given: str) -> list[Span]:
    """A tokeniser adds spaces. The spans move to the same characters of the input as it was written."""
    marked, written = ([place for place, each in enumerate(one) if not each.isspace()] for one in (text, given))
    moved = dict(zip(marked, written, strict=True))
    covered = ([moved[place] for place in range(span.start, span.stop) if place in moved] for span in spans)
    return [Span(places[0], places[-1] + 1, span.weight) for span, places in zip(spans, covered, strict=True)]


def _class_of(tag: re.Match[str]) -> str:
    found = _CLASS.search(tag[2])
    return "".join(found.groups("")).strip() if found else ""
