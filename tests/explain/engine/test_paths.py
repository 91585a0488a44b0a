"""Integrated gradients through the compiled program, against autograd through the model itself."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

import explain
from explain.engine import batches, forward, paths
from explain.engine.compile import winograd
from explain.engine.compile.geometry import Geometry
from explain.engine.compile.steps import Convolution
from tests.explain.engine.nets import Net, Residual, batch_norm, random_cnn

pytestmark = pytest.mark.filterwarnings("ignore:Using padding='same'")


def compare(monkeypatch, model, x, tolerance, compiled=True):
    options = {"targets": [0, 2], "steps": 7, "reference": 0.2, "unit": 2}
    expected = explain.attribute(model, x, "ig", **options)
    monkeypatch.setattr(paths, "LARGE_IMAGE", 0)
    monkeypatch.setattr(paths, "_through_model" if compiled else "_through_program", None)
    found = explain.attribute(model, x, "ig", **options)
    assert_allclose(found.scores, expected.scores, atol=tolerance * np.abs(expected.scores).max())
    assert all(parameter.grad is None for parameter in model.parameters())


@pytest.mark.parametrize("seed", range(16))
def test_the_program_has_the_models_gradients_on_random_architectures(monkeypatch, seed):
    model, x = random_cnn(seed)
    model.insert(0, nn.Conv2d(len(x), len(x), 3, padding=1).double())
    monkeypatch.setattr(batches, "CPU_BUDGET", [60_000, 1 << 24][seed % 2])
    compare(monkeypatch, model.float() if seed % 4 else model, x, 1e-4 if seed % 4 else 1e-10)


def test_wide_layers_and_other_activations_have_the_models_gradients(monkeypatch):
    torch.manual_seed(0)
    wide = [nn.Conv2d(64, 64, 3, padding=1), batch_norm(64), nn.GELU(), nn.GroupNorm(2, 64), nn.SiLU(inplace=True)]
    head = [nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(256, 3)]
    model = nn.Sequential(nn.Conv2d(1, 64, 3), nn.Sigmoid(), Residual(nn.Sequential(*wide), nn.Identity()), *head)
    compare(monkeypatch, model, torch.randn(1, 15, 20), 1e-4)


class _Doubled(torch.autograd.Function):
    forward = staticmethod(lambda context, x: x + 0)
    backward = staticmethod(lambda context, gradient: 2 * gradient)


@pytest.mark.parametrize("middle", [_Doubled.apply, lambda x: x * x.detach(), lambda x: x * (x > 0)])
def test_a_model_with_gradients_or_decisions_of_its_own_is_called_itself(monkeypatch, middle):
    layers = {"conv": nn.Conv2d(1, 2, 3), "head": nn.Linear(32, 3)}
    model = Net(lambda net, x: net.head(middle(net.conv(x)).flatten(1)), **layers)
    compare(monkeypatch, model, torch.randn(1, 6, 6), 1e-6, compiled=False)


@pytest.mark.parametrize("shape", [(1, 4, 4), (3, 13, 18), (2, 70, 61)])
@torch.no_grad()
def test_winograds_convolution_equals_torchs(shape):
    torch.manual_seed(0)
    layer, batch = nn.Conv2d(64, 70, 3, padding=1), torch.randn(shape[0], 64, *shape[1:])
    fast = winograd.Winograd(Convolution(layer.weight, layer.bias, Geometry.of(2, 3, 1, 1, 1), 1), rectify=True)
    for some in (batch, batch[:1], torch.cat([batch, batch])):
        assert_allclose(fast(some), layer(some).relu(), atol=2e-5)


@pytest.mark.parametrize("seed", range(12))
@torch.no_grad()
def test_the_compiled_forward_pass_has_the_models_logits(monkeypatch, seed):
    monkeypatch.setattr(forward, "LARGE_IMAGE", 0)
    model, x = random_cnn(seed)
    batch = torch.randn(3, *x.shape)
    compiled, expected = forward.compiled_forward(model.float(), x.float()), model(batch.clone())
    for size in (3, 1):
        assert_allclose(compiled(batch[:size]), expected[:size], atol=1e-5)


def test_a_model_that_decides_by_its_data_has_no_compiled_forward_pass(monkeypatch):
    monkeypatch.setattr(forward, "LARGE_IMAGE", 0)
    model = Net(lambda net, x: net.head((x * (x > 0)).flatten(1)), head=nn.Linear(4, 2))
    assert forward.compiled_forward(model, torch.randn(1, 2, 2)) is None
