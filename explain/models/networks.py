"""The trainable networks.

Text batches are padded on the right with id 0. Only a batch that holds padding takes the masking steps, so the forward
pass that an explanation records is as plain as it can be.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from explain.modalities.text import PADDING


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


class SmallCNN(nn.Sequential):
    def __init__(self, channels: int, height: int, width: int, classes: int) -> None:
        rows, columns = (((side - 4) // 2 - 4) // 2 for side in (height, width))
        super().__init__()
        self.conv1 = nn.Conv2d(channels, 16, 5)
        self.pool1 = nn.MaxPool2d(2)
        self.relu1 = nn.ReLU()
        self.conv2 = nn.Conv2d(16, 32, 5)
        self.pool2 = nn.MaxPool2d(2)
        self.relu2 = nn.ReLU()
        self.flatten = nn.Flatten()
        self.hidden = nn.Linear(32 * rows * columns, 64)
        self.relu3 = nn.ReLU()
        self.dropout = nn.Dropout(0.25)
        self.output = nn.Linear(64, classes)


class MLP(nn.Sequential):
    def __init__(self, columns: int, classes: int, hidden: int = 64) -> None:
        super().__init__()
        self.first = nn.Linear(columns, hidden)
        self.relu1 = nn.ReLU()
        self.second = nn.Linear(hidden, hidden)
        self.relu2 = nn.ReLU()
        self.dropout = nn.Dropout(0.25)
        self.output = nn.Linear(hidden, classes)
