"""The rule for LSTMs: finds the layers, directions and tokens of a recorded call, and makes a step of each."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from explain.engine.compile.compiler import Compiler
from explain.engine.compile.program import MEMBERS
from explain.engine.compile.recurrence import Recurrence, Stretch
from explain.engine.compile.steps import Concatenation, Reshape, StridedView
from explain.engine.trace import ops
from explain.engine.trace.graph import Node
from explain.engine.trace.ops import NoRuleError

State = Sequence[Node | Tensor]


@dataclass(frozen=True, eq=False)
class Recurrent:
    """One direction of one layer. It takes the members, then β of each of its input and first states that `varies`."""

    recurrence: Recurrence
    backward: bool
    whole: Tensor
    """The recorded input, (steps, features)."""
    tokens: Tensor | None
    """The token behind each step, if there is one."""
    varies: tuple[bool, bool, bool]
    gives_cell: bool = False
    """Whether the result is β of the last cell, rather than of all the hidden states."""

    def __call__(self, members: Tensor, *given: Tensor) -> Tensor:
        stretches, cell = self.stretches(members, *given)
        states = cell.new_zeros(len(self.whole), *cell.shape)
        for first, groups, values in stretches:
            states[first : first + len(values), groups] = values
        return cell if self.gives_cell else self._turned(states.transpose(0, 1))

    def stretches(self, members: Tensor, *given: Tensor) -> tuple[Iterator[Stretch], Tensor]:
        """The steps are in the order in which the layer reads them. The tensor ends up as β of the last cell."""
        parts = iter(given)
        values, *states = (next(parts) if varies else None for varies in self.varies)
        shape = (len(members), self.recurrence.size)
        hidden, cell = (self.whole.new_zeros(shape) if state is None else state.clone() for state in states)
        if self.tokens is not None:
            inside = members[:, self.tokens].to(cell.dtype)
        else:  # No one token stands behind a step, so the product of the biases is shared as a layer's bias is.
            assert values is not None
            size = values.abs().sum(2)
            inside = (size / (size + (self.whole - values).abs().sum(2))).nan_to_num_(0)
        values = None if values is None else self._turned(values)
        return self.recurrence.split(values, self._turned(inside), hidden, cell), cell

    def _turned(self, tensor: Tensor) -> Tensor:
        return tensor.flip(1) if self.backward else tensor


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
    whole = input.value.reshape(-1, input.value.shape[-1])
    steps, size, tokens = len(whole), hidden.shape[1], _tokens(compiler, input)

    def row(register: Hashable, number: int) -> Hashable:
        return compiler.emit(StridedView(torch.Size([size]), (1,), number * size), register, shape=(size,))

    def joined(parts: list[Hashable], shape: tuple[int, ...]) -> Hashable:
        return compiler.emit(Concatenation(-1), *parts, shape=shape) if len(parts) > 1 else parts[0]

    # Embeddings are wholly inside a group or outside it, so the members say all there is to know about their β.
    embedded = tokens is not None and _is_a_source(compiler, input)
    values = [] if embedded else [compiler.emit(Reshape(whole.shape), input, shape=whole.shape)]
    last_hidden, last_cells = [], []
    for first in range(0, len(weights), directions):
        outputs, wholes = [], []
        for backward, number in enumerate(range(first, first + directions)):
            turn = [0] if backward else []
            recurrence = Recurrence(whole.flip(turn), hidden[number], cell[number], *weights[number])
            varies = (bool(values), isinstance(state[0], Node), isinstance(state[1], Node))
            step = Recurrent(recurrence, bool(backward), whole, tokens, varies)
            inputs = (MEMBERS, *values, *(row(part, number) for part in ops.leaves(state, Node)))
            outputs.append(compiler.emit(step, *inputs, shape=(steps, size)))
            last_hidden.append(row(outputs[-1], 0 if backward else steps - 1))
            last_cells.append(compiler.emit(replace(step, gives_cell=True), *inputs, shape=(size,)))
            wholes.append(recurrence.hidden.flip(turn))
        whole = torch.cat(wholes, 1)
        values = [joined(outputs, whole.shape)]
    nodes = [output for output in compiler.operation.outputs if output is not None]
    results = (values[0], joined(last_hidden, (hidden.numel(),)), joined(last_cells, (cell.numel(),)))
    for result, node in zip(results[-len(nodes) :], nodes, strict=True):
        compiler.name(compiler.emit(Reshape(node.value.shape), result, shape=node.value.shape), node)
    if tokens is not None:
        compiler.tokens[nodes[0]] = tokens.view(*nodes[0].value.shape[:-1], 1).expand(nodes[0].value.shape)


def _tokens(compiler: Compiler, input: Node) -> Tensor | None:
    if (tokens := compiler.tokens.get(input)) is None:
        return None
    tokens = tokens.reshape(-1, input.value.shape[-1])
    return tokens[:, 0] if (tokens == tokens[:, :1]).all() else None


def _is_a_source(compiler: Compiler, node: Node) -> bool:
    """Whether the node holds only elements of the sources, rearranged."""
    maker = compiler.makers.get(node)
    if maker is None:
        return True
    return maker.name in ops.MOVES | ops.DROPOUTS and all(_is_a_source(compiler, each) for each in maker.inputs)


RULES: dict[str, Callable[..., Hashable | None]] = {"lstm": _lstm, "lstm_cell": _lstm_cell}
