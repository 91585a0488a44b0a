"""Why agglomerative occlusion is more robust here than in the ACD paper's Table 2.

    python -m benchmarks.occlusion_robustness [--digits N]

This compares hierarchies between digits and their FGSM copies. We score a group by logit(x) - logit(x without it). The
authors' package scores it by minus the model's output without it, which for a model that ends in a log-softmax is a
log-probability.
"""

import argparse
from collections.abc import Callable

import numpy as np
import torch
from scipy.special import log_softmax
from torch import Tensor, nn

from benchmarks.explain_models import digits
from benchmarks.explain_peers import Levels, acd_occlusion_levels
from explain.engine.scorers import perturbation
from explain.engine.trace.prediction import Prediction, evaluating
from explain.evaluation.robustness import rank_correlation
from explain.hierarchy.build import hierarchy

ROUNDS, BLACK = 5, -0.13 / 0.31


def fgsm(model: nn.Module, x: Tensor) -> Tensor:
    """The smallest step that changes the prediction."""
    logits = model(batch := x[None].clone().requires_grad_())
    [gradient] = torch.autograd.grad(nn.functional.cross_entropy(logits, logits.argmax(1)), batch)
    copies = x + torch.logspace(-2, 0.5, 100).view(-1, 1, 1, 1) * gradient.sign()
    return copies[(model(copies).argmax(1) != logits.argmax()).int().argmax()]


def ours(
    score: Callable[[np.ndarray, np.ndarray], np.ndarray], reference: float = 0
) -> Callable[[nn.Module, Tensor, int], Levels]:
    """`score` takes the logits of the input, and those without each group."""

    def levels(model: nn.Module, x: Tensor, target: int) -> Levels:
        with evaluating(model) as device:
            prediction = Prediction(model, x, device)
            scorer, logits = perturbation(prediction, reference, keep=False), prediction.logits.numpy()
            scorer.scores = lambda without, classes: score(logits, without.double().numpy())[:, classes]
            found = hierarchy(prediction, [target], scorer, None, ROUNDS, contrast=False)[1]
        return [{frozenset(np.flatnonzero(group.mask).tolist()) for group in level} for level in found]

    return levels


def joining_order(levels: Levels) -> np.ndarray:
    order = np.full(28 * 28, ROUNDS)
    for number, level in reversed(list(enumerate(levels[:ROUNDS]))):
        order[list(frozenset().union(*level))] = number
    return order


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--digits", type=int, default=12)
    model, images = digits(0)
    pairs = [(x, fgsm(model, x)) for x in images[: parser.parse_args().digits]]
    hierarchies = {
        "Ours": ours(np.subtract),
        "The package's, on logits": acd_occlusion_levels,
        "Ours, on the package's score": ours(lambda _, without: -without),
        "The same, on log-probabilities": ours(lambda _, without: -log_softmax(without, 1)),
        "The same, occluding with black": ours(lambda _, without: -log_softmax(without, 1), BLACK),
    }
    print("| Hierarchy | Rank correlation, first class | Adversarial class | Mean |\n| --- | --- | --- | --- |")
    for name, levels in hierarchies.items():
        found = [
            [
                rank_correlation(*(joining_order(levels(model, x, target)) for x in pair))
                for target in model(torch.stack(pair)).argmax(1).tolist()
            ]
            for pair in pairs
        ]
        first, second = np.mean(found, 0)
        print(f"| {name} | {first:.2f} | {second:.2f} | {(first + second) / 2:.2f} |", flush=True)


if __name__ == "__main__":
    main()
