from collections.abc import Callable

from explain.render import Feature, feature_table
from surveys.items.parts.part import Columns, Content, Part
from surveys.items.rows import ItemRows
from surveys.schema import Line


class TablePart(Part):
    table: Columns
    """The columns to list, each with its value."""
    names: dict[Line, Line] = {}
    """What participants see a column called, where its header does not suit."""

    kind = "table"
    label = "Table of features"

    def features(self, rows: ItemRows, row: int) -> dict[str, Feature]:
        """By column."""
        return {
            column: Feature(self.names.get(column, name), rows.cells(column)[row].strip() or "–")
            for column, name in rows.matching(self.table).items()
        }

    def reader(self, rows: ItemRows, upon: Part | None) -> Callable[[int], Content]:
        return lambda row: Content([lambda: feature_table(list(self.features(rows, row).values()))])
