"""Training the small architectures. The schedule depends on the training examples alone."""

import math
import pkgutil
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from explain.data import Dataset
from explain.errors import ExplainError
from explain.modalities import MODALITIES, Preparer
from explain.modalities.base import Batches, Schedule
from explain.models import built_in
from explain.models.catalog import ARCHITECTURES, look_up
from explain.models.classifier import Classifier, Progress

MANY_EXAMPLES = 20_000
MOST_EPOCHS = 60


def train(
    architecture: str,
    dataset: Dataset,
    *,
    seed: int,
    epochs: int | None = None,
    device: str | torch.device = "cpu",
    progress: Progress | None = None,
) -> Classifier:
    if not (schedules := look_up(architecture, dataset.modality).schedules):
        trainable = ", ".join(name for name, info in ARCHITECTURES.items() if info.trainable)
        raise ExplainError(f"{architecture} is loaded from pretrained weights. These can be trained: {trainable}.")
    if len(np.unique(dataset.train.labels)) < 2:
        raise ExplainError("Training needs examples of at least two classes.")
    if epochs is not None and epochs < 1:
        raise ExplainError(f"epochs must be at least 1, not {epochs}.")
    modality = MODALITIES[dataset.modality]
    preparer = modality.preparer.fit(dataset.train.inputs, dataset.schema)
    batcher = pkgutil.resolve_name(modality.batcher) if modality.batcher else _stacked
    batches = batcher(preparer, dataset.train.inputs)
    recipe = built_in.recipe_for(architecture, preparer, len(dataset.classes))
    labels = torch.tensor(dataset.train.labels, dtype=torch.long)
    schedule = schedules[len(labels) >= MANY_EXAMPLES]
    device = torch.device(device)
    with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.enable_grad():
        torch.manual_seed(seed)
        module: Any = built_in.assemble(recipe)[0]
        if schedule.starts_from_data:
            module.start_from(batches, labels, len(dataset.classes))
        with torch.backends.cudnn.flags(enabled=True, deterministic=True):
            _fit(module.to(device), batches, labels.to(device), schedule, epochs, progress)
    return Classifier(module, preparer, dataset.classes, recipe)


def _fit(
    module: nn.Module,
    batches: Batches,
    labels: Tensor,
    schedule: Schedule,
    epochs: int | None,
    progress: Progress | None,
) -> None:
    size = schedule.batch_size
    if epochs is None:
        epochs = min(max(schedule.epochs, round(schedule.steps / math.ceil(len(labels) / size))), MOST_EPOCHS)
    optimiser = torch.optim.Adam(module.parameters(), fused=True)
    seen, total = 0, epochs * len(labels)
    for _ in range(epochs):
        for x, positions in batches(size):
            # A short warm-up, then a decay to zero, makes the last weights good ones without a validation set.
            done = (seen + len(positions) / 2) / total
            optimiser.param_groups[0]["lr"] = schedule.learning_rate * min(done / 0.1, (1 - done) / 0.9)
            loss = nn.functional.cross_entropy(module(x.to(labels.device)), labels[positions], reduction="sum")
            (loss / size).backward()
            optimiser.step()
            optimiser.zero_grad()
            seen += len(positions)
            if progress:
                progress(seen / total)


def _stacked(preparer: Preparer, inputs: Sequence[Any]) -> Batches:
    rows = torch.from_numpy(np.stack([preparer(raw).x for raw in inputs]))
    return lambda size: ((rows[positions], positions) for positions in torch.randperm(len(rows)).split(size))
