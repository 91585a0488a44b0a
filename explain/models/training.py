"""Training the small architectures. The schedule depends on the training examples alone."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from explain.data import Dataset
from explain.errors import ExplainError
from explain.modalities.image import Crop
from explain.modalities.table import RowEncoder
from explain.modalities.text import PADDING, UNKNOWN, Vocabulary
from explain.models import built_in
from explain.models.catalog import ARCHITECTURES, look_up
from explain.models.classifier import Classifier, Progress
from explain.models.networks import padded

Batches = Callable[[int], Iterator[tuple[Tensor, Tensor]]]
"""From a batch size to one shuffled pass over the examples: inputs, and their positions in the dataset."""

MANY_EXAMPLES = 20_000
MOST_BATCH_WORDS = 16_384
MOST_COUNTS = 4_000_000
MOST_EPOCHS = 60
WORD_DROPOUT = 0.15


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    batch_size: int
    epochs: int
    steps: int = 0
    """Few examples get more epochs, to reach this many updates."""
    start_from_counts: bool = False


# For fewer than MANY_EXAMPLES, and for more.
SCHEDULES = {
    "lstm": (Schedule(1e-3, 32, epochs=2, steps=400, start_from_counts=True), Schedule(3e-3, 128, epochs=3)),
    "textcnn": (Schedule(2e-3, 32, epochs=3, steps=400), Schedule(2e-3, 128, epochs=2)),
    "mnist_cnn": (Schedule(4e-3, 32, epochs=4, steps=800), Schedule(4e-3, 128, epochs=4)),
    "mlp": (Schedule(3e-3, 64, epochs=6, steps=200), Schedule(5e-3, 256, epochs=8)),
}


def train(
    architecture: str,
    dataset: Dataset,
    *,
    seed: int,
    epochs: int | None = None,
    device: str | torch.device = "cpu",
    progress: Progress | None = None,
) -> Classifier:
    if not look_up(architecture, dataset.modality).trainable:
        trainable = ", ".join(name for name, info in ARCHITECTURES.items() if info.trainable)
        raise ExplainError(f"{architecture} is loaded from pretrained weights. These can be trained: {trainable}.")
    if len(np.unique(dataset.train.labels)) < 2:
        raise ExplainError("Training needs examples of at least two classes.")
    if epochs is not None and epochs < 1:
        raise ExplainError(f"epochs must be at least 1, not {epochs}.")
    preparer, batches = _BATCHERS[dataset.modality](dataset)
    recipe = built_in.recipe_for(architecture, preparer, len(dataset.classes))
    labels = torch.tensor(dataset.train.labels, dtype=torch.long)
    schedule = SCHEDULES[architecture][len(labels) >= MANY_EXAMPLES]
    device = torch.device(device)
    with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.enable_grad():
        torch.manual_seed(seed)
        module = built_in.assemble(recipe)[0]
        if schedule.start_from_counts:
            _start_from_counts(module.get_parameter("embedding.weight"), batches, labels, len(dataset.classes))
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


@torch.no_grad()
def _start_from_counts(embedding: Tensor, batches: Batches, labels: Tensor, classes: int) -> None:
    """Start each word's vector at a random projection of its log odds for each class.

    An LSTM that has to discover these from a few thousand sentences overfits before it has.
    """
    pairs = torch.cat([(ids * classes + labels[positions, None])[ids > UNKNOWN] for ids, positions in batches(128)])
    prior = (torch.bincount(pairs % classes, minlength=classes).float() + 1) / (len(pairs) + classes)
    projection = torch.randn(classes, embedding.shape[1]) * 0.4 / math.sqrt(classes)
    # A table of all words by all classes can take gigabytes, so it is made for some words at a time.
    pairs, step = pairs.sort().values, max(1, MOST_COUNTS // classes)
    for first in range(UNKNOWN + 1, len(embedding), step):
        vectors = embedding[first : first + step]
        start, stop = torch.searchsorted(pairs, torch.tensor([first, first + step]) * classes).tolist()
        counts = torch.bincount(pairs[start:stop] - first * classes, minlength=len(vectors) * classes)
        odds = (counts.view(-1, classes).float() / prior + classes).log()
        vectors.mul_(0.3).add_((odds - odds.mean(1, keepdim=True)) @ projection)


def _texts(dataset: Dataset) -> tuple[Vocabulary, Batches]:
    vocabulary = Vocabulary.fit(dataset.train.inputs)
    documents = [torch.from_numpy(vocabulary(text).x) for text in dataset.train.inputs]
    lengths = torch.tensor([len(document) for document in documents])

    def batches(size: int) -> Iterator[tuple[Tensor, Tensor]]:
        # Similar lengths go together to save padding; the jitter changes the batches from one epoch to the next.
        groups = (lengths * (1 + torch.rand(len(lengths)) / 2)).argsort().split(size)
        for group in torch.randperm(len(groups)).tolist():
            for positions in groups[group].split(max(1, MOST_BATCH_WORDS // int(lengths[groups[group]].max()))):
                ids = padded([documents[i] for i in positions.tolist()])
                # Hiding words curbs overfitting and teaches the model what an unknown word is worth.
                yield ids.masked_fill((torch.rand(ids.shape) < WORD_DROPOUT) & (ids != PADDING), UNKNOWN), positions

    return vocabulary, batches


def _images(dataset: Dataset) -> tuple[Crop, Batches]:
    crop = Crop.fit(dataset.train.inputs)
    pixels = np.stack([np.atleast_3d(crop.cut(image)) for image in dataset.train.inputs])

    def batches(size: int) -> Iterator[tuple[Tensor, Tensor]]:
        for positions in torch.randperm(len(pixels)).split(size):
            yield torch.from_numpy(crop.standardise(pixels[positions.numpy()])), positions

    return crop, batches


def _rows(dataset: Dataset) -> tuple[RowEncoder, Batches]:
    encoder = RowEncoder.fit(dataset)
    rows = torch.from_numpy(np.stack([encoder(row).x for row in dataset.train.inputs]))

    def batches(size: int) -> Iterator[tuple[Tensor, Tensor]]:
        for positions in torch.randperm(len(rows)).split(size):
            yield rows[positions], positions

    return encoder, batches


_BATCHERS: dict[str, Callable[[Dataset], tuple[Any, Batches]]] = {
    Vocabulary.modality: _texts,
    Crop.modality: _images,
    RowEncoder.modality: _rows,
}
