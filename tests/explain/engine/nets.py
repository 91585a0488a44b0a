"""Small networks for tests, seeded."""

import random

import numpy as np
import torch
from torch import nn


class Residual(nn.Module):
    def __init__(self, main, skip):
        super().__init__()
        self.main, self.skip = main, skip

    def forward(self, x):
        out = self.main(x)
        out += self.skip(x)
        return out


class Branches(nn.Module):
    def __init__(self, *branches):
        super().__init__()
        self.branches = nn.ModuleList(branches)

    def forward(self, x):
        return torch.cat([branch(x) for branch in self.branches], dim=1)


class Joined(nn.Module):
    """One operation on the results of several paths."""

    def __init__(self, join, *paths):
        super().__init__()
        self.join, self.paths = join, nn.ModuleList(paths)

    def forward(self, x):
        return self.join(*(path(x) for path in self.paths))


class Net(nn.Module):
    """A model from a forward function `f(self, x)` and its layers."""

    def __init__(self, forward, **layers):
        super().__init__()
        self.function = forward
        for name, layer in layers.items():
            setattr(self, name, layer)

    def forward(self, x):
        return self.function(self, x)


def digit_cnn(seed=0, bias=True):
    torch.manual_seed(seed)
    return nn.Sequential(
        *(nn.Conv2d(1, 4, 5, bias=bias), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(4, 8, 5, bias=bias), nn.MaxPool2d(2), nn.ReLU(), nn.Flatten()),
        *(nn.Linear(128, 20, bias=bias), nn.ReLU(), nn.Dropout(), nn.Linear(20, 10, bias=bias)),
    ).eval()


def batch_norm(channels):
    layer = nn.BatchNorm2d(channels)
    for tensor in (layer.weight, layer.bias, layer.running_mean):
        nn.init.normal_(tensor, std=0.7)
    layer.running_var.uniform_(0.5, 2)
    return layer


def random_cnn(seed):
    """A float64 network of every kind of layer that has a rule, and an image for it."""
    pick = random.Random(seed)
    torch.manual_seed(seed)
    x = torch.randn(pick.choice([1, 3]), pick.randint(14, 27), pick.randint(14, 27), dtype=torch.float64)

    def same(before, after, stride=1):
        kernel, dilation = pick.choice([1, 3, 3]), pick.choice([1, 1, 2])
        return nn.Conv2d(before, after, kernel, stride, dilation * (kernel // 2), dilation, bias=pick.random() < 0.7)

    def block(c):
        width, stride, ceil = pick.choice([4, 6, 8]), pick.choice([1, 2]), pick.random() < 0.5
        kernel, groups = (pick.randint(1, 4), pick.randint(1, 4)), pick.choice([g for g in (1, 2, c) if c % g == 0])
        return pick.choice(
            [
                [nn.Conv2d(c, width, kernel, (stride, pick.choice([1, 2])), pick.randint(0, 2)), nn.ReLU(inplace=True)],
                [nn.Conv2d(c, groups * 2, 3, stride, 1, groups=groups), batch_norm(groups * 2), nn.ReLU6()],
                [nn.Conv2d(c, width, kernel, padding="same"), nn.LeakyReLU(0.1, inplace=True), nn.Dropout2d()],
                [nn.Conv2d(c, width, 3, padding=1, padding_mode="reflect"), nn.PReLU(width)],
                [same(c, width), nn.MaxPool2d(pick.randint(2, 3), stride, 1, ceil_mode=ceil), nn.ReLU()],
                [same(c, width), nn.MaxPool2d(2, 1, dilation=2)],
                [nn.AvgPool2d(3, stride, 1, ceil_mode=ceil, count_include_pad=pick.random() < 0.5)],
                [Residual(nn.Sequential(same(c, 5), batch_norm(5), nn.ReLU(), same(5, c)), nn.Identity()), nn.ReLU()],
                [Residual(same(c, width, stride), nn.Conv2d(c, width, 1, stride)), nn.ReLU(inplace=True)],
                [Branches(same(c, 3), nn.Sequential(same(c, 2), nn.ReLU()), nn.Identity()), batch_norm(5 + c)],
            ]
        )

    model = nn.Sequential()
    for _ in range(pick.randint(2, 5)):
        shape = model.double().eval()(x[None]).shape
        if min(shape[2:]) >= 5:
            model.extend(block(shape[1]))
    model.append(pick.choice([nn.Identity(), nn.AdaptiveAvgPool2d((2, 3)), nn.AdaptiveMaxPool2d(pick.choice([1, 2]))]))
    features = model.double().eval()(x[None]).numel()
    model.extend([nn.Flatten(), nn.Linear(features, 7), nn.ReLU(), nn.Linear(7, 3)])
    return model.double().eval(), x


def random_masks(shape, seed=0):
    """Nothing, everything, one unit, and sparse and dense random groups."""
    draws = np.random.default_rng(seed).random((6, *shape))
    masks = draws < np.array([0, 1, 0, 0.05, 0.3, 0.7]).reshape(-1, *[1] * len(shape))
    masks[2] = draws[2] == draws[2].max()
    return masks
