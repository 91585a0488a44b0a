"""Rules for sums, averages and maxima, over windows or whole axes."""

from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from explain.engine.compile.compiler import Compiler
from explain.engine.compile.steps import Gather, Geometry, Maximum, Pool, Reshape, Winners
from explain.engine.trace import ops
from explain.engine.trace.graph import Node
from explain.engine.trace.ops import NoRuleError, channels_last


def _axes_of(name: str) -> int:
    return int(name.partition("pool")[2][0])


def _average_pool(
    compiler: Compiler, input: Node, kernel_size: Any = None, stride: Any = None, padding: Any = 0, *_: Any, **__: Any
) -> Hashable:
    operation, axes = compiler.operation, _axes_of(compiler.operation.name)
    if not operation.name.startswith("adaptive"):
        geometry = Geometry.of(axes, kernel_size, stride or kernel_size, padding, 1)
    elif input.value.shape == operation.output.value.shape:
        return compiler.linear(Reshape(input.value.shape), input)
    else:
        geometry = None
    return compiler.linear(Pool(operation.call, axes, geometry, average=True), input)


def _max_pool(
    compiler: Compiler,
    input: Node,
    kernel_size: Any = None,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
    **_: Any,
) -> Hashable:
    operation, axes = compiler.operation, _axes_of(compiler.operation.name)
    geometry, options = None, (operation.output.value.shape[-axes:],)
    if not operation.name.startswith("adaptive"):
        geometry = Geometry.of(axes, kernel_size, stride or kernel_size, padding, dilation)
        options = (geometry.kernel, geometry.stride, geometry.padding, geometry.dilation, ceil_mode)  # type: ignore[assignment]
    if (geometry is None and set(options[0]) == {1}) or (geometry and _spans(geometry, input.value.shape[-axes:])):
        return _maximum(compiler, input, range(-axes, 0))
    pool = getattr(functional, operation.name.removesuffix("_with_indices"))
    if compiler.whole:
        return compiler.emit(Pool(lambda values: pool(values, *options), axes, geometry, average=False), input)
    positions = pool(channels_last(input.value), *options, return_indices=True)[1]
    return compiler.linear(Winners(positions, axes, geometry), input)


def _spans(geometry: Geometry, shape: torch.Size) -> bool:
    return geometry.kernel == shape and not any(geometry.padding)


def _reduced_axes(value: Tensor, dim: Any) -> list[int]:
    """Counted from the end, so that they hold with the groups in front."""
    axes = [dim] if isinstance(dim, int) else dim or range(value.ndim)
    return sorted(axis % value.ndim - value.ndim for axis in axes)


def _total(compiler: Compiler, input: Node, dim: Any = None, keepdim: bool = False, **numpy_style: Any) -> Hashable:
    reduce, result = getattr(torch, compiler.operation.name), compiler.operation.output.value
    axes = _reduced_axes(input.value, numpy_style.get("axis", dim))
    return compiler.linear(lambda values: reduce(values, axes, dtype=result.dtype).reshape(-1, *result.shape), input)


def _maximum(compiler: Compiler, input: Node, dim: Any = None, keepdim: bool = False, **numpy_style: Any) -> Hashable:
    dim, shape = numpy_style.get("axis", numpy_style.get("other", dim)), compiler.operation.output.value.shape
    if isinstance(dim, (Node, Tensor)):
        return _larger(compiler, input, dim)
    axes = _reduced_axes(input.value, dim)
    if compiler.whole:
        return compiler.emit(Maximum(axes, shape), input)
    ends = list(range(-len(axes), 0))
    value, numbers = (t.movedim(axes, ends).flatten(ends[0]) for t in (input.value, _numbered(input.value)))
    return _take(compiler, input, numbers.gather(-1, value.argmax(-1, keepdim=True)).view(shape))


def _top(compiler: Compiler, input: Node, k: int, dim: int = -1, *args: Any, **kwargs: Any) -> Hashable:
    if compiler.whole:
        raise NoRuleError("the operation `topk`")
    return _take(compiler, input, _numbered(input.value).gather(dim, compiler.operation.call(input.value).indices))


def _larger(compiler: Compiler, input: Node | Tensor, other: Node | Tensor) -> Hashable:
    if not isinstance(input, Node) or not isinstance(other, Node):
        raise NoRuleError("`maximum` with a constant")
    first, registers = input.value >= other.value, (compiler.broadcast(input), compiler.broadcast(other))
    return compiler.linear(torch.maximum if compiler.whole else lambda a, b: torch.where(first, a, b), *registers)


def _numbered(value: Tensor) -> Tensor:
    return torch.arange(value.numel(), device=value.device).view(value.shape)


def _take(compiler: Compiler, input: Node, index: Tensor) -> Hashable:
    return compiler.linear(Gather(index, None, index.new_zeros(())), input)


RULES: dict[str, Callable[..., Hashable | None]] = {
    **dict.fromkeys(ops.AVERAGES, _average_pool),
    **dict.fromkeys(ops.MAXIMA, _max_pool),
    **dict.fromkeys(("sum", "mean"), _total),
    **dict.fromkeys(("max", "amax"), _maximum),
    "maximum": _larger,
    "topk": _top,
}
