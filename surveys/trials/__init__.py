"""The question types. A module here that defines a Block with an `ask` of its own is one; nothing else lists them."""

import importlib
import pkgutil
from typing import Any

from surveys.items.item import Item, Pool, Predictions, View
from surveys.trials.base import QUESTION_TYPES, Block, Measure, Page, Step
from surveys.trials.protocols.explained import ExplanationBlock

__all__ = [
    "QUESTION_TYPES",
    "Block",
    "ExplanationBlock",
    "Item",
    "Measure",
    "Page",
    "Pool",
    "Predictions",
    "Step",
    "View",
    "parse_block",
]

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_module.name)


def parse_block(data: Any) -> Block:
    if isinstance(data, Block):
        return data
    ask = data.get("ask") if isinstance(data, dict) else None
    if not isinstance(ask, str) or ask not in QUESTION_TYPES:
        raise ValueError(f"ask must be one of {', '.join(sorted(QUESTION_TYPES))}")
    return QUESTION_TYPES[ask].model_validate(data)
