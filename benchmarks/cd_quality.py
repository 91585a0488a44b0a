"""How well CD explains networks that its paper does not cover.

    XAISTUDY_TEST_DATA=folder python -m benchmarks.cd_quality [--only resnet18 ...] [--photographs N] [--sentences N]

Photographs are judged by deletion and insertion, and DistilBERT's words by the Stanford Sentiment Treebank's labels.
"""

import argparse
import copy
import os
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from scipy import stats
from torch import Tensor, nn

import explain
from explain.models import from_hub

PHOTOGRAPH_MODELS = {
    "resnet18": ("timm/resnet18.a1_in1k", 28),
    "resnet50": ("timm/resnet50.a1_in1k", 28),
    "vit": ("google/vit-base-patch16-224", 56),
}
"""With the side of a block. A block costs a transformer a whole pass, so it gets fewer."""
TEXT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SHARES = np.array([1, 2, 4, 6, 8]) / 16
"""The shares of the blocks that are deleted or inserted."""
IN_DOUBLE = 3
"""Inputs on which single and double precision are compared."""
NEUTRAL = 2


def rounding_error(model: nn.Module, x: Tensor, units: np.ndarray, **options: Any) -> float:
    """The gap between single and double precision as a share of the largest score, for units and for large groups."""
    order = np.random.default_rng(0).permutation(units.size).reshape(units.shape)
    alone = np.stack([units == units.max(), order == 0, order == 1])
    masks = np.concatenate([alone, [order < units.size / 4, order < units.size / 2]])
    single, double = (explain.group_scores(net, x, masks, **options) for net in (model, copy.deepcopy(model).double()))
    return max(np.abs(single - double)[part].max() / np.abs(double[part]).max() for part in (slice(3), slice(3, 5)))


def deletion_and_insertion(model: nn.Module, x: Tensor, target: int, scores: np.ndarray, unit: int) -> np.ndarray:
    """The target's mean probability after the top blocks are removed, and when only they are kept."""
    ranks = (-scores).argsort(None).argsort().reshape(scores.shape).repeat(unit, 0).repeat(unit, 1)
    top = torch.from_numpy(ranks < (SHARES * scores.size).reshape(-1, 1, 1, 1))
    batch = torch.cat([x * ~top, x * top]).contiguous(memory_format=torch.channels_last)
    with torch.inference_mode():
        return model(batch).softmax(1)[:, target].view(2, -1).mean(1).numpy()


def photographs(name: str, paths: list[Path]) -> None:
    repository, unit = PHOTOGRAPH_MODELS[name]
    classifier, rng = from_hub(repository), np.random.default_rng(0)
    model, errors = classifier.module.eval(), []
    rows: dict[str, list[list[float]]] = {}
    for path in paths:
        x = classifier.prepare(Image.open(path)).x
        result = explain.attribute(model, x, "cd", unit=unit)
        maps = {"CD": result.scores[0], "Random order": rng.normal(size=result.scores[0].shape)}
        if name != "vit":
            maps["Occlusion"] = explain.attribute(model, x, "occlusion", unit=unit).scores[0]
        for method, scores in maps.items():
            curves = deletion_and_insertion(model, x, result.targets[0], scores, unit)
            rows.setdefault(method, []).append([(scores < 0).mean(), *curves])
        if len(errors) < IN_DOUBLE:
            errors.append(rounding_error(model, x, maps["CD"], unit=unit))
    print(f"\n{repository}: {len(paths)} photographs in {maps['CD'].size} blocks; rounding error {max(errors):.0e}\n")
    print("| Method | Blocks against the class | Deletion | Insertion | Standard errors of the gaps to CD |")
    print("| --- | --- | --- | --- | --- |")
    for method, values in rows.items():
        against, deletion, insertion = np.mean(values, 0)
        gaps = stats.sem(np.subtract(values, rows["CD"]))
        print(f"| {method} | {against:.0%} | {deletion:.3f} | {insertion:.3f} | {gaps[1]:.3f}, {gaps[2]:.3f} |")


def sentences(trees: list[str], fillers: list[int] | None) -> None:
    classifier = from_hub(TEXT_MODEL)
    model, columns, agrees, errors = classifier.module, [], [], []
    for tree in trees:
        labels, words = zip(*re.findall(r"\((\d) ([^ ()]+)\)", tree), strict=True)
        prepared = classifier.prepare(" ".join(words))
        if prepared.words != words:
            continue
        masks = np.vstack([np.eye(len(words), dtype=bool), np.ones(len(words), bool)])
        cd = explain.group_scores(model, prepared.x, masks, words=prepared.word_ids, fillers=fillers) @ [-1, 1]
        occlusion = explain.attribute(model, prepared.x, "occlusion", targets=[0, 1], words=prepared.word_ids)
        columns.append(np.stack([np.array(labels, float), cd[:-1], [-1, 1] @ occlusion.scores]))
        agrees.append((cd[-1] > 0) == occlusion.logits.argmax())
        if len(errors) < IN_DOUBLE:
            errors.append(rounding_error(model, prepared.x, np.abs(cd[:-1]), words=prepared.word_ids))
    truth, *scores = np.concatenate(columns, axis=1)
    print(f"\n{TEXT_MODEL}: {len(truth)} words of {len(columns)} sentences; rounding error {max(errors):.0e}")
    print(f"CD's score of the whole sentence agrees with the prediction for {np.mean(agrees):.1%}.\n")
    print("| Method | Pearson r | Spearman ρ | Right sign, on words that are not neutral |\n| --- | --- | --- | --- |")
    for method, score in zip(("CD", "Occlusion"), scores, strict=True):
        signs = (np.sign(score) == np.sign(truth - NEUTRAL))[truth != NEUTRAL].mean()
        pearson, spearman = stats.pearsonr(score, truth)[0], stats.spearmanr(score, truth)[0]
        print(f"| {method} | {pearson:.3f} | {spearman:.3f} | {signs:.1%} |")


def main() -> None:
    models = [*PHOTOGRAPH_MODELS, "distilbert"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=models, default=models)
    parser.add_argument("--photographs", type=int, default=50)
    parser.add_argument("--sentences", type=int, default=200, help="a seeded sample of the 872 validation sentences")
    parser.add_argument("--fillers", type=int, nargs="+", help="token ids for the reference, such as 103 for [MASK]")
    options = parser.parse_args()
    if not (folder := os.environ.get("XAISTUDY_TEST_DATA")):
        sys.exit("Set XAISTUDY_TEST_DATA to the folder that holds imagenet/ and sst/dev.txt.")
    for name in options.only:
        rng = np.random.default_rng(0)
        if name in PHOTOGRAPH_MODELS:
            paths = sorted(Path(folder, "imagenet").rglob("*.jpg"))
            photographs(name, [paths[index] for index in rng.permutation(len(paths))[: options.photographs]])
        else:
            lines = Path(folder, "sst/dev.txt").read_text("utf-8").splitlines()
            trees = [tree for tree in lines if int(tree[1]) != NEUTRAL]
            sentences([trees[index] for index in rng.permutation(len(trees))[: options.sentences]], options.fillers)


if __name__ == "__main__":
    main()
