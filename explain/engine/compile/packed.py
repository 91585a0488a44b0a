"""Steps for many forward and backward passes on a CPU. They call oneDNN directly, with weights rearranged once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

from explain.engine.compile import winograd
from explain.engine.compile.program import Instruction, Program
from explain.engine.compile.steps import Convolution, Dense, Pointwise, Step, folded, uses_onednn
from explain.engine.trace.ops import channels_last

_ONEDNN = torch.ops.mkldnn


def packed(program: Program) -> Program:
    """The same program, faster under autograd. Its first instruction stays as it is."""
    first, *others = program.instructions
    rectifiers = {each.inputs[0]: each for each in others if _is_only_relu(each.step)}
    instructions: list[Instruction] = [first]
    for instruction in others:
        step = instruction.step
        if any(each.output is instruction.output for each in instructions):  # A ReLU that is now part of a convolution.
            continue
        if isinstance(step, Convolution) and step.weight.ndim == 4 and uses_onednn(step.weight):
            relu = rectifiers.get(instruction.output)
            step = partial(folded, _convolution(step, instruction.shape, relu is not None), 2)
            instruction = replace(instruction, step=step, output=(relu or instruction).output)
        elif isinstance(step, Dense) and step.weight.ndim == 2 and uses_onednn(step.weight):
            instruction = replace(instruction, step=_dense(step))
        instructions.append(instruction)
    return Program(program.graph, instructions, fuse=False)


def _is_only_relu(step: Step) -> bool:
    return isinstance(step, Pointwise) and step.overwrites and step.stages == ((torch.relu_, ()),)


@dataclass(frozen=True)
class _Layer:
    """A linear layer, perhaps with a ReLU. `backward` takes the output's gradient and the input's shape."""

    forward: Callable[[Tensor], Tensor]
    backward: Callable[[Tensor, torch.Size], Tensor]
    rectifies: bool = False

    def __call__(self, values: Tensor) -> Tensor:
        return _Differentiable.apply(values, self)


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, layer: _Layer) -> Tensor:
        result = layer.forward(values)
        context.layer, context.shape = layer, values.shape
        context.save_for_backward(result if layer.rectifies else None)
        return result

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        if context.layer.rectifies:
            gradient = torch.ops.aten.threshold_backward(gradient, *context.saved_tensors, 0)
        return context.layer.backward(gradient, context.shape), None


def _dense(step: Dense) -> Step:
    weight = step.weight.contiguous()
    layer = _Layer(
        lambda values: _ONEDNN._linear_pointwise(values.contiguous(), weight, step.bias, "none", [], ""),
        lambda gradient, _: _ONEDNN._linear_pointwise(gradient.contiguous(), weight.T, None, "none", [], ""),
    )
    return (lambda values: layer(values.flatten(2))) if step.flattens else layer


def _convolution(step: Convolution, shape: tuple[int, ...], rectify: bool) -> _Layer:
    forward, geometry = _prepared(step, shape, rectify), step.geometry
    spans = zip(geometry.kernel, geometry.dilation, geometry.padding, strict=True)
    padding = tuple(gap * (size - 1) - pad for size, gap, pad in spans)
    if geometry.stride == (1, 1) and step.groups == 1 and min(padding) >= 0:
        # The gradient of such a convolution is another one, with the kernel turned round.
        turned = Convolution(step.weight.transpose(0, 1).flip(2, 3), None, replace(geometry, padding=padding), 1)
        convolve = _prepared(turned, shape, False)
        return _Layer(forward, lambda gradient, _: convolve(channels_last(gradient)), rectify)

    def backward(gradient: Tensor, size: torch.Size) -> Tensor:
        like = torch.empty(size, memory_format=torch.channels_last)
        options = (geometry.stride, geometry.padding, geometry.dilation, False, [0], step.groups, (True, False, False))
        return torch.ops.aten.convolution_backward(gradient, like, step.laid_out, None, *options)[0]

    return _Layer(forward, backward, rectify)


def _prepared(step: Convolution, shape: tuple[int, ...], rectify: bool) -> Callable[[Tensor], Tensor]:
    if winograd.suits(step, shape):
        return winograd.Winograd(step, rectify)
    options = (step.geometry.padding, step.geometry.stride, step.geometry.dilation, step.groups)

    @cache
    def weight(size: torch.Size) -> Tensor:
        """The best layout depends on the batch's shape."""
        return _ONEDNN._reorder_convolution_weight(step.weight.detach(), *options, size)

    def convolve(batch: Tensor) -> Tensor:
        activation = "relu" if rectify else "none"
        return _ONEDNN._convolution_pointwise(batch, weight(batch.shape), step.bias, *options, activation, [], "")

    return convolve
