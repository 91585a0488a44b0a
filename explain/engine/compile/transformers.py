"""An extension of CD to text transformers, which the ACD paper does not cover.

Attention weights and layer norm's scale keep their recorded values, biases are left to γ, and an activation scales β
as it scaled the whole. β is then linear in the group, so one backward pass gives every word's score for a class.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from torch import Tensor

from explain.engine.compile.compiler import Compiler
from explain.engine.trace import ops
from explain.engine.trace.graph import Graph, Node, leading_to
from explain.engine.trace.ops import NoRuleError

_ATTENTION = "scaled_dot_product_attention"


class ExtensionWarning(UserWarning):
    """The scores come from rules that extend the published method."""


def is_transformer(graph: Graph) -> bool:
    names = {operation.name for operation in graph.operations}
    return "layer_norm" in names and "lstm" not in names and bool(names & {_ATTENTION, "softmax"})


def with_attention_held(graph: Graph) -> Graph:
    """The record with queries, keys and softmax weights turned into constants."""
    held: set[Node | None] = set()
    operations = []
    for operation in graph.operations:
        call = ops.replace((operation.args, operation.kwargs), lambda x: x.value.detach() if x in held else x, Node)
        if operation.name == _ATTENTION:
            args, kwargs = ops.replace(call, lambda node: node.value.detach(), Node)
            value = {"value": call[1]["value"]} if "value" in kwargs else {}
            call = ((*args[:2], *call[0][2:3], *args[3:]), kwargs | value)
        inputs = tuple(dict.fromkeys(ops.leaves(call, Node)))
        if operation.name == "softmax" or not inputs:
            held.update(operation.outputs)
        else:
            operations.append(replace(operation, args=call[0], kwargs=call[1], inputs=inputs))
    if graph.logits in held:
        raise NoRuleError("a `softmax` that all of the input passes through")
    return leading_to(graph.logits, graph.sources, operations, graph.branches)


def _layer_norm(
    compiler: Compiler,
    input: Node,
    normalized_shape: Any,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Hashable:
    if compiler.operation.inputs != (input,):
        raise NoRuleError("`layer_norm` with weights that depend on the input")
    axes = list(range(-len(normalized_shape), 0))
    scale = (input.value.var(axes, correction=0, keepdim=True) + eps).rsqrt() * (1 if weight is None else weight)
    return compiler.emit(lambda values: (values - values.mean(axes, keepdim=True)) * scale, input)


def _attention(compiler: Compiler, *args: Any, **kwargs: Any) -> Hashable:
    operation = compiler.operation
    return compiler.emit(lambda one_group: operation.call(one_group.squeeze(0))[None], *operation.inputs)


RULES: dict[str, Callable[..., Hashable | None]] = {"layer_norm": _layer_norm, _ATTENTION: _attention}
