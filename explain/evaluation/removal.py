"""Remove a TextCNN's features in order of relevance (TextCNN paper, sections 4.2 and 4.3)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from explain.errors import ExplainError
from explain.evaluation.documents import METHODS, Documents, Relevance
from explain.evaluation.results import CHANCE, Cell, EvaluationTable, Findings, Plot
from explain.evaluation.sample import HeldOutSample

Outcomes = Mapping[str, Tensor]
"""For each way to rank the features, the predictions (counts, documents) after that many are removed."""


@dataclass(frozen=True)
class Features:
    name: str
    scores: Callable[[Relevance], Tensor]
    keeper: Callable[[Documents], Callable[[Tensor], Tensor]]
    """Gives a function from each document's kept features to its filters' responses."""


def remove(features: Features, sample: HeldOutSample, counts: list[int], source: str) -> Findings:
    """As in the paper, only correctly classified documents take part, so every accuracy starts from 100%."""
    classifier, counts = sample.classifier, sorted(counts)
    correct = np.flatnonzero(classifier.predictions(sample.inputs) == sample.truth)
    if not len(correct):
        raise ExplainError("The model classifies none of these documents correctly.")
    texts, truth = [sample.inputs[i] for i in correct], torch.from_numpy(sample.truth[correct])
    by_size = truth.bincount(minlength=len(classifier.classes)).argsort(descending=True, stable=True).tolist()
    followed = classifier.classes.index(source) if source else by_size[0]
    if followed not in truth:
        raise ExplainError(f"No document of the class {source!r} is classified correctly.")

    documents = Documents(classifier, texts)
    scores = {name: features.scores(documents.relevance(method, truth)) for method, name in METHODS.items()}
    chance = torch.rand(scores["LRP"].shape, generator=torch.Generator().manual_seed(sample.seed))
    if counts[-1] > chance.shape[1]:
        raise ExplainError(f"The model has {chance.shape[1]} {features.name}, so {counts[-1]} cannot be removed.")

    def outcomes(documents: Documents, rankings: Mapping[str, Tensor], start: float, stop: float) -> Outcomes:
        keep, found = features.keeper(documents), {}
        for name in sample.tracked(list(rankings), start, stop):
            places = rankings[name].argsort(dim=1, descending=True, stable=True).argsort(dim=1)
            found[name] = torch.stack([documents.predict(keep(places >= count)) for count in counts])
        return found

    largest = outcomes(documents, {CHANCE: chance, **scores}, 0.1, 0.5)
    smallest = outcomes(documents, {name: -found.abs() for name, found in scores.items()}, 0.5, 0.8)
    smallest = {CHANCE: largest[CHANCE], **smallest}
    shown = [0, 1] if len(classifier.classes) == 2 else [followed]
    groups = {"All": truth >= 0} | {f"Class {classifier.classes[i]}": truth == i for i in shown if i in truth}
    findings = [
        _accuracies(f"{features.name} with the {which} scores", counts, found, truth, groups)
        for which, found in (("largest", largest), ("smallest absolute", smallest))
    ]
    if len(classifier.classes) > 2:
        chosen = truth == followed
        theirs = Documents(classifier, [text for text, taken in zip(texts, chosen, strict=True) if taken])
        rivals = dict(zip("BC", (i for i in by_size if i != followed), strict=False))
        differences = {
            f"{name} A − {letter}": scores[name][chosen]
            - features.scores(theirs.relevance(method, torch.full_like(truth[chosen], rival)))
            for letter, rival in rivals.items()
            for method, name in METHODS.items()
        }
        alone = {name if name == CHANCE else f"{name} A": found[:, chosen] for name, found in largest.items()}
        moved = alone | dict(outcomes(theirs, differences, 0.8, 1))
        findings.append(_moves(features.name, counts, moved, {"A": followed, **rivals}, classifier.classes))
    return [table for table, _ in findings], [plot for _, plot in findings]


def _accuracies(
    what: str, counts: list[int], outcomes: Outcomes, truth: Tensor, groups: Mapping[str, Tensor]
) -> tuple[EvaluationTable, Plot]:
    percentages = {
        group: {
            name: (100 * (found == truth)[:, members].double().mean(1)).tolist() for name, found in outcomes.items()
        }
        for group, members in groups.items()
    }
    rows: list[Sequence[Cell]] = [
        [f"{group} ({int(groups[group].sum()):,})", *row]
        for group, series in percentages.items()
        for row in zip(counts, *series.values(), strict=True)
    ]
    title = f"Accuracy (%) after removing the {what}"
    note = "Of the documents that were classified correctly. Scores are for the true class, in each document."
    curves = {name: [100, *values] for name, values in percentages["All"].items()}
    plot = Plot("lines", title, "Accuracy (%)", [0, *counts], curves, "Removed")
    return EvaluationTable(title, ["Documents", "Removed", *outcomes], rows, note), plot


def _moves(
    what: str, counts: list[int], outcomes: Outcomes, letters: Mapping[str, int], classes: Sequence[str]
) -> tuple[EvaluationTable, Plot]:
    rows: list[Sequence[Cell]] = [
        [letter, count, *(int((found[step] == output).sum()) for found in outcomes.values())]
        for letter, output in letters.items()
        for step, count in enumerate(counts)
    ]
    note = (
        f"Of {outcomes[CHANCE].shape[1]:,} documents correctly classified as A. "
        + " ".join(f"{letter}: {classes[output]}." for letter, output in letters.items())
        + " A − B ranks by the score for A less the score for B."
    )
    table = EvaluationTable(
        f"Where predictions move as {what} are removed", ["Predicted", "Removed", *outcomes], rows, note
    )
    curves = {
        name: [100, *(100 * (found == letters["A"]).double().mean(1)).tolist()] for name, found in outcomes.items()
    }
    title = f"Documents still classified as A ({classes[letters['A']]}) as {what} are removed"
    return table, Plot("lines", title, "Accuracy (%)", [0, *counts], curves, "Removed")
