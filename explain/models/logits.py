"""Turns whatever somebody else's model returns into one logit for each class."""

import torch
from torch import Tensor, nn

from explain.engine.trace.ops import SQUASHES
from explain.engine.trace.outputs import OutputWatcher, plain_python
from explain.errors import ExplainError


class Logits(nn.Module):
    """A last softmax or sigmoid is left out, and a single logit z becomes the two logits -z/2 and z/2.

    With `from_probabilities`, the model gives probabilities in a way that cannot be watched, so logarithms are taken.
    """

    def __init__(self, model: nn.Module, *, from_probabilities: bool = False) -> None:
        super().__init__()
        self.model, self.from_probabilities = model, from_probabilities
        self.filler_ids: tuple[int, ...] | None = getattr(model, "filler_ids", None)
        """CD's reference text has this token, or a blend of these two, in place of each word."""
        self.ending = ""
        """The model's last operation, as `OutputWatcher.logits_in` names it. It is known after the first call."""
        self._needs_watching = True

    def forward(self, batch: Tensor) -> Tensor:
        scores = self.scores(batch)
        if self.from_probabilities and self.ending not in SQUASHES:
            tiny = torch.finfo(scores.dtype)
            scores = scores.logit(tiny.eps) if scores.shape[1] == 1 else scores.clamp(min=tiny.tiny).log()
        return torch.cat([scores * -0.5, scores * 0.5], 1) if scores.shape[1] == 1 else scores

    def scores(self, batch: Tensor) -> Tensor:
        """(batch, outputs): the model's own outputs, before a last softmax or sigmoid."""
        dtype = next((weight.dtype for weight in self.parameters() if weight.is_floating_point()), batch.dtype)
        batch = batch.to(dtype) if batch.is_floating_point() and batch.dtype != dtype else batch
        if self._needs_watching:
            with plain_python(), OutputWatcher() as watcher:
                output = self.model(batch)
            scores, self.ending = watcher.logits_in(output)
            self._needs_watching = scores is not getattr(output, "logits", output)
        else:
            scores = getattr(output := self.model(batch), "logits", output)
        # A model may have squeezed away the axis of one output or of one input.
        sizes = [size for size in scores.shape if size != 1]
        if (len(batch) > 1 and sizes[:1] != [len(batch)]) or len(sizes) > 1 + (len(batch) > 1):
            raise ExplainError(
                f"The logits of {len(batch)} inputs are shaped {tuple(scores.shape)}, not (batch, classes)."
            )
        return scores if scores.ndim == 2 and len(scores) == len(batch) else scores.reshape(len(batch), -1)
