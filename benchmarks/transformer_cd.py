"""How well word scores on DistilBERT SST-2 agree with the word labels of the Stanford Sentiment Treebank.

    XAISTUDY_TEST_DATA=folder python -m benchmarks.transformer_cd [--sentences N]

CD's extension to transformers is offered only because it agrees at least as well as occlusion does.
"""

import argparse
import os
import re
import sys
import warnings
from pathlib import Path

import numpy as np
from scipy import stats

import explain
from explain.engine.compile.transformers import ExtensionWarning
from explain.models.hub import from_hub

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
METHODS = ("cd", "occlusion")
NEUTRAL = "2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=200, help="a seeded sample of the 872 validation sentences")
    count = parser.parse_args().sentences
    if not (folder := os.environ.get("XAISTUDY_TEST_DATA")):
        sys.exit("Set XAISTUDY_TEST_DATA to the folder that holds sst/dev.txt.")
    trees = [tree for tree in Path(folder, "sst/dev.txt").read_text("utf-8").splitlines() if tree[1] != NEUTRAL]
    classifier = from_hub(MODEL)
    warnings.simplefilter("ignore", ExtensionWarning)
    sentences = []
    for index in np.random.default_rng(0).permutation(len(trees))[:count]:
        labels, words = zip(*re.findall(r"\((\d) ([^ ()]+)\)", trees[index]), strict=True)
        prepared = classifier.prepare(" ".join(words))
        if prepared.words == words:
            columns = [np.array(labels, float)]
            for method in METHODS:
                result = explain.attribute(
                    classifier.module, prepared.x, method, targets=[1, 0], words=prepared.word_ids
                )
                columns.append(result.scores[0] - result.scores[1])
            sentences.append(np.stack(columns))
    labels, *scores = np.concatenate(sentences, axis=1)
    print(
        f"{len(labels)} words of {len(sentences)} sentences; the score is the positive logit's less the negative's.\n"
    )
    print("| Method | Pearson r | Spearman ρ | Sign agrees, words not neutral |\n| --- | --- | --- | --- |")
    for method, score in zip(METHODS, scores, strict=True):
        signs = (np.sign(score) == np.sign(labels - 2))[labels != 2].mean()
        pearson, spearman = stats.pearsonr(score, labels)[0], stats.spearmanr(score, labels)[0]
        print(f"| {method} | {pearson:.3f} | {spearman:.3f} | {signs:.1%} |")


if __name__ == "__main__":
    main()
