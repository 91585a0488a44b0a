"""A TextCNN's documents in batches, with relevance summed in the three ways that the TextCNN paper uses."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

import torch
from torch import Tensor, nn

from explain.engine.device import full_precision
from explain.engine.layers import document_scores
from explain.modalities.text.networks import TextCNN, padded
from explain.modalities.text.preparing import PADDING
from explain.models.classifier import Classifier

METHODS: dict[Literal["lrp", "saliency"], str] = {"saliency": "Saliency", "lrp": "LRP"}
_BATCH_WORDS = 4096


@dataclass(frozen=True, eq=False)
class Relevance:
    """Each has one row a document."""

    columns: Tensor
    """Of each embedding column, summed over the words."""
    filters: Tensor
    weighted: Tensor
    """The mean of the word vectors, each times its word's relevance."""


class Documents:
    """Tensors go in and come out on the CPU, in the order of the texts."""

    def __init__(self, classifier: Classifier, texts: Sequence[str]) -> None:
        self.network, self.device = cast(TextCNN, classifier.module), classifier.device
        documents = [classifier.prepare(text).x for text in texts]
        waiting = sorted(range(len(documents)), key=lambda position: -len(documents[position]))
        self._restore = torch.tensor(waiting).argsort()
        self._batches: list[tuple[list[int], Tensor]] = []
        start = 0
        while start < len(waiting):
            positions = waiting[start : start + max(1, _BATCH_WORDS // len(documents[waiting[start]]))]
            self._batches.append((positions, padded([documents[i] for i in positions]).to(self.device)))
            start += len(positions)

    def relevance(self, method: Literal["lrp", "saliency"], targets: Tensor) -> Relevance:
        columns, filters, weighted = [], [], []
        for positions, ids in self._batches:
            scores = document_scores(self.network, ids, method, targets[positions])
            columns.append(scores.embedding_scores.sum(1))
            filters.append(scores.filter_scores)
            weighted.append(_mean(scores.embedded * scores.embedding_scores.sum(2, keepdim=True), ids))
        return Relevance(self._joined(columns), self._joined(filters), self._joined(weighted))

    @torch.no_grad()
    def mean_vectors(self) -> Tensor:
        return self._joined([_mean(self.network.embedding(ids), ids) for _, ids in self._batches])

    @torch.no_grad()
    def features(self, kept_columns: Tensor | None = None) -> Tensor:
        """The filters' responses, with each document's other embedding columns set to zero."""
        parts = []
        with full_precision(self.device):
            for positions, ids in self._batches:
                embedded = self.network.embedding(ids)
                if kept_columns is not None:
                    embedded *= kept_columns[positions, None].to(self.device)
                parts.append(self.network.features(embedded, ids != PADDING))
        return self._joined(parts)

    @torch.no_grad()
    def predict(self, features: Tensor) -> Tensor:
        return self.network.output(features.to(self.device)).argmax(1).cpu()

    def _joined(self, parts: list[Tensor]) -> Tensor:
        return torch.cat(parts).detach().cpu()[self._restore]


def ngram_relevance(model: nn.Module, ids: Tensor, targets: Sequence[int]) -> dict[tuple[int, int], float]:
    """Each filter's LRP relevance goes to the span of words that won its max pooling.

    With two targets it is the first one's relevance less the second one's.
    """
    assert isinstance(model, TextCNN)
    first, *other = (document_scores(model, ids[None], "lrp", target) for target in targets)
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


def _mean(vectors: Tensor, ids: Tensor) -> Tensor:
    present = (ids != PADDING).unsqueeze(2)
    return (vectors * present).sum(1) / present.sum(1)
