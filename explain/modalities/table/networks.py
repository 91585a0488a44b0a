"""The network that can be trained on rows."""

from torch import nn


class MLP(nn.Sequential):
    def __init__(self, columns: int, classes: int, hidden: int = 64) -> None:
        super().__init__()
        self.first = nn.Linear(columns, hidden)
        self.relu1 = nn.ReLU()
        self.second = nn.Linear(hidden, hidden)
        self.relu2 = nn.ReLU()
        self.dropout = nn.Dropout(0.25)
        self.output = nn.Linear(hidden, classes)
