"""Layer-wise relevance propagation, as the backward pass of a graph whose gradients are reweighted.

Write each relevance as activation * g. The proportional rule then turns g at a layer's output z into
W'(g z / (z + ε sign z)) at its input, an activation f multiplies g by f(a) / a, and a maximum passes g to its winner.
"""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from explain.engine.trace import ops
from explain.engine.trace.graph import Graph, Node, Operation
from explain.engine.trace.ops import NoRuleError

STABILISER = 1e-9

_WEIGHTED = ops.CONVOLUTIONS | ops.PRODUCTS | {"linear", "addmm", "batch_norm"}
_SUMS = ops.AVERAGES | {"add", "sub", "rsub", "sum", "mean"}
_SCALINGS = {"mul", "div", "neg"}
_GRADIENT_IS_THE_RULE = ops.MOVES | ops.DROPOUTS | ops.MAXIMA | _SCALINGS | {"maximum", "relu", "leaky_relu", "prelu"}


def reweight(graph: Graph, stabiliser: float) -> None:
    """After this, activation * gradient is the relevance, for every recorded tensor."""
    for operation in graph.operations:
        _check(operation)
        result = operation.output.value
        if operation.name in _WEIGHTED | _SUMS:
            result.register_hook(partial(_stabilised, result.detach(), stabiliser))
        elif operation.name not in _GRADIENT_IS_THE_RULE and result.grad_fn is not None:
            result.grad_fn.register_hook(_passing_on(operation.inputs[0].value, result))


def _check(operation: Operation) -> None:
    name = operation.name
    if name not in _WEIGHTED | _SUMS | _GRADIENT_IS_THE_RULE | ops.ACTIVATIONS:
        raise NoRuleError(f"the operation `{name}`")
    factors = len(list(ops.leaves((operation.args, operation.kwargs), Node)))
    if name in _WEIGHTED | _SCALINGS | ops.ACTIVATIONS and factors > 1:
        raise NoRuleError(f"`{name}` of two tensors that both depend on the input")
    if name == "div" and not isinstance(operation.args[0], Node):
        raise NoRuleError("`div` by a tensor that depends on the input")
    if name == "batch_norm" and operation.kwargs.get("training"):
        raise NoRuleError("`batch_norm` without running statistics")
    if not operation.output.value.requires_grad:
        raise NoRuleError("layers that run under detach() or no_grad()")


def _stabilised(output: Tensor, stabiliser: float, gradient: Tensor) -> Tensor:
    # z / (z + ε sign z) = 1 / (1 + ε / |z|), which is also right where a mask has made z infinite.
    divisor = output.abs().reciprocal_().mul_(stabiliser).add_(1)
    return torch.div(gradient, divisor, out=divisor)


def _passing_on(before: Tensor, after: Tensor) -> Callable[[Sequence[Tensor], Sequence[Tensor]], tuple[Tensor, ...]]:
    factor = torch.where(before == 0, 0, after / before)
    return lambda inputs, outputs: (outputs[0] * factor, *inputs[1:])
