"""The networks that can be trained on texts, and their batches.

Batches are padded on the right with id 0. Only a batch that holds padding takes the masking steps, so the forward
pass that an explanation records is as plain as it can be.
"""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from explain.modalities.base import Batches
from explain.modalities.text.preparing import PADDING, UNKNOWN, Vocabulary

MOST_BATCH_WORDS = 16_384
MOST_COUNTS = 4_000_000
WORD_DROPOUT = 0.15


def batches_of(vocabulary: Vocabulary, texts: Sequence[str]) -> Batches:
    documents = [torch.from_numpy(vocabulary(text).x) for text in texts]
    lengths = torch.tensor([len(document) for document in documents])

    def batches(size: int) -> Iterator[tuple[Tensor, Tensor]]:
        # Similar lengths go together to save padding; the jitter changes the batches from one epoch to the next.
        groups = (lengths * (1 + torch.rand(len(lengths)) / 2)).argsort().split(size)
        for group in torch.randperm(len(groups)).tolist():
            for positions in groups[group].split(max(1, MOST_BATCH_WORDS // int(lengths[groups[group]].max()))):
                ids = padded([documents[i] for i in positions.tolist()])
                # Hiding words curbs overfitting and teaches the model what an unknown word is worth.
                yield ids.masked_fill((torch.rand(ids.shape) < WORD_DROPOUT) & (ids != PADDING), UNKNOWN), positions

    return batches


def padded(documents: Sequence[Tensor]) -> Tensor:
    """One batch. Its width is one of few, as the CPU's convolution library keeps memory for each shape that it sees."""
    ids = nn.utils.rnn.pad_sequence(list(documents), batch_first=True, padding_value=PADDING)
    width = math.ceil(1.2 ** math.ceil(math.log(ids.shape[1], 1.2) + 1e-9))
    return nn.functional.pad(ids, (0, width - ids.shape[1]), value=PADDING)


def _embedding(words: int, width: int) -> nn.Embedding:
    # Small vectors let a word that is seen a few times outgrow its random start.
    embedding = nn.Embedding(words, width, padding_idx=PADDING)
    with torch.no_grad():
        embedding.weight.mul_(0.05)
    return embedding


class SentenceLSTM(nn.Module):
    def __init__(self, words: int, classes: int, width: int = 64, hidden: int = 64) -> None:
        super().__init__()
        self.embedding = _embedding(words, width)
        self.lstm = nn.LSTM(width, hidden, batch_first=True)
        self.dropout = nn.Dropout(0.5)
        self.output = nn.Linear(hidden, classes)

    def forward(self, ids: Tensor) -> Tensor:
        states, (hidden, _) = self.lstm(self.dropout(self.embedding(ids)))
        present = ids != PADDING
        last = hidden[-1] if present.all() else states[torch.arange(len(ids)), present.sum(1) - 1]
        return self.output(self.dropout(last))

    @torch.no_grad()
    def start_from(self, batches: Batches, labels: Tensor, classes: int) -> None:
        """Start each word's vector at a random projection of its log odds for each class.

        An LSTM that has to discover these from a few thousand sentences overfits before it has.
        """
        embedding = self.embedding.weight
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


class TextCNN(nn.Module):
    """Kim's sentence classifier. Windows may hang over both ends, so a single word is a valid document."""

    NGRAMS = (3, 4, 5)

    def __init__(self, words: int, classes: int, width: int = 300, filters: int = 64) -> None:
        super().__init__()
        self.embedding = _embedding(words, width)
        self.convolutions = nn.ModuleList(nn.Conv1d(width, filters, n, padding=n - 1) for n in self.NGRAMS)
        self.dropout = nn.Dropout(0.5)
        self.output = nn.Linear(filters * len(self.NGRAMS), classes)

    def forward(self, ids: Tensor) -> Tensor:
        return self.output(self.dropout(self.features(self.embedding(ids), ids != PADDING)))

    def features(self, embedded: Tensor, present: Tensor) -> Tensor:
        """Each filter's strongest response, (batch, filters), to (batch, words, width) vectors."""
        has_padding = not present.all()
        if has_padding:
            embedded = embedded * present.unsqueeze(2)
        columns = embedded.transpose(1, 2)
        strongest = []
        for n, convolution in zip(self.NGRAMS, self.convolutions, strict=True):
            responses = torch.relu(convolution(columns))
            if has_padding:
                touches_a_word = nn.functional.pad(present, (n - 1, 0), value=True)
                responses = responses * touches_a_word.unsqueeze(1)
            strongest.append(responses.max(dim=2).values)
        return torch.cat(strongest, dim=1)
