"""The rule for operations that have none of their own: call the operation itself, for every group."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from explain.engine.compile.compiler import Compiler
from explain.engine.compile.steps import Step
from explain.engine.trace import ops
from explain.engine.trace.graph import Node, Operation

_VECTORISED = ops.PRODUCTS | ops.names(
    "mul div pow square sqrt rsqrt exp log erf abs max maximum min minimum topk softmax log_softmax layer_norm "
    "group_norm normalize var std norm"
)
"""torch.vmap runs these for all groups in one call. Other operations are called once for each group."""
_RECURRENT = ops.names("gru lstm rnn_tanh rnn_relu")
AS_FAST_AS_THE_MODEL = _VECTORISED | {"scaled_dot_product_attention"}


def general_rule(compiler: Compiler) -> None:
    operation = compiler.operation
    for index, output in enumerate(operation.outputs):
        if output is not None:
            step = _for_all_groups(operation, index)
            compiler.name(compiler.nonlinear(step, *operation.inputs, output=output), output)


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
