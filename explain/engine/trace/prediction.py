"""A model and one checked input, with the two ways to run them: direct calls, and a recorded pass."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from explain.engine.device import full_precision
from explain.engine.trace.call import Edit, MeasuredCall, ModelCall
from explain.engine.trace.graph import Graph, record
from explain.engine.trace.ops import channels_last
from explain.engine.trace.outputs import plain_python
from explain.engine.units import Groups, Units
from explain.errors import ExplainError
from explain.results import Attribution

Result = TypeVar("Result")


@contextmanager
def evaluating(model: nn.Module) -> Iterator[torch.device]:
    """The model in eval mode and full precision, whatever the caller's settings; all is put back afterwards."""
    if not isinstance(model, nn.Module):
        raise ExplainError(f"The model must be a torch.nn.Module, not a {type(model).__name__}.")
    first = next(chain(model.parameters(), model.buffers()), None)
    device = torch.device("cpu") if first is None else first.device
    training = [module for module in model.modules() if module.training]
    try:
        for module in training:
            module.training = False
        with torch.inference_mode(False), torch.no_grad(), full_precision(device), plain_python():
            yield device
    finally:
        for module in training:
            module.training = True


class Prediction:
    """What a method explains. Use it inside `evaluating`."""

    def __init__(self, model: nn.Module, x: Any, device: torch.device, unit: int = 1, words: Any = None) -> None:
        self.model, self.device = model, device
        self.x = _checked_input(model, x).to(device, copy=True)
        self.is_text = not self.x.is_floating_point()
        self.is_image = self.x.ndim == 3
        self.is_table = not self.is_text and not self.is_image
        self.modality = "text" if self.is_text else "image" if self.is_image else "table"
        if not isinstance(unit, (int, np.integer)) or unit < 1 or (not self.is_image and unit != 1):
            raise ExplainError(f"`unit` must be a whole number of pixels, and 1 for text or a table, not {unit!r}.")
        if words is not None and self.is_image:
            raise ExplainError("`words` is for text or a table, and the input is an image.")
        if self.is_image:
            self.units = Units.of_image(self.x.shape[1], self.x.shape[2], int(unit))
        else:
            self.units = Units.of_sequence(len(self.x), words.cpu() if isinstance(words, Tensor) else words)
        self.has_pixel_units = self.is_image and unit == 1
        self.time_major = False
        self._logits: Tensor | None = None

    @property
    def logits(self) -> Tensor:
        """(classes,), from the first pass that a method made, or else from one of its own."""
        if self._logits is None:
            self.measured  # noqa: B018
        assert self._logits is not None
        return self._logits

    @cached_property
    def measured(self) -> MeasuredCall:
        """A call on the unchanged input, which tells how much memory a call takes."""
        call = MeasuredCall(lambda source, _: channels_last(source.clone()))
        self.first_pass(lambda: call.logits(self.model, self.x[None], self.time_major), lambda logits: logits)
        return call

    @cached_property
    def graph(self) -> Graph:
        return self.first_pass(lambda: record(self.model, self.x[None], self.time_major), lambda t: t.logits.value)

    def call(self, count: int, edit: Edit) -> Tensor:
        """Logits for `count` copies of the input, each changed by `edit`, in the shape that the model gives."""
        return ModelCall(edit).logits(self.model, self.x.expand(count, *self.x.shape), self.time_major)

    def first_pass(self, run: Callable[[], Result], logits_of: Callable[[Result], Tensor]) -> Result:
        """Runs a pass on the unchanged input, and refuses a model whose answer cannot be explained."""
        state = self._random_state()
        try:
            result = run()
        except (ExplainError, torch.OutOfMemoryError):
            raise
        except Exception as error:
            raise ExplainError(f"The model fails on an input of shape {tuple(self.x.shape)}: {error}") from error
        logits = logits_of(result).detach()
        if self.is_text and not self.time_major and logits.ndim == 2 and len(logits) == len(self.x) > 1:
            self.time_major = True  # The model took the tokens for a batch, so it wants (tokens, batch).
            return self.first_pass(run, logits_of)
        if logits.numel() == 0 or logits.numel() != max(logits.shape, default=1):
            raise ExplainError(f"The model must give one logit a class for one input, not {tuple(logits.shape)}.")
        if not torch.equal(state, self._random_state()):
            raise ExplainError(
                "The model draws random numbers even in eval mode, so it has no one prediction to explain. "
                "Look for F.dropout without training=self.training, or a random initial state."
            )
        if not math.isfinite(logits.abs().max()):
            raise ExplainError("The model's logits are NaN or infinite. Check its weights.")
        self._logits = logits.flatten()
        return result

    def _random_state(self) -> Tensor:
        state = torch.get_rng_state()
        return torch.cat([state, torch.cuda.get_rng_state(self.device)]) if self.device.type == "cuda" else state

    def targets(self, asked: Any) -> tuple[int, ...]:
        """The classes to explain, checked. None is the predicted class."""
        if asked is None:
            return (int(self.logits.argmax()),)
        given, count = np.asarray(asked.cpu() if isinstance(asked, Tensor) else asked), len(self.logits)
        targets = tuple(given.ravel().tolist())
        if given.ndim > 1 or not targets or given.dtype.kind not in "iu" or min(targets) < 0 or max(targets) >= count:
            raise ExplainError(f"`targets` must be one or more class numbers from 0 to {count - 1}, not {asked!r}.")
        return targets

    def result(self, method: str, targets: Sequence[int], scores: np.ndarray, **more: Any) -> Attribution:
        """An attribution from scores of shape (targets, units)."""
        scores = finite(scores).reshape(len(targets), *self.units.shape)
        return Attribution(method, tuple(targets), scores, to_numpy(self.logits), self.units.side, **more)

    @cached_property
    def owners(self) -> Tensor:
        """Each token's or pixel's unit. A last entry of -1 makes the position -1 belong to no unit."""
        return torch.from_numpy(np.append(self.units.owners, -1)).to(self.device)

    def members(self, groups: Groups) -> Tensor:
        """(groups, positions + 1): which tokens or pixels are in each group. The position -1 is in none."""
        masks = torch.from_numpy(groups.masks(self.units.count)).to(self.device)
        return masks if self.has_pixel_units else masks[:, self.owners]


def to_numpy(tensor: Tensor) -> np.ndarray:
    return tensor.detach().to("cpu", torch.float64).numpy()


def finite(scores: np.ndarray) -> np.ndarray:
    if not np.isfinite(scores).all():
        raise ExplainError("Some scores are NaN or infinite. Check the model's weights, and any reference value.")
    return scores


def _checked_input(model: nn.Module, x: Any) -> Tensor:
    try:
        x = torch.as_tensor(np.array(x) if isinstance(x, np.ndarray) else x).detach()
    except (TypeError, ValueError, RuntimeError):
        raise ExplainError(
            f"The input must be a tensor of pixels, features or token ids, not a {type(x).__name__}."
        ) from None
    if x.numel() == 0:
        raise ExplainError("The input is empty.")
    if x.ndim not in ((1, 3) if x.is_floating_point() else (1,)) or x.dtype == torch.bool or x.is_complex():
        raise ExplainError(
            "The input must be one float image (channels, height, width), one float row of a table or one row of "
            f"integer token ids, with no batch axis, not {x.dtype} of shape {tuple(x.shape)}."
        )
    if not x.is_floating_point():
        return x.long()
    if not math.isfinite(x.abs().max()):
        raise ExplainError("The input has NaN or infinite values.")
    return x.to(next((p.dtype for p in model.parameters() if p.is_floating_point()), x.dtype))
