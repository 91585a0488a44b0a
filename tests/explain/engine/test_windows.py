"""The windowed evaluation against the plain one: the model itself for occlusion, and whole tensors for CD."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

import explain
from explain.engine import batches, scorers
from explain.engine.blends import Blends
from explain.engine.decomposition import Decomposition
from explain.engine.sparse import patch_convolution, windows
from explain.engine.trace.prediction import Prediction, evaluating
from explain.engine.units import Groups
from tests.explain.engine.nets import Net, digit_cnn, random_cnn
from tests.explain.engine.test_cd_text import conv1d_style, conv2d_style, text_cnn

pytestmark = pytest.mark.filterwarnings("ignore:Using padding='same'")
VARIANTS = ("paper", "s7", "reference")


def families(count, seed):
    """Single units, an empty group, and groups with children that add one unit or two."""
    rng = np.random.default_rng(seed)
    members, parents = [[unit] for unit in rng.permutation(count)[:8]] + [[]], [-1] * 9
    for _ in range(3):
        first = rng.integers(count - 3)
        others = rng.permutation(np.setdiff1d(range(count), range(first, first + 4)))
        parents += [-1, *[len(members)] * 3]
        members += [range(first, first + 3), [first + 3], others[:1], others[1:3]]
    return Groups.of(members, parents)


def compare(monkeypatch, model, x, unit, seed, alone=False):
    with evaluating(model) as device:
        prediction = Prediction(model, x, device, unit)
        groups, classes = (
            Groups.singles(prediction.units.count) if alone else families(prediction.units.count, seed),
            [0, 1, 2],
        )
        monkeypatch.setattr(windows, "SMALL", np.inf)
        expected = [Decomposition(prediction, variant)(groups, classes) for variant in VARIANTS]
        expected += [
            scorers.direct_perturbation(Blends(prediction, 0.3), keep)(groups, classes) for keep in (False, True)
        ]
        monkeypatch.setattr(windows, "SMALL", 0)
        monkeypatch.setattr(scorers, "direct_perturbation", None)
        found = [Decomposition(prediction, variant)(groups, classes) for variant in VARIANTS]
        found += [scorers.perturbation(prediction, 0.3, keep)(groups, classes) for keep in (False, True)]
    assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(60))
def test_windows_are_exact_on_random_architectures(monkeypatch, seed):
    model, x = random_cnn(seed)
    monkeypatch.setattr(patch_convolution, "_MOVE", [0, 24][seed % 2])  # so that both forms of convolution run
    if seed % 3 == 0:
        monkeypatch.setattr(batches, "CPU_BUDGET", 40_000)  # so that batches are split on the way
    compare(monkeypatch, model, x, 1 + seed % 4, seed)


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("forward", [conv1d_style, conv2d_style])
def test_windows_are_exact_on_text_cnns(monkeypatch, forward, alone):
    model = text_cnn(forward)
    compare(monkeypatch, model, torch.randint(10, (70,)), 1, 0, alone)


@pytest.mark.parametrize("method", ["cd", "occlusion"])
@pytest.mark.parametrize("forward", [conv1d_style, conv2d_style])
def test_a_long_document_costs_a_few_positions_a_word(monkeypatch, forward, method):
    model, sizes, dense = text_cnn(forward), [], windows.Patch.dense
    monkeypatch.setattr(windows.Patch, "dense", lambda patch, root: sizes.append(patch.shape) or dense(patch, root))
    assert explain.attribute(model, torch.randint(10, (2000,)), method).scores.shape == (1, 2000)
    assert sizes == []


def test_float32_candidates_on_a_blank_background_match_float64(monkeypatch):
    monkeypatch.setattr(windows, "SMALL", 0)
    model, x = digit_cnn(), torch.zeros(1, 28, 28)
    x[:, 6:22, 10:18] = torch.rand(16, 8)
    result = explain.attribute(model, x, "acd", targets=[1], unit=2)
    groups = [group for level in result.levels for group in level]
    expected = explain.group_scores(model.double(), x, [group.mask for group in groups], unit=2)[:, 1]
    assert_allclose([group.score for group in groups], expected, atol=1e-5)


BRANCHING = {
    "if": lambda x: x * 2 if x[0, 0, 0, 0] != 0 else -x,
    "mask": lambda x: x * (x.sum(3, keepdim=True) > 0),
    "argmax": lambda x: x + x.gather(3, x.flip(2).max(3, keepdim=True).indices),
    "batch mean": lambda x: x - x.mean(),
}


@pytest.mark.parametrize("kind", BRANCHING)
def test_occlusion_is_right_for_models_that_decide_by_their_data_or_mix_a_batch(kind):
    torch.manual_seed(0)
    model, x = Net(lambda net, x: net.head(BRANCHING[kind](x).flatten(1)), head=nn.Linear(16, 2)), torch.randn(1, 4, 4)
    occluded = [x * ~mask for mask in torch.eye(16, dtype=torch.bool).view(16, 4, 4)]
    expected = [(model(x[None]) - model(image[None]))[0, 0].item() for image in occluded]
    assert_allclose(explain.attribute(model, x, "occlusion", targets=[0]).scores.ravel(), expected, atol=1e-5)
