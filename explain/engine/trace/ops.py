"""The names of torch's operations, sorted by what they do, and helpers for their arguments."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from explain.errors import ExplainError


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


RESHAPES = names(
    "view view_as reshape reshape_as flatten unflatten ravel squeeze unsqueeze contiguous clone detach data "
    "to type type_as float double half bfloat16 long int cpu cuda requires_grad"
)
MOVES = RESHAPES | names(
    "t T mT transpose swapaxes swapdims permute movedim moveaxis expand expand_as broadcast_to repeat tile "
    "repeat_interleave getitem setitem copy select narrow index_select gather take_along_dim masked_select "
    "masked_fill where split split_with_sizes tensor_split chunk unbind cat concat concatenate stack hstack vstack "
    "flip roll pad unfold pixel_shuffle pixel_unshuffle channel_shuffle "
    "pack_padded_sequence pad_packed_sequence pad_sequence"
)
"""Each element of the result is one element of an argument, or a constant."""

DROPOUTS = names("dropout dropout1d dropout2d dropout3d alpha_dropout feature_alpha_dropout")
SQUASHES = names("softmax log_softmax sigmoid log_sigmoid special_expit special_softmax special_log_softmax")
"""At the end of a model, these turn logits into probabilities."""

ACTIVATIONS = names(
    "relu relu6 leaky_relu prelu hardtanh clamp clip clamp_min tanh sigmoid gelu silu mish elu selu celu softplus "
    "hardswish hardsigmoid"
)
MAXIMA = names("max amax topk") | {
    f"{kind}max_pool{n}d{suffix}" for kind in ("", "adaptive_") for n in "123" for suffix in ("", "_with_indices")
}
AVERAGES = frozenset(f"{kind}avg_pool{n}d" for kind in ("", "adaptive_") for n in "123")
CONVOLUTIONS = names("conv1d conv2d conv3d")
PRODUCTS = names("matmul mm bmm einsum")

READS_SHAPE = names("zeros_like ones_like empty_like full_like new new_zeros new_ones new_empty new_full")
READS_SHAPE_OF_SECOND = names("to type_as view_as reshape_as expand_as")
READS_NUMBERS = names("item tolist numpy array float new_tensor tensor")
"""These take a tensor's numbers where they can no longer be followed."""
READS_TRUTH = names("bool int index contains equal allclose is_nonzero")

_IN_PLACE_OPERATORS = {"__iadd__": "add", "__isub__": "sub", "__imul__": "mul", "__itruediv__": "div"}
_SYNONYMS = {"truediv": "div", "true_divide": "div", "divide": "div", "multiply": "mul", "subtract": "sub"}
_SYNONYMS |= {"radd": "add", "rmul": "mul", "negative": "neg"}


class NoRuleError(ExplainError):
    """The model does something that a method cannot follow. The message is that thing, as a noun phrase."""


@contextmanager
def naming_method(method: object) -> Iterator[None]:
    """Turns a missing rule into a message for the user."""
    try:
        yield
    except NoRuleError as error:
        raise ExplainError(
            f"The method {method} has no rule for {error}. Methods that only call the model still work, such as "
            "ig, occlusion, agglomerative_occlusion, build_up and saliency."
        ) from None


@lru_cache(maxsize=1024)
def identify(func: Callable[..., Any]) -> tuple[str, bool]:
    """An operation's name, the same for its method, function and operator forms, and whether it works in place."""
    name = getattr(func, "__name__", repr(func))
    if name == "__get__":
        return getattr(func.__self__, "__name__", name), False  # type: ignore[attr-defined]
    if name in _IN_PLACE_OPERATORS:
        return _IN_PLACE_OPERATORS[name], True
    in_place = name == "__setitem__" or (name.endswith("_") and not name.endswith("__"))
    name = name.strip("_")
    return _SYNONYMS.get(name, name), in_place


def leaves(tree: Any, kind: type = Tensor) -> Iterator[Any]:
    """The objects of one kind in nested arguments or results."""
    if isinstance(tree, kind):
        yield tree
    elif isinstance(tree, (tuple, list, dict)):
        for item in tree.values() if isinstance(tree, dict) else tree:
            yield from leaves(item, kind)


def replace(tree: Any, change: Callable[[Any], Any], kind: type = Tensor) -> Any:
    """Nested arguments with the objects of one kind changed."""
    if isinstance(tree, kind):
        return change(tree)
    if type(tree) in (tuple, list):
        return type(tree)([replace(item, change, kind) for item in tree])
    if type(tree) is dict:
        return {key: replace(item, change, kind) for key, item in tree.items()}
    return tree


def channels_last(tensor: Tensor) -> Tensor:
    return tensor.contiguous(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor
