"""Cutting work into batches that fit the device."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import torch
from numpy.typing import NDArray

from explain.errors import ExplainError

CPU_BUDGET = 24 << 20
"""The bytes in a batch's largest tensor. A larger one would not fit the cache, and would be slow to allocate."""
_TENSORS_ALIVE = 16
_before_batch: ContextVar[Callable[[], None]] = ContextVar("before_batch", default=lambda: None)


@contextmanager
def before_each_batch(callback: Callable[[], None]) -> Iterator[None]:
    """Lets a caller end a long explanation early, by raising from the callback."""
    token = _before_batch.set(callback)
    try:
        yield
    finally:
        _before_batch.reset(token)


def budget(device: torch.device) -> int:
    """Bytes that a batch's largest tensor may take."""
    if device.type != "cuda":
        return CPU_BUDGET
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return min((torch.cuda.mem_get_info(device)[0] + cached) // _TENSORS_ALIVE, 2 << 30)


def in_batches(costs: NDArray[np.number], limit: float, run: Callable[[int, int], None]) -> None:
    """Calls run(start, stop) over all items, each call within the limit, which is halved when memory runs out."""
    ends = np.cumsum(costs, dtype=float)
    start = 0
    while start < len(costs):
        before = ends[start] - costs[start]
        even = (ends[-1] - before) / np.ceil((ends[-1] - before) / limit)  # Even sizes avoid a tiny last batch.
        stop = min(np.searchsorted(ends, before + even) + 1, np.searchsorted(ends, before + limit, "right"))
        stop = max(min(int(stop), len(costs)), start + 1)
        _before_batch.get()()
        try:
            run(start, stop)
        except torch.OutOfMemoryError:
            if stop - start == 1:
                raise ExplainError("The device has too little free memory for one pass through the model.") from None
            limit = (ends[stop - 1] - before) / 2
        else:
            start = stop
