"""Weakened copies of a model, made by permuting a share of its weights (ACD paper, section 4.3.1)."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from explain.data import Dataset
from explain.errors import ExplainError
from explain.modalities.base import Selection
from explain.models.classifier import Classifier, Progress

MOST_TRIALS = 12
CLOSE_ENOUGH = 0.004
LARGE_MODEL = 5_000_000
"""Weights outside embeddings. A larger model is slow to measure, and is ruined by a far smaller share."""


def weaken(classifier: Classifier, share: float, *, seed: int) -> Classifier:
    """A copy in which that share of each weight tensor's entries has changed places. Biases stay."""
    if not 0 < share <= 1:
        raise ExplainError(f"The share of weights to permute must be above 0 and at most 1, not {share}.")
    weak = _copy(classifier)
    _swap(weak.module, _pairs(weak.module, seed), 0, share)
    return weak


def weaken_by(
    classifier: Classifier, accuracy_drop: float, dataset: Dataset, *, seed: int, progress: Progress | None = None
) -> tuple[Classifier, float]:
    """A copy whose held-out accuracy is about that much lower, and the share from which `weaken` makes it."""
    if not 0 < accuracy_drop < 1:
        raise ExplainError(f"accuracy_drop must lie between 0 and 1 (0.06 is six points), not {accuracy_drop}.")
    if not len(dataset.held_out):
        raise ExplainError("The dataset has no held-out examples on which to measure the drop in accuracy.")
    tables = [layer.weight for layer in classifier.module.modules() if isinstance(layer, nn.Embedding)]
    large = sum(map(torch.numel, classifier.module.parameters())) - sum(map(torch.numel, tables)) > LARGE_MODEL
    chosen = np.sort(np.random.default_rng(seed).permutation(len(dataset.held_out))[: 1000 if large else 10_000])
    inputs = Selection(dataset.held_out.inputs, chosen.tolist())
    truth = classifier.outputs_for(dataset.classes)[dataset.held_out.labels[chosen]]

    weak = _copy(classifier)
    pairs = list(_pairs(weak.module, seed))
    current, trials = 0.0, 0

    def report(done: float) -> None:
        if progress:
            progress((trials + done) / (MOST_TRIALS + 1))

    def accuracy_at(share: float) -> float:
        nonlocal current, trials
        _swap(weak.module, pairs, current, share)
        accuracy = float(np.mean(weak.predictions(inputs, report) == truth))
        current, trials = share, trials + 1
        return accuracy

    share = search_share(accuracy_at, accuracy_drop, start=0.02 if large else 0.25, step=1 / len(truth))
    _swap(weak.module, pairs, current, share)
    if progress:
        progress(1.0)
    return weak, share


def search_share(accuracy_at: Callable[[float], float], drop: float, *, start: float, step: float) -> float:
    """The share whose drop in accuracy is nearest to the one wanted. `step` is what one example is worth."""
    strong = accuracy_at(0.0)
    if drop > strong:
        raise ExplainError(f"The model's accuracy is {strong:.1%}, so it cannot drop by {100 * drop:.3g} points.")
    drops = {0.0: 0.0}
    low, high, share = 0.0, None, start
    for _ in range(MOST_TRIALS):
        drops[share] = strong - accuracy_at(share)
        if abs(drops[share] - drop) <= max(CLOSE_ENOUGH, step / 2) and drops[share] > 0:
            return share
        low, high = (share, high) if drops[share] < drop else (low, share)
        if low == 1:
            break
        if high is None:
            share = min(1.0, 2.5 * low)
        else:
            # Damage grows about as the square of the share. The limits keep a flat stretch from stalling the search.
            below, above = math.sqrt(max(drops[low], 0)), math.sqrt(drops[high])
            share = float(f"{low + (high - low) * np.clip((math.sqrt(drop) - below) / (above - below), 0.2, 0.8):.5g}")
    nearest = min(drops.keys() - {0.0}, key=lambda tried: (abs(drops[tried] - drop), tried))
    if drops[nearest] <= 0 or abs(drops[nearest] - drop) > max(drop / 4, 1.5 * step):
        raise ExplainError(
            f"No share of permuted weights takes the accuracy from {strong:.1%} to about {strong - drop:.1%}. The "
            f"nearest was {strong - drops[nearest]:.1%}: to accept it, give `permute: {nearest:g}` in place of "
            "accuracy_drop. Or ask for another drop, or use another seed or more held-out examples."
        )
    return nearest


def _copy(classifier: Classifier) -> Classifier:
    try:
        return replace(classifier, module=copy.deepcopy(classifier.module))
    except Exception as error:  # A factory's model may hold anything, such as an open file.
        raise ExplainError(f"The model cannot be weakened, since it cannot be copied: {error}") from error


def _weights(module: nn.Module) -> list[Tensor]:
    if not (weights := [parameter.data for parameter in module.parameters() if parameter.dim() > 1]):
        raise ExplainError("The model has no weights to permute. Make a weaker one with a second factory.")
    return weights


def _pairs(module: nn.Module, seed: int) -> Iterator[Tensor]:
    """For each weight tensor, its positions paired off at random. A share swaps the first so many pairs."""
    generator = torch.Generator().manual_seed(seed)
    for weight in _weights(module):
        order = torch.randperm(weight.numel(), generator=generator, dtype=torch.int32)
        yield order[: len(order) // 2 * 2].view(-1, 2)


def _swap(module: nn.Module, pairs: Iterable[Tensor], before: float, after: float) -> None:
    """Take the module from one share to another. A swap undoes itself, so this works in both directions."""
    for weight, positions in zip(_weights(module), pairs, strict=True):
        start, stop = sorted(round(share * len(positions)) for share in (before, after))
        for chunk in positions[start:stop].split(1 << 20):
            chunk = chunk.to(weight.device, torch.long)
            weight.put_(chunk, weight.take(chunk.flip(1)))
