"""A network together with its preprocessing and the names of its classes."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from explain.engine.device import full_precision
from explain.errors import ExplainError
from explain.modalities import MODALITIES, Prepared, Preparer
from explain.models import storage
from explain.models.labels import match_labels

Progress = Callable[[float], None]
"""Called with the share of the work that is done."""

_SOURCES = ("built_in", "transformer", "factory")
"""The modules of this package whose `assemble` turns a recipe into a network and its preparer."""
_WAITING_BATCHES = 64


@dataclass(frozen=True, eq=False)
class Classifier:
    module: nn.Module = field(repr=False)
    """In eval mode; maps a batch to logits."""
    preparer: Preparer = field(repr=False)
    classes: tuple[str, ...]
    recipe: Mapping[str, Any] = field(repr=False)
    """JSON from which the module and the preparer can be made again."""

    def __post_init__(self) -> None:
        self.module.eval()

    @classmethod
    def assemble(cls, recipe: Mapping[str, Any], classes: Sequence[str], tensors: Mapping[str, Tensor]) -> Self:
        if recipe["source"] not in _SOURCES:
            raise ExplainError(f"The model comes from an unknown source, {recipe['source']!r}.")
        source = import_module(f"explain.models.{recipe['source']}")
        # Our own networks need no random start, which takes seconds for VGG.
        with torch.device("meta") if recipe["source"] == "built_in" else nullcontext():
            module, preparer = source.assemble(recipe)
        storage.fill(module, tensors, recipe["architecture"])
        return cls(module, preparer, tuple(classes), recipe)

    @classmethod
    def load(cls, path: Path, device: str | torch.device = "cpu") -> Self:
        """Read what `save` wrote. A factory's model calls that factory again, so uploads go to `from_weights`."""
        tensors, description = storage.read(path)
        if description is None:
            raise ExplainError(f"{path} holds weights alone. Name their architecture to load them.")
        return cls.assemble(description["recipe"], description["classes"], tensors).to(device)

    def save(self, file: BinaryIO) -> None:
        storage.write(file, self.module, self._description)

    @property
    def _description(self) -> dict[str, Any]:
        return {"recipe": self.recipe, "classes": self.classes}

    @cached_property
    def weights_hash(self) -> str:
        """SHA-256 of the weights, the recipe and the class names."""
        digest = hashlib.sha256(json.dumps(self._description, sort_keys=True).encode())
        for name, tensor in sorted(self.module.state_dict().items()):
            digest.update(name.encode())
            digest.update(tensor.cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
        return digest.hexdigest()

    @property
    def modality(self) -> str:
        return self.preparer.modality

    @property
    def device(self) -> torch.device:
        return next(self.module.parameters(), torch.empty(0)).device

    def to(self, device: str | torch.device) -> Self:
        """Move the module, in place."""
        self.module.to(device)
        return self

    def prepare(self, raw: Any) -> Prepared:
        if not isinstance(raw, MODALITIES[self.modality].raw_type):
            given = next((f"a {m.noun}" for m in MODALITIES.values() if isinstance(raw, m.raw_type)), type(raw))
            raise ExplainError(f"This model classifies {self.modality} data, but was given {given}.")
        prepared = self.preparer(raw)
        return replace(prepared, x=torch.as_tensor(prepared.x))

    def outputs_for(self, labels: Sequence[str]) -> NDArray[np.int64]:
        """For each of a dataset's class names, the index of the model's output."""
        return match_labels(labels, self.classes)

    def logits(self, batch: Tensor) -> Tensor:
        """On the CPU, for a batch on any device."""
        # TF32 would let a GPU's predictions differ from those that the explanations are computed for.
        with torch.no_grad(), full_precision(self.device):
            logits = self.module(batch.to(self.device)).float().cpu()
        if not logits.isfinite().all():
            raise ExplainError("The model's output is not a finite number. Check its weights for NaN.")
        return logits

    def probabilities(self, inputs: Sequence[Any], progress: Progress | None = None) -> NDArray[np.float32]:
        """(inputs, outputs)."""
        result = np.empty((len(inputs), len(self.classes)), dtype=np.float32)
        done = 0
        for batch in self._batches(inputs):
            result[list(batch)] = self.logits(torch.stack(list(batch.values()))).softmax(1).numpy()
            done += len(batch)
            if progress:
                progress(done / len(inputs))
        return result

    def _batches(self, inputs: Sequence[Any]) -> Iterator[dict[int, Tensor]]:
        """Inputs of equal shape by position, so that no model has to understand padding."""
        full = MODALITIES[self.modality].batch_values
        waiting: dict[torch.Size, dict[int, Tensor]] = defaultdict(dict)
        values = 0
        for position, raw in enumerate(inputs):
            x = self.prepare(raw).x
            waiting[x.shape][position] = x
            values += x.numel()
            if len(waiting[x.shape]) * x.numel() >= full or values > _WAITING_BATCHES * full:
                values -= len(waiting[x.shape]) * x.numel()
                yield waiting.pop(x.shape)
        yield from waiting.values()
