"""Unquoted values of a study file, such as 007 or True. The field that receives one decides whether it is text."""

from collections.abc import Iterator
from types import UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin


class Unquoted(str):
    """The text as it was typed, which YAML would read as the number, truth value or null in `meaning`."""

    meaning: Any

    @classmethod
    def of(cls, text: str, meaning: Any) -> Self:
        value = cls(text)
        value.meaning = meaning
        return value


def as_declared(value: Any, annotation: Any) -> Any:
    """Give each unquoted value its YAML meaning where the annotation allows that type. Elsewhere it stays text."""
    if not isinstance(value, Unquoted | list | dict):
        return value
    kinds = list(_alternatives(annotation))
    if isinstance(value, Unquoted):
        return value.meaning if any(_allows(kind, value.meaning) for kind in kinds) else str(value)
    for kind in kinds:
        if isinstance(value, list) and (kind is Any or get_origin(kind) in (list, tuple, set, frozenset)):
            return [as_declared(each, (*get_args(kind), Any)[0]) for each in value]
        if isinstance(value, dict) and (kind is Any or get_origin(kind) is dict):
            return {key: as_declared(each, (Any, *get_args(kind))[-1]) for key, each in value.items()}
    return value  # A nested part does the same for its own fields.


def _alternatives(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) is Annotated:
        yield from _alternatives(get_args(annotation)[0])
    elif get_origin(annotation) in (Union, UnionType):
        for member in get_args(annotation):
            yield from _alternatives(member)
    else:
        yield annotation


def _allows(kind: Any, meaning: Any) -> bool:
    if get_origin(kind) is Literal:
        return any(type(choice) is type(meaning) and choice == meaning for choice in get_args(kind))
    return kind in (Any, type(meaning)) or (kind is float and type(meaning) is int)
