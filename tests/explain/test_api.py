"""What every method promises, whatever the model."""

import copy
import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

import explain
from explain.engine.batches import in_batches
from explain.methods import NAMES
from tests.explain.engine.nets import batch_norm, digit_cnn
from tests.explain.engine.test_cd_text import conv1d_style, text_cnn

every_method = pytest.mark.parametrize("method", NAMES)


@every_method
def test_the_model_and_the_input_are_left_as_they_were(method):
    model, x = digit_cnn().insert(1, batch_norm(4)).insert(0, nn.ReLU(inplace=True)).train(), torch.randn(1, 28, 28)
    model[1].eval()
    before, original = copy.deepcopy(model), x.clone()
    explain.attribute(model, x, method, unit=7)

    assert [layer.training for layer in model.modules()] == [layer.training for layer in before.modules()]
    for now, then in zip(model.state_dict().values(), before.state_dict().values(), strict=True):
        assert torch.equal(now, then)
        assert now.stride() == then.stride()
    assert all(parameter.grad is None and parameter.requires_grad for parameter in model.parameters())
    assert torch.equal(x, original)


@pytest.mark.parametrize("method", ["acd", "cd", "ig", "occlusion", "agglomerative_occlusion"])
def test_a_single_word_gets_the_whole_effect(method):
    model = text_cnn(lambda net, ids: net.head(net.embed(ids).sum(1).repeat(1, 2)[:, :10]))
    result = explain.attribute(model, torch.tensor([4]), method, targets=[1])
    bias = 0 if method in ("acd", "cd") else model.head.bias[1].item()
    assert_allclose(result.scores, [[result.logits[1] - bias]])


@every_method
@pytest.mark.parametrize("value", [0.0, 1.0])
def test_a_constant_image_has_finite_scores_and_a_blank_one_no_effect(method, value):
    result = explain.attribute(digit_cnn(), torch.full((1, 28, 28), value), method, unit=5)
    assert result.scores.shape == (1, 6, 6)
    assert np.isfinite(result.scores).all()
    if not value and method not in ("saliency", "smoothgrad", "gradcam", "random", "build_up"):
        assert_allclose(result.scores, 0, atol=1e-6)


@every_method
def test_nan_weights_are_named(method):
    model = digit_cnn()
    model[3].weight.data[0, 0, 0, 0] = torch.nan
    with pytest.raises(explain.ExplainError, match="Check its weights"):
        explain.attribute(model, torch.randn(1, 28, 28), method)


@pytest.mark.parametrize(
    ("x", "method", "options", "message"),
    [
        (torch.zeros(0, dtype=torch.long), "cd", {}, "The input is empty"),
        (torch.zeros(1, 1, 28, 28), "cd", {}, "with no batch axis"),
        (torch.zeros(3, 28, 28), "cd", {}, r"fails on an input of shape \(3, 28, 28\)"),
        (torch.full((1, 28, 28), torch.nan), "ig", {}, "input has NaN"),
        (torch.zeros(1, 28, 28), "shep", {}, "Unknown method 'shep'. Choose from: acd"),
        (torch.zeros(1, 28, 28), "cd", {"targets": [10]}, "from 0 to 9"),
        (torch.zeros(1, 28, 28), "cd", {"steps": 5}, "cd has no option 'steps'"),
        (
            torch.zeros(1, 28, 28),
            "ig",
            {"steps": 0},
            "cannot take 0 for steps: it should be greater than or equal to 1",
        ),
        (torch.zeros(1, 28, 28), "cd", {"unit": 0}, "cannot take 0 for unit"),
        (torch.zeros(1, 28, 28), "ig", {"steps": True}, "it should be a number"),
        (torch.zeros(1, 28, 28), "ig", {"reference": "blur"}, "a number or an array"),
    ],
)
def test_a_mistake_is_named(x, method, options, message):
    with pytest.raises(explain.ExplainError, match=message):
        explain.attribute(digit_cnn(), x, method, **options)


def test_a_hierarchy_of_a_photographs_every_pixel_is_refused_with_a_block_size():
    model = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
    with pytest.raises(explain.ExplainError, match=r"at most 16,384 pixels or blocks.*such as 14"):
        explain.attribute(model, torch.randn(3, 224, 224), "acd")


def test_a_method_that_scores_only_units_gives_a_group_their_sum():
    model, ids = text_cnn(conv1d_style), torch.tensor([4, 9, 2, 7])
    words = explain.attribute(model, ids, "ig", targets=[0, 1, 2]).scores
    assert_allclose(explain.group_scores(model, ids, [[0, 1, 1, 0]], "ig"), [words[:, 1:3].sum(1)])


def test_a_batch_that_runs_out_of_memory_is_halved():
    done = []

    def run(start, stop):
        if stop - start > 3:
            raise torch.OutOfMemoryError
        done.extend(range(start, stop))

    in_batches(np.ones(20), 16, run)
    assert done == list(range(20))


def test_options_are_checked_without_torch():
    code = "import sys, explain.methods as m; m.configured('ig', {'steps': 5}); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
