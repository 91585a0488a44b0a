"""The rule for LSTMs: finds the layers, directions and tokens of a recorded call, and runs `Recurrence` on each."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from explain.engine.compile.compiler import Compiler
from explain.engine.compile.program import MEMBERS
from explain.engine.compile.recurrence import Recurrence
from explain.engine.compile.steps import Step
from explain.engine.trace import ops
from explain.engine.trace.graph import Node
from explain.engine.trace.ops import NoRuleError

State = Sequence[Node | Tensor]


@dataclass(frozen=True, eq=False)
class _Stack:
    """β of the output, the last hidden states and the last cell states, flattened and joined for each group."""

    layers: list[list[Recurrence]]
    whole: Tensor
    """(steps, features)."""
    tokens: Tensor | None
    varying_states: tuple[bool, ...]

    def __call__(self, members: Tensor, values: Tensor, *states: Tensor) -> Tensor:
        values = values.reshape(len(values), *self.whole.shape)
        if self.tokens is not None:
            inside = members[:, self.tokens].to(values.dtype)
        else:  # no one token stands behind a step, so the product of the biases is shared as a layer's bias is
            size = values.abs().sum(2)
            inside = (size / (size + (self.whole - values).abs().sum(2))).nan_to_num_(0)
        given = iter(states)
        count = sum(map(len, self.layers))
        first = [next(given).reshape(len(values), count, -1) if node else None for node in self.varying_states]
        hidden: list[Tensor] = []
        cells: list[Tensor] = []
        for layer in self.layers:
            outputs = []
            for backward, recurrence in enumerate(layer):
                start = [None if state is None else state[:, len(cells)] for state in first]
                turn = [1] if backward else []
                output, cell = recurrence.split(_flip(values, turn), _flip(inside, turn), *start)
                hidden.append(output[:, -1])
                cells.append(cell)
                outputs.append(_flip(output, turn))
            values = torch.cat(outputs, 2) if len(layer) > 1 else outputs[0]
        return torch.cat([values.flatten(1), *hidden, *cells], 1)


def _flip(tensor: Tensor, axes: list[int]) -> Tensor:
    return tensor.flip(axes) if axes else tensor


def _lstm(compiler: Compiler, input: Node, *args: Any) -> None:
    packed = isinstance(args[0], Tensor)
    state, weights, has_biases, layers, _, _, bidirectional = args[packed : packed + 7]
    each = len(weights) // (layers * (1 + bidirectional))
    if each != 2 + 2 * has_biases:
        raise NoRuleError("`lstm` with a projection")
    _compile(compiler, input, state, [weights[i : i + each] for i in range(0, len(weights), each)], 1 + bidirectional)


def _lstm_cell(compiler: Compiler, input: Node, state: State, *weights: Tensor | None) -> None:
    _compile(compiler, input, state, [[weight for weight in weights if weight is not None]], 1)


def _compile(compiler: Compiler, input: Node, state: State, weights: list[Sequence[Tensor]], directions: int) -> None:
    if not compiler.keeps_winners or not isinstance(input, Node) or list(ops.leaves(weights, Node)):
        raise NoRuleError("`lstm` on anything but the input")
    hidden, cell = (part.value if isinstance(part, Node) else part for part in state)
    if hidden.shape[-2] != 1:
        raise NoRuleError("`lstm` over several sequences of one input (does it lack batch_first=True?)")
    hidden, cell = hidden.reshape(len(weights), -1), cell.reshape(len(weights), -1)
    whole = values = input.value.reshape(-1, input.value.shape[-1])
    layers = []
    for first in range(0, len(weights), directions):
        turns = [[], [0]][:directions]
        layers.append(
            [Recurrence(_flip(values, turn), hidden[i], cell[i], *weights[i]) for i, turn in enumerate(turns, first)]
        )
        values = torch.cat([_flip(one.hidden, turn) for one, turn in zip(layers[-1], turns, strict=True)], 1)
    tokens = compiler.tokens.get(input)
    if tokens is not None:
        tokens = tokens.reshape(whole.shape)
        tokens = tokens[:, 0] if (tokens == tokens[:, :1]).all() else None
    stack = _Stack(layers, whole, tokens, tuple(isinstance(part, Node) for part in state))
    gates = (len(whole), 4 * hidden.shape[1])  # the largest tensor on the way, which sizes the batches
    register = compiler.emit(stack, MEMBERS, input, *ops.leaves(state, Node), shape=gates)
    outputs = [output for output in compiler.operation.outputs if output is not None]
    starts = (0, values.numel(), values.numel() + hidden.numel())[-len(outputs) :]
    for start, output in zip(starts, outputs, strict=True):
        compiler.name(compiler.emit(_slice(start, output.value.shape), register, shape=output.value.shape), output)
    if tokens is not None:
        compiler.tokens[outputs[0]] = tokens.view(*outputs[0].value.shape[:-1], 1).expand(outputs[0].value.shape)


def _slice(start: int, shape: torch.Size) -> Step:
    return lambda joined: joined[:, start : start + shape.numel()].reshape(-1, *shape)


RULES: dict[str, Callable[..., Hashable | None]] = {"lstm": _lstm, "lstm_cell": _lstm_cell}
