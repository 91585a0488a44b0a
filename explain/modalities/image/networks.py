"""The networks for pictures. VGG-16 and the ResNets are plain modules with torchvision's names for their weights."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor, nn

from explain.modalities.base import Batches
from explain.modalities.image.preparing import Crop


def batches_of(crop: Crop, images: Sequence[Image]) -> Batches:
    """The pictures wait as bytes, which take a quarter of the memory."""
    pixels = np.stack([np.atleast_3d(crop.cut(image)) for image in images])

    def batches(size: int) -> Iterator[tuple[Tensor, Tensor]]:
        for positions in torch.randperm(len(pixels)).split(size):
            yield torch.from_numpy(crop.standardise(pixels[positions.numpy()])), positions

    return batches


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


class VGG16(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.features = nn.Sequential()
        channels = 3
        for width, depth in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
            for _ in range(depth):
                self.features.extend([nn.Conv2d(channels, width, 3, padding=1), nn.ReLU()])
                channels = width
            self.features.append(nn.MaxPool2d(2))
        self.classifier = nn.Sequential(
            nn.Linear(512 * 7 * 7, 4096),
            nn.ReLU(),
            nn.Dropout(),
            nn.Linear(4096, 4096),
            nn.ReLU(),
            nn.Dropout(),
            nn.Linear(4096, classes),
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.features(x)
        if x.shape[2:] != (7, 7):
            x = nn.functional.adaptive_avg_pool2d(x, 7)
        return self.classifier(x.flatten(1))


class Residual(nn.Module):
    """Two 3 x 3 convolutions, or a bottleneck of three that widens fourfold, added to the input."""

    def __init__(self, channels: int, width: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        self.out_channels = 4 * width if bottleneck else width
        if bottleneck:
            shapes = [(channels, width, 1, 1), (width, width, 3, stride), (width, self.out_channels, 1, 1)]
        else:
            shapes = [(channels, width, 3, stride), (width, width, 3, 1)]
        self.depth = len(shapes)
        for number, (before, after, kernel, step) in enumerate(shapes, 1):
            self.add_module(f"conv{number}", nn.Conv2d(before, after, kernel, step, kernel // 2, bias=False))
            self.add_module(f"bn{number}", nn.BatchNorm2d(after))
        self.downsample = nn.Sequential()
        if stride > 1 or channels != self.out_channels:
            self.downsample.append(nn.Conv2d(channels, self.out_channels, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(self.out_channels))

    def forward(self, x: Tensor) -> Tensor:
        branch = x
        for number in range(1, self.depth + 1):
            branch = getattr(self, f"bn{number}")(getattr(self, f"conv{number}")(branch))
            if number < self.depth:
                branch = torch.relu(branch)
        return torch.relu(branch + self.downsample(x))


class ResNet(nn.Sequential):
    def __init__(self, depths: tuple[int, ...], bottleneck: bool, classes: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.relu = nn.ReLU()
        self.maxpool = nn.MaxPool2d(3, 2, 1)
        channels = 64
        for stage, depth in enumerate(depths):
            layer = nn.Sequential()
            for position in range(depth):
                block = Residual(channels, 64 * 2**stage, 2 if stage and not position else 1, bottleneck)
                layer.append(block)
                channels = block.out_channels
            self.add_module(f"layer{stage + 1}", layer)
        self.avgpool = nn.AdaptiveAvgPool2d(1)
        self.flatten = nn.Flatten()
        self.fc = nn.Linear(channels, classes)


resnet18 = partial(ResNet, (2, 2, 2, 2), False)
resnet50 = partial(ResNet, (3, 4, 6, 3), True)
