"""The state that rules share while a graph is turned into steps.

A register is the key under which a running program keeps a tensor: a node of the graph, or a fresh object for a result
that lies between two nodes.
"""

from collections.abc import Callable, Hashable

import torch
from torch import Tensor

from explain.engine.compile.program import Instruction
from explain.engine.compile.splits import NoSplit, ReferenceSplit, Split, SupplementSplit
from explain.engine.compile.steps import Pointwise, Stage, Step, TwoTerm
from explain.engine.trace.graph import Graph, Node, Operation
from explain.engine.trace.ops import channels_last


class Compiler:
    operation: Operation
    """The operation that is being compiled."""

    def __init__(self, graph: Graph, split: Split) -> None:
        self.graph, self.split = graph, split
        self.makers = {node: operation for operation in graph.operations for node in operation.outputs}
        self.instructions: list[Instruction] = []
        self.apart: dict[Hashable, Tensor] = {}
        """For Supplement S7: the biases added since the last activation."""
        self.tokens: dict[Hashable, Tensor] = {}
        """For LSTMs: the token that each element stands for, where it stands for one."""
        self._shapes: dict[Hashable, tuple[int, ...]] = {node: node.value.shape for node in graph.sources}

    @property
    def whole(self) -> bool:
        """Whether the activations themselves are carried, rather than a group's part of them."""
        return isinstance(self.split, NoSplit)

    @property
    def keeps_winners(self) -> bool:
        """Whether a maximum takes β from the positions that won in the recorded pass, as in the paper."""
        return not isinstance(self.split, (NoSplit, ReferenceSplit))

    def emit(self, step: Step, *inputs: Hashable, shape: tuple[int, ...] | None = None) -> Hashable:
        """Adds a step and returns its register. The result has the operation's shape, unless another is given."""
        register = object()
        self._shapes[register] = self.operation.output.value.shape if shape is None else shape
        self.instructions.append(Instruction(step, inputs, register, self._shapes[register]))
        return register

    def linear(self, step: Step, *inputs: Hashable, shape: tuple[int, ...] | None = None) -> Hashable:
        """Adds a linear step. Any biases that are kept apart pass through it too."""
        register = self.emit(step, *inputs, shape=shape)
        if any(source in self.apart for source in inputs):
            like = next(iter(self.apart.values()))
            parts = [self.apart[s] if s in self.apart else like.new_zeros(self._shapes[s]) for s in inputs]
            self.apart[register] = step(*(part[None] for part in parts))[0]
        return register

    def nonlinear(self, step: Step, *inputs: Node, output: Node | None = None) -> Hashable:
        """Adds a step that is written for the activations themselves. For β, it goes inside the two-term rule."""
        output = output or self.operation.output
        if isinstance(self.split, ReferenceSplit):
            known = self.split.references
            wholes, references = tuple(node.value for node in inputs), tuple(known[node] for node in inputs)
            step = TwoTerm(step, wholes, references, output.value, known[output])
        return self.emit(step, *inputs, shape=output.value.shape)

    def pointwise(self, stage: Stage, source: Hashable, linear: bool = False) -> Hashable:
        func, constants = stage
        step = Pointwise(((func, tuple(channels_last(constant) for constant in constants)),))
        return self.linear(step, source) if linear else self.emit(step, source)

    def biased(self, source: Hashable, unbiased: Callable[[], Tensor], bias: Tensor | None) -> Hashable:
        """Adds a bias to a register that the calling rule has just made. `unbiased` gives its recorded value."""
        if bias is None or not bias.any():
            return source
        if isinstance(self.split, SupplementSplit):
            self.apart[source] = (self.apart.get(source, 0) + bias).expand(self._shapes[source])
        stage = self.split.bias(unbiased, bias)
        return source if stage is None else self.pointwise(stage, source)

    def broadcast(self, node: Node) -> Hashable:
        """The register of an argument, stretched to the shape of the result."""
        shape = self.operation.output.value.shape
        if node.value.shape == shape:
            return node
        padded = (1,) * (len(shape) - node.value.ndim) + node.value.shape
        return self.linear(lambda values: values.reshape(-1, *padded).expand(-1, *shape).contiguous(), node)

    def name(self, register: Hashable, node: Node) -> None:
        """Renames the register that was added last to a node, so that later operations find their input."""
        last = self.instructions.pop()
        assert last.output is register
        self.instructions.append(Instruction(last.step, last.inputs, node, last.shape))
        self._shapes[node] = node.value.shape
        if register in self.apart:
            self.apart[node] = self.apart.pop(register)

    def constant(self, value: Tensor | float) -> Tensor:
        like = self.operation.output.value
        return torch.as_tensor(value, dtype=like.dtype, device=like.device)
