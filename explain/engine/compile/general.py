"""The rule for operations that have none of their own: call the operation itself, for every group."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from explain.engine.compile.compiler import Compiler
from explain.engine.compile.steps import Step
from explain.engine.trace import ops
from explain.engine.trace.graph import Node, Operation, replay

_VECTORISED = ops.PRODUCTS | ops.names(
    "mul div pow square sqrt rsqrt exp log erf abs max maximum min minimum topk softmax log_softmax layer_norm "
    "group_norm normalize var std norm"
)
"""torch.vmap runs these for all groups in one call. Other operations are called once for each group."""
_RECURRENT = ops.names("gru lstm rnn_tanh rnn_relu")
_RESTRICTED = ops.names("sqrt rsqrt log reciprocal div rtruediv rdiv pow")
"""These are undefined or unbounded for some inputs."""
_NOT_NEGATIVE = ops.names("square abs exp var std norm linalg_norm linalg_vector_norm")
_BETWEEN = ops.names("add mul mean sum clamp clamp_min unsqueeze expand expand_as to float type_as")
AS_FAST_AS_THE_MODEL = _VECTORISED | {"scaled_dot_product_attention"}


def general_rule(compiler: Compiler) -> None:
    operation = compiler.operation
    if not compiler.whole and len(chain := _with_its_scale(compiler, operation)) > 1:
        made = {each.output for each in chain}
        inputs = list(dict.fromkeys(node for each in chain for node in each.inputs if node not in made))
        step = torch.vmap(lambda *values: replay(chain, dict(zip(inputs, values, strict=True)))[operation.output])
        compiler.name(compiler.nonlinear(step, *inputs), operation.output)
        return
    for index, output in enumerate(operation.outputs):
        if output is not None:
            step = _for_all_groups(operation, index)
            compiler.name(compiler.nonlinear(step, *operation.inputs, output=output), output)


def _with_its_scale(compiler: Compiler, operation: Operation) -> list[Operation]:
    """The operations of a written-out normalisation, such as x * rsqrt(mean(x ** 2) + eps), that ends in this one.

    They must be split as one. Taken singly, a variance plus its β could be negative, or so small that it blows up.
    """
    makers, chain = compiler.makers, {operation}
    if operation.name == "mul":
        waiting = [makers[node] for node in operation.inputs if node in makers and _is_restricted(makers[node])]
    else:
        waiting = [makers[node] for node in operation.inputs if node in makers and _is_restricted(operation)]
    while waiting:
        maker = waiting.pop()
        squares = maker.name in _NOT_NEGATIVE or _is_square(maker)
        if len(maker.inputs) == 1 and (squares or maker.name in _RESTRICTED | _BETWEEN):
            chain.add(maker)
            waiting += [] if squares else [makers[node] for node in maker.inputs if node in makers]
    return [each for each in compiler.graph.operations if each in chain]


def _is_square(operation: Operation) -> bool:
    other = operation.args[1] if len(operation.args) > 1 else None
    if operation.name == "pow":
        return isinstance(other, (int, float)) and other == 2
    return operation.name == "mul" and other is not None and other is operation.args[0]


def _is_restricted(operation: Operation) -> bool:
    return operation.name in _RESTRICTED and not _is_square(operation)


def _for_all_groups(operation: Operation, index: int) -> Step:
    """A step that gives the operation's result number `index`."""

    def one_group(*inputs: Tensor) -> Tensor:
        return list(ops.leaves(operation.call(*inputs)))[index]

    first = operation.args[0] if operation.args else None
    if operation.name in _VECTORISED and isinstance(first, Node):
        return torch.vmap(one_group)
    if operation.name in _RECURRENT and operation.inputs == (first,) and operation.outputs[1].value.shape[1] == 1:  # type: ignore[union-attr]
        return partial(_recurrent, operation, index)
    return partial(_one_by_one, one_group)


def _one_by_one(one_group: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
    return torch.stack([one_group(*values) for values in zip(*inputs, strict=True)])


def _recurrent(operation: Operation, index: int, values: Tensor) -> Tensor:
    """The recorded layer read one sequence, so the groups can take the place of its batch."""
    packed = len(operation.args) > 2 and isinstance(operation.args[3], (list, tuple))
    state, *settings = operation.args[1 + packed : 8 + packed]
    state = ops.replace(state, lambda part: part.expand(-1, len(values), -1).contiguous())
    results = operation.func(values.reshape(len(values), -1, values.shape[-1]), state, *settings, True)
    result = results[index].transpose(0, 1) if index else results[0]
    return result.reshape(len(values), *operation.outputs[index].value.shape)  # type: ignore[union-attr]
