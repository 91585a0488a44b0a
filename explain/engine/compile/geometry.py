"""Sliding windows: how one moves, and which inputs lie under it at each output."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

NOWHERE = -(1 << 40)
"""A position that stays negative whatever offset is added to it."""


@dataclass(frozen=True)
class Geometry:
    """The settings of a convolution or a pooling, with one number for each axis."""

    kernel: tuple[int, ...]
    stride: tuple[int, ...]
    padding: tuple[int, ...]
    dilation: tuple[int, ...]

    @classmethod
    def of(cls, axes: int, *sizes: Any) -> "Geometry":
        listed = [(size,) if isinstance(size, int) else tuple(size) for size in sizes]
        return cls(*(size * axes if len(size) == 1 else size for size in listed))


def tap_table(
    geometry: Geometry | None, before: tuple[int, ...], after: tuple[int, ...], device: torch.device
) -> Tensor:
    """(outputs, taps): the input position under each tap of the kernel, or the number of inputs where that is padding.

    `before` and `after` are the sizes of the input and the output. Without a geometry, the pooling is adaptive.
    """
    taps = torch.zeros(1, 1, dtype=torch.long, device=device)
    for axis, (size, count) in enumerate(zip(before, after, strict=True)):
        outputs = torch.arange(count, device=device)[:, None]
        if geometry is None:
            along = outputs * size // count + torch.arange(size // count + 2, device=device)
            outside = along * count >= (outputs + 1) * size
        else:
            kernel = torch.arange(geometry.kernel[axis], device=device) * geometry.dilation[axis]
            along = outputs * geometry.stride[axis] - geometry.padding[axis] + kernel
            outside = (along < 0) | (along >= size)
        along = along.masked_fill(outside, NOWHERE)
        taps = (taps[:, None, :, None] * size + along[:, None]).flatten(2).flatten(0, 1).clamp_min(NOWHERE)
    return taps.masked_fill(taps < 0, math.prod(before))
