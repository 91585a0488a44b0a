"""Rows of a table. A unit is an original feature, and the reference is the training data's typical row.

That row has each number's median and each category's commonest value. It is always encoded as zeros.
"""

from collections.abc import Mapping
from typing import Any

from explain.errors import ExplainError
from explain.modalities.base import Architecture, Modality, Schedule, shortened
from explain.modalities.table import drawing, reading
from explain.modalities.table.columns import Row, Schema, Value
from explain.modalities.table.preparing import RowEncoder

_EQUALS = " = "
_ARCHITECTURES = {
    "mlp": Architecture(
        "table",
        "Two hidden layers, for rows of numbers and categories",
        f"{__name__}.networks.MLP",
        (Schedule(3e-3, 64, epochs=6, steps=200), Schedule(5e-3, 256, epochs=8)),
    )
}


class TableModality(Modality):
    name, noun, units = "table", "row", "features"
    position = 3
    raw_type = dict
    formats = (reading.FEATURE_ROWS,)
    preparer = RowEncoder
    architectures = _ARCHITECTURES
    prompt = "Pick an example below and then edit it, or type a line such as age = 39 for each feature"
    # The scores compare the row with a typical one, so they may rightly lean away from the prediction.
    scores_back_prediction = False
    draw = staticmethod(drawing.draw)
    detail = staticmethod(drawing.detail)
    shown_shades = staticmethod(drawing.shown_shades)

    def preview(self, raw: Row, schema: Mapping[str, Any]) -> dict[str, str]:
        return shortened(Schema.from_json(schema).summary(raw))

    def read(self, content: str) -> dict[str, str]:
        """People can type this form: a line such as "age = 39" for each feature."""
        row = {}
        for line in filter(str.strip, content.splitlines()):
            header, equals, value = f"{line} ".partition(_EQUALS if _EQUALS in f"{line} " else "=")
            if not equals:
                raise ExplainError(f"Write each feature on a line of its own, as name = value, not as {line[:40]!r}.")
            row[header.strip()] = value.strip()
        return row

    def write(self, raw: Row) -> str:
        return "\n".join(f"{header}{_EQUALS}{_typed(value)}" for header, value in raw.items())


def _typed(value: Value) -> str:
    if not isinstance(value, float):
        return value or "?"
    # A fourth decimal keeps 1.234 from being taken for thousands.
    digits = repr(value).removesuffix(".0")
    return digits + "0" * (digits[-4:-3] == "." and "e" not in digits)
