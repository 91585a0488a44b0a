from typing import Any, BinaryIO

from explain.drawing.colours import css
from explain.drawing.shades import largest
from explain.evaluation.documents import ngram_relevance
from surveys.jobs.recipes import Progress
from surveys.workbench.explored import Explored

SHOWN = 12


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    """The n-grams that matter most, from the highest score to the lowest."""
    explored = Explored.of(inputs)
    words = explored.prepared.words or ()
    scores = ngram_relevance(explored.classifier.module, explored.prepared.x, explored.targets)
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
