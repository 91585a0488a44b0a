"""One rule for each kind of operation. A rule's parameters are the operation's own, with `Node` for what varies."""

import inspect
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from explain.engine.compile import lstm, pooling
from explain.engine.compile.compiler import Compiler
from explain.engine.compile.general import AS_FAST_AS_THE_MODEL, general_rule
from explain.engine.compile.geometry import Geometry
from explain.engine.compile.moves import move
from explain.engine.compile.program import Program
from explain.engine.compile.splits import ReferenceSplit, Split
from explain.engine.compile.steps import Convolution, Dense, Reshape, Sum
from explain.engine.trace import ops
from explain.engine.trace.graph import Graph, Node
from explain.engine.trace.ops import NoRuleError

Operand = Node | Tensor | float


def compile_graph(graph: Graph, split: Split, fuse: bool = True) -> Program:
    """Raises NoRuleError, naming the first operation that has no rule."""
    compiler = Compiler(graph, split)
    if any(operation.name in lstm.RULES for operation in graph.operations) and compiler.keeps_winners:
        embeddings = {node: where for node, where in graph.sources.items() if where.shape[-1] == 1 and where.ndim != 4}
        compiler.tokens = {node: where.expand(node.value.shape) for node, where in embeddings.items()}
    for operation in graph.operations:
        compiler.operation = operation
        try:
            _apply_rule(compiler)
        except NoRuleError:
            if isinstance(split, ReferenceSplit) or (compiler.whole and operation.name in AS_FAST_AS_THE_MODEL):
                general_rule(compiler)
            else:
                raise
    return Program(graph, compiler.instructions, fuse)


def _apply_rule(compiler: Compiler) -> None:
    operation = compiler.operation
    if operation.name in ops.MOVES:
        move(compiler)
        return
    rule = _RULES.get(operation.name)
    if rule is None or not _accepts(rule, len(operation.args), tuple(operation.kwargs)):
        raise NoRuleError(f"the operation `{operation.name}`")
    if (register := rule(compiler, *operation.args, **operation.kwargs)) is not None:
        compiler.name(register, operation.output)
        _follow_tokens(compiler)


@cache
def _accepts(rule: Callable[..., Any], count: int, names: tuple[str, ...]) -> bool:
    try:
        inspect.signature(rule).bind(*range(count + 1), **dict.fromkeys(names))
    except TypeError:
        return False
    return True


def _follow_tokens(compiler: Compiler) -> None:
    operation = compiler.operation
    tokens, shape = compiler.tokens.get(operation.inputs[0]), operation.output.value.shape
    if tokens is None:
        return
    if operation.name == "linear" and (tokens == tokens[..., :1]).all():
        compiler.tokens[operation.output] = tokens[..., :1].expand(shape)
    elif operation.name in ops.ACTIVATIONS | {"add", "sub", "mul", "div", "batch_norm"} and tokens.shape == shape:
        compiler.tokens[operation.output] = tokens


def _only_input_varies(compiler: Compiler, input: Any) -> None:
    if compiler.operation.inputs != (input,):
        raise NoRuleError(f"`{compiler.operation.name}` with weights that depend on the input")


def _affine(compiler: Compiler, step: Convolution | Dense, source: Hashable, value: Tensor, axes: int) -> Hashable:
    if compiler.whole or step.bias is None:
        return compiler.linear(step, source)
    bias, step = step.bias.view(-1, *(1,) * axes), replace(step, bias=None)
    # The product is computed again, because taking the bias from the recorded result would round small ones away.
    return compiler.biased(compiler.linear(step, source), lambda: step(value[None])[0], bias)


def _linear(compiler: Compiler, input: Node, weight: Tensor, bias: Tensor | None = None) -> Hashable:
    _only_input_varies(compiler, input)
    return _affine(compiler, Dense(weight, bias), input, input.value, 0)


def _addmm(compiler: Compiler, input: Tensor, mat1: Node, mat2: Tensor) -> Hashable:
    _only_input_varies(compiler, mat1)
    return compiler.biased(compiler.linear(Dense(mat2.T, None), mat1), lambda: mat1.value @ mat2, input)


def _convolution(
    compiler: Compiler,
    input: Node,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Hashable:
    _only_input_varies(compiler, input)
    axes, source, value = weight.ndim - 2, input, input.value
    geometry = Geometry.of(axes, weight.shape[2:], stride, 0 if isinstance(padding, str) else padding, dilation)
    register: Hashable = source
    if padding == "same":
        totals = [gap * (size - 1) for size, gap in zip(geometry.kernel, geometry.dilation, strict=True)]
        geometry = replace(geometry, padding=tuple(total // 2 for total in totals))
        if any(extra := [side for total in reversed(totals) for side in (0, total % 2)]):
            value = functional.pad(value, extra)
            register = compiler.linear(lambda values: functional.pad(values, extra), source, shape=value.shape)
    return _affine(compiler, Convolution(weight, bias, geometry, groups), register, value, axes)


def _batch_norm(
    compiler: Compiler,
    input: Node,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Hashable:
    _only_input_varies(compiler, input)
    if training:
        raise NoRuleError("`batch_norm` without running statistics")
    scale = (running_var + eps).rsqrt() * (1 if weight is None else weight)
    shift = (0 if bias is None else bias) - running_mean * scale
    scale, shift = (tensor.view(-1, *(1,) * (input.value.ndim - 2)) for tensor in (scale, shift))
    return compiler.biased(compiler.pointwise((Tensor.mul_, (scale,)), input, True), lambda: input.value * scale, shift)


def _activation(compiler: Compiler, input: Node, *args: Any, **kwargs: Any) -> Hashable:
    _only_input_varies(compiler, input)
    operation, name = compiler.operation, compiler.operation.name
    if name in ("clamp", "clip", "clamp_min", "hardtanh") and not list(ops.leaves((args, kwargs))):
        limits = (*args, *(kwargs.get(key, kwargs.get(f"{key}_val")) for key in ("min", "max")[len(args) :]))
        rectifiers: dict[tuple[Any, ...], str] = {(0, None): "relu", (0, 6): "relu6"}
        name = rectifiers.get(limits[:2], name)
    if name == "prelu":  # It is written out, because its weights go by channel.
        weight = next(ops.leaves((args, kwargs))).view(-1, *(1,) * (input.value.ndim - 2))
        func: Any = lambda values: torch.where(values > 0, values, values * weight)  # noqa: E731
    elif next(ops.leaves((args, kwargs)), None) is not None:
        raise NoRuleError(f"`{name}` with a tensor of limits")
    else:
        func = torch.relu_ if name == "relu" else lambda values: operation.func(values, *args, **kwargs)
    if (stage := compiler.split.activation(name, func, input, compiler.apart.get(input))) is None:
        raise NoRuleError(f"the operation `{name}`")
    if name == "prelu":  # It cannot be a Pointwise, whose functions must not care where the channels are.
        return compiler.emit(lambda values: stage[0](values.clone(), *stage[1]), input)
    return compiler.pointwise(stage, input)


def _scaled(compiler: Compiler, node: Node, factor: Tensor | float) -> Hashable:
    return compiler.pointwise((Tensor.mul_, (compiler.constant(factor),)), compiler.broadcast(node), True)


def _add(compiler: Compiler, input: Operand, other: Operand, *, alpha: float = 1) -> Hashable:
    if compiler.operation.name == "rsub":
        input, other = other, input
    factor = alpha if compiler.operation.name == "add" else -alpha
    if isinstance(input, Node) and isinstance(other, Node):
        return compiler.linear(Sum(factor), compiler.broadcast(input), compiler.broadcast(other))
    # A constant term is a bias, so `x @ w + b` is split just as `linear(x, w, b)` is.
    node, scale, bias = (input, 1.0, factor * other) if isinstance(input, Node) else (other, factor, input)  # type: ignore[operator]
    assert isinstance(node, Node)
    assert not isinstance(bias, Node)
    return compiler.biased(_scaled(compiler, node, scale), lambda: node.value * scale, compiler.constant(bias))


def _multiply(compiler: Compiler, input: Operand, other: Operand) -> Hashable:
    node, factor = (input, other) if isinstance(input, Node) else (other, input)
    if isinstance(factor, Node) or not isinstance(node, Node):
        raise NoRuleError("`mul` of two tensors that both depend on the input")
    return _scaled(compiler, node, factor)


def _divide(compiler: Compiler, input: Node, other: Operand) -> Hashable:
    if isinstance(other, Node):
        raise NoRuleError("`div` by a tensor that depends on the input")
    return _scaled(compiler, input, 1 / compiler.constant(other))


def _negate(compiler: Compiler, input: Node) -> Hashable:
    return _scaled(compiler, input, -1)


def _dropout(compiler: Compiler, input: Node, *args: Any, **kwargs: Any) -> Hashable:
    return compiler.linear(Reshape(input.value.shape), input)


def linear_map(compiler: Compiler, *args: Any, **kwargs: Any) -> Hashable:
    """Matrix products with constants, and resizing."""
    operation = compiler.operation
    if len(list(ops.leaves((args, kwargs), Node))) > 1:
        raise NoRuleError(f"`{operation.name}` of two tensors that both depend on the input")
    return compiler.linear(torch.vmap(operation.call), *operation.inputs)


_RULES: dict[str, Callable[..., Hashable | None]] = {
    "linear": _linear,
    "addmm": _addmm,
    "batch_norm": _batch_norm,
    "mul": _multiply,
    "div": _divide,
    "neg": _negate,
    **dict.fromkeys(("add", "sub", "rsub"), _add),
    **dict.fromkeys(ops.CONVOLUTIONS, _convolution),
    **dict.fromkeys(ops.ACTIVATIONS, _activation),
    **dict.fromkeys(ops.DROPOUTS, _dropout),
    **dict.fromkeys((*ops.PRODUCTS, "interpolate"), linear_map),
    **pooling.RULES,
    **lstm.RULES,
}
