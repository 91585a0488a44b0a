"""The ways to split an activation into β, the group's part, and the rest. Equations are numbered as in the ACD paper.

Only β is ever computed. The rest, γ, is the recorded activation less β.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from explain.engine.compile.steps import Stage
from explain.engine.trace.graph import Node

Function = Callable[[Tensor], Tensor]
_RECTIFIERS = ("relu", "relu6", "leaky_relu", "prelu")


class Split:
    """How biases and activation functions treat what is carried through the model."""

    def bias(self, unbiased: Callable[[], Tensor], bias: Tensor) -> Stage | None:
        """The stage that adds β's share of a bias, or None if β gets none. `unbiased` gives Wβ + Wγ."""
        return None

    def activation(self, name: str, func: Function, input: Node, apart: Tensor | None) -> Stage | None:
        """The stage for an activation function, or None if there is no rule. `apart` is `Compiler.apart`."""
        raise NotImplementedError


class PaperSplit(Split):
    """The contextual decomposition of Singh, Murdoch and Yu (2019)."""

    def bias(self, unbiased: Callable[[], Tensor], bias: Tensor) -> Stage | None:
        """Equation 5: β's share is |Wβ| / (|Wβ| + |Wγ|)."""
        whole = unbiased()
        if whole.all():
            return _share_bias, (whole, bias)
        # Where Wβ + Wγ is exactly 0, the smallest Wβ would take half the bias, so rounding noise must count as 0.
        noise = (whole == 0) * (16 * torch.finfo(whole.dtype).eps * whole.abs().max())
        return _share_bias_above_noise, (whole, bias, noise)

    def activation(self, name: str, func: Function, input: Node, apart: Tensor | None) -> Stage | None:
        """Equation 10 for rectifiers, and the two-term rule of LSTMs for tanh."""
        if name in _RECTIFIERS:
            return func, ()
        return _two_term(func, input.value, None) if name == "tanh" else None


class SupplementSplit(Split):
    """The paper's Supplement S7: the bias is a third part, and every activation takes the two-term rule."""

    def activation(self, name: str, func: Function, input: Node, apart: Tensor | None) -> Stage | None:
        return _two_term(func, input.value, apart) if name in (*_RECTIFIERS, "tanh") else None


@dataclass(frozen=True, eq=False)
class ReferenceSplit(Split):
    """β is the group's part of the change from a reference input, so biases cancel.

    Every operation that is not linear takes the two-term rule between the reference's pass and the recorded one.
    """

    references: dict[Node, Tensor]
    """Each node's value when the model reads the reference input."""

    def activation(self, name: str, func: Function, input: Node, apart: Tensor | None) -> Stage | None:
        return _two_term(func, input.value, self.references[input])


class NoSplit(Split):
    """Carries the activations themselves, as the model's own forward pass does. Occlusion uses this."""

    def bias(self, unbiased: Callable[[], Tensor], bias: Tensor) -> Stage | None:
        return Tensor.add_, (bias,)

    def activation(self, name: str, func: Function, input: Node, apart: Tensor | None) -> Stage | None:
        return func, ()


def _share_bias(part: Tensor, whole: Tensor, bias: Tensor) -> Tensor:
    size = part.abs()
    return part.addcmul_(size.div_((part - whole).abs_().add_(size)), bias)


def _share_bias_above_noise(part: Tensor, whole: Tensor, bias: Tensor, noise: Tensor) -> Tensor:
    size = part.abs()
    total = (part - whole).abs_().add_(size).clamp_min_(torch.finfo(part.dtype).tiny)
    return part.addcmul_(size.mul_(size > noise).div_(total), bias)


def _two_term(func: Function, whole: Tensor, base: Tensor | None) -> Stage:
    """The mean of β's effect alone, f(base + β) - f(base), and its effect with the rest, f(whole) - f(whole - β)."""

    def split(part: Tensor, whole: Tensor, base: Tensor, offset: Tensor) -> Tensor:
        without = func(whole - part)
        return func(part.add_(base)).sub_(without).add_(offset).mul_(0.5)

    base = torch.zeros_like(whole) if base is None else base
    return split, (whole, base, func(whole.clone()) - func(base.clone()))
