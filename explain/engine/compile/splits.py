"""What is carried through a model: how biases and activations treat it. Equations are numbered as in the ACD paper."""

from collections.abc import Callable

import torch
from torch import Tensor

from explain.engine.compile.steps import Stage

Function = Callable[[Tensor], Tensor]
_RECTIFIERS = ("relu", "relu6", "leaky_relu", "prelu")


class Split:
    """The paper's contextual decomposition. Only β is carried: γ is the recorded value less β."""

    def bias(self, unbiased: Callable[[], Tensor], bias: Tensor) -> Stage | None:
        """Equation 5."""
        whole = unbiased()
        if whole.all():
            return _share_bias, (whole, bias)
        # Where the whole is exactly 0, any Wβ at all takes half the bias, so rounding noise must not count as one.
        noise = (whole == 0) * (16 * torch.finfo(whole.dtype).eps * whole.abs().max())
        return _share_bias_above_noise, (whole, bias, noise)

    def activation(self, name: str, func: Function, whole: Tensor, apart: Tensor | None) -> Stage | None:
        """Equation 10 for rectifiers, and for tanh the rule that LSTMs use. None if there is no rule."""
        if name in _RECTIFIERS:
            return func, ()
        return _two_term(func, whole, apart) if name == "tanh" else None


class EarlierSplit(Split):
    """Supplement S7: the bias is a third part, and every activation is split by the two-term rule."""

    def bias(self, unbiased: Callable[[], Tensor], bias: Tensor) -> Stage | None:
        return None

    def activation(self, name: str, func: Function, whole: Tensor, apart: Tensor | None) -> Stage | None:
        return _two_term(func, whole, apart) if name in (*_RECTIFIERS, "tanh") else None


class LinearSplit(Split):
    """The extension to transformers: biases are left to γ, and an activation scales β as it scaled the whole."""

    def bias(self, unbiased: Callable[[], Tensor], bias: Tensor) -> Stage | None:
        return None

    def activation(self, name: str, func: Function, whole: Tensor, apart: Tensor | None) -> Stage | None:
        return Tensor.mul_, (slope(whole, func(whole.clone())),)


class NoSplit(Split):
    """The activations themselves: the model's own forward pass."""

    def bias(self, unbiased: Callable[[], Tensor], bias: Tensor) -> Stage | None:
        return Tensor.add_, (bias,)

    def activation(self, name: str, func: Function, whole: Tensor, apart: Tensor | None) -> Stage | None:
        return func, ()


def slope(before: Tensor, after: Tensor) -> Tensor:
    return torch.where(before == 0, 0, after / before)


def _share_bias(part: Tensor, whole: Tensor, bias: Tensor) -> Tensor:
    size = part.abs()
    return part.addcmul_(size.div_((part - whole).abs_().add_(size)), bias)


def _share_bias_above_noise(part: Tensor, whole: Tensor, bias: Tensor, noise: Tensor) -> Tensor:
    size = part.abs()
    total = (part - whole).abs_().add_(size).clamp_min_(torch.finfo(part.dtype).tiny)
    return part.addcmul_(size.mul_(size > noise).div_(total), bias)


def _two_term(func: Function, whole: Tensor, apart: Tensor | None) -> Stage:
    def split(part: Tensor, whole: Tensor, bias: Tensor, offset: Tensor) -> Tensor:
        return (func(part + bias) - func(whole - part)).add_(offset).mul_(0.5)

    bias = torch.zeros_like(whole) if apart is None else apart
    return split, (whole, bias, func(whole.clone()) - func(bias.clone()))
