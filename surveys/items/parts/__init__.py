"""The kinds of part that an imported item can show. A module here that defines a Part with a `kind` is one."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from surveys.items.parts.part import KINDS, Part
from surveys.schema import import_modules

__all__ = ["KINDS", "AnyPart", "Part"]

import_modules(__name__)


def parse_part(data: Any) -> Part:
    if isinstance(data, Part):
        return data
    kinds = [kind for kind in KINDS if isinstance(data, dict) and kind in data]
    if len(kinds) != 1:
        raise ValueError(f"give exactly one of {', '.join(KINDS)} with its column, such as {{text: review}}")
    return KINDS[kinds[0]].model_validate(data)


AnyPart = SerializeAsAny[Annotated[Part, BeforeValidator(parse_part)]]
