"""The field for a `when`: a box for each level of each factor."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

Levels = Mapping[str, Sequence[str]]


class WhenInput(forms.Widget):
    template_name = "admin/surveys/editing/when.html"
    use_fieldset = True
    how = "Where no level of a factor is ticked, all count."
    factors: Levels

    def value_from_datadict(self, data: Any, files: Any, name: str) -> dict[str, list[str]]:
        when: dict[str, list[str]] = {}
        for factor, _, level in (box.partition(":") for box in data.getlist(name)):
            when.setdefault(factor, []).append(level)
        return when

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        groups = [
            (factor, [(f"{factor}:{level}", level, level in (value or {}).get(factor, ())) for level in levels])
            for factor, levels in self.factors.items()
        ]
        return super().get_context(name, None, attrs) | {"groups": groups}


class WhenField(forms.Field):
    widget = WhenInput

    def __init__(self, factors: Levels) -> None:
        super().__init__()
        self.widget.factors = factors

    def to_python(self, value: Any) -> Any:
        """The boxes have an order of their own, which must not count as a change."""
        return value if self.has_changed(self.initial, value) else self.initial or {}

    def has_changed(self, initial: Any, data: Any) -> bool:
        return _ticked(initial or {}) != _ticked(data)


def _ticked(when: Levels) -> set[tuple[str, str]]:
    return {(factor, level) for factor, levels in when.items() for level in levels}
