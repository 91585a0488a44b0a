"""The top-scoring phrases of each length over a dataset (ACD paper, section 4.2.2)."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from explain.evaluation.results import Cell, EvaluationTable, Findings, Plot
from explain.evaluation.sample import HeldOutSample
from explain.examples import explain_example
from explain.explanation import Explanation
from explain.modalities import MODALITIES


def evaluate(sample: HeldOutSample, *, method: str, lengths: list[int], top: int) -> Findings:
    found: dict[tuple[str, int], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for raw in sample.tracked(sample.inputs):
        explanation = explain_example(sample.classifier, raw, sample.methods[method])
        for words, score in phrases(explanation):
            if len(words) in lengths:
                for name, sign in zip(explanation.class_names, (1, -1), strict=False):
                    found[name, len(words)][" ".join(words).lower()].append(sign * score)

    two_classes = MODALITIES[sample.classifier.modality].is_contrast(len(sample.classifier.classes))
    meaning = "this class's logit less the other's" if two_classes else "the logit, in texts predicted as this class"
    note = f"From {len(sample.inputs):,} texts. A phrase's score is its share of {meaning}, averaged over occurrences."
    tables, charts = [], []
    for name in sample.classifier.classes:
        best = []
        for length in sorted(lengths):
            means = [(fmean(scores), phrase, len(scores)) for phrase, scores in found[name, length].items()]
            best += [(length, *each) for each in sorted(means, reverse=True)[:top] if each[0] > 0]
        if best:
            title = f"Top phrases for the class {name}"
            rows: list[list[Cell]] = [[length, phrase, score, count] for length, score, phrase, count in best]
            tables.append(EvaluationTable(title, ["Length", "Phrase", "Score", "Occurrences"], rows, note, decimals=2))
            charts.append(Plot("bars", title, "Score", [row[2] for row in best], {name: [row[1] for row in best]}))
    if not tables:
        tables.append(
            EvaluationTable("Top phrases", ["Length", "Phrase"], [], "No hierarchy has a phrase of these lengths.")
        )
    return tables, charts


def phrases(explanation: Explanation) -> Iterator[tuple[tuple[str, ...], float]]:
    """Every word and every phrase of a hierarchy, once, with its score for the first class."""
    attribution, words = explanation.attribution, explanation.words
    assert attribution is not None
    assert words is not None
    singles = attribution.scores[0] - (attribution.scores[1] if explanation.contrast else 0)
    spans = {(position, 1): float(score) for position, score in enumerate(singles)}
    for level in attribution.levels:
        spans |= {(int(group.mask.argmax()), int(group.mask.sum())): group.score for group in level}
    return ((words[start : start + length], score) for (start, length), score in spans.items())
