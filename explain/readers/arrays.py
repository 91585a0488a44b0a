"""An array of numbers in one cell of a table, as NumPy, PyTorch, R, JSON or a person writes it."""

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explain.errors import ExplainError

_NOT_VALUES = re.compile(
    r",\s*(dtype|device|grad_fn|requires_grad|shape)=(\([^()]*\)|[^,()]*)|[A-Za-z_][\w.]{0,30}\(|[()]"
)
"""What Python and R print around the numbers, as in array([1., 2.], dtype=float32) or np.float64(1.0)."""


def read_array(cell: str, where: str) -> NDArray[Any]:
    """Square brackets give the shape. `where` names the cell in an error."""
    if "..." in cell or "…" in cell:
        raise ExplainError(
            f"{where}: the numbers were cut short with '...', as NumPy prints a long array. Save array.tolist()."
        )
    text = _NOT_VALUES.sub(" ", cell).replace("\u2212", "-")
    pieces = [piece.rstrip(",") for piece in re.split(r"[\s;|\[\]]+", text) if piece.strip(",")]
    other_separator = ";" in text or (len(pieces) > 1 and "[" not in text)
    if other_separator and "." not in text and all(piece.count(",") <= 1 for piece in pieces):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    try:
        tokens = [
            token if token in "[]" else json.dumps(float(token)) for token in re.findall(r"[\[\]]|[^\s,;|\[\]]+", text)
        ]
        array = np.array(json.loads(f"[{','.join(tokens)}]".replace("[,", "[").replace(",]", "]")), float)
    except (ValueError, RecursionError):
        raise ExplainError(
            f"{where}: the scores must be numbers between spaces or commas, in rows of one length, not {cell[:40]!r}."
        ) from None
    while array.ndim > 1 and len(array) == 1:
        array = array[0]
    return array
