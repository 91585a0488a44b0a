from collections import defaultdict
from typing import Any, BinaryIO

import torch

from explain.engine.layers import document_scores
from explain.models.networks import TextCNN
from explain.render.colours import css
from explain.render.shades import largest
from surveys.jobs.recipes import Progress
from surveys.workbench.explored import Explored

SHOWN = 12


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    """The n-grams that matter most, from the highest score to the lowest."""
    explored = Explored.of(inputs)
    words, scores = explored.prepared.words or (), ngram_scores(explored)
    strongest = sorted(scores, key=lambda span: -abs(scores[span]))[:SHOWN]
    scale = largest(list(scores.values()))
    ngrams = [
        {
            "words": " ".join(words[slice(*span)]),
            "score": scores[span],
            "share": abs(scores[span]) / scale,
            "colour": css(0.8 if scores[span] > 0 else -0.8),
        }
        for span in sorted(strongest, key=lambda span: -scores[span])
    ]
    return {"classes": explored.names(explored.targets), "ngrams": ngrams, "found": len(scores)}


def ngram_scores(explored: Explored) -> dict[tuple[int, int], float]:
    """Each filter's LRP relevance goes to the span of words that won its max pooling."""
    model, ids = explored.classifier.module, explored.prepared.x
    assert isinstance(model, TextCNN)
    first, *other = (document_scores(model, ids[None], "lrp", target) for target in explored.targets)
    relevances = first.filter_scores[0] - sum(each.filter_scores[0] for each in other)
    with torch.no_grad():
        columns = first.embedded.transpose(1, 2)
        spans = [
            (max(0, last + 1 - n), min(len(ids), last + 1))
            for n, convolution in zip(model.NGRAMS, model.convolutions, strict=True)
            for last in convolution(columns)[0].argmax(1).tolist()
        ]
    scores: dict[tuple[int, int], float] = defaultdict(float)
    for span, relevance in zip(spans, relevances.tolist(), strict=True):
        if relevance:
            scores[span] += relevance
    return scores
