"""The same results on a second device as on the CPU. `test_second_device` runs these, with TEST_DEVICE naming it."""

import copy
import os
import re
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn
from transformers import BertConfig, BertForSequenceClassification

import explain
from benchmarks.explain_peers import AuthorsLSTM
from explain.errors import ExplainError
from explain.evaluation import run
from explain.examples import explain_example
from explain.methods import NAMES
from explain.models import Classifier, train, weaken
from tests.explain.engine.nets import digit_cnn, random_cnn
from tests.explain.models.samples import data_for, saved

DEVICE, BANNED_BACKWARD_PASSES = os.environ["TEST_DEVICE"], []
if DEVICE == "pretend":
    from tests.explain.pretend_device import BANNED_BACKWARD_PASSES, DEVICE

TOLERANCE = 1e-3
"""As a share of the largest score."""
only_pretend = pytest.mark.skipif(DEVICE == "cuda", reason="it tests the stand-in for a GPU")


def image_case():
    return digit_cnn(), torch.randn(1, 28, 28), {"unit": 4}


def text_case():
    return AuthorsLSTM(50, 12, 8), torch.randint(1, 50, (9,)), {}


def table_case():
    return nn.Sequential(nn.Linear(5, 8), nn.ReLU(), nn.Linear(8, 2)), torch.randn(5), {}


CASES = {"image": image_case, "text": text_case, "table": table_case}


@pytest.fixture(autouse=True)
def _no_banned_backward_pass():
    torch.manual_seed(0)
    BANNED_BACKWARD_PASSES.clear()
    yield
    assert not BANNED_BACKWARD_PASSES


def compare(method, model, x, options):
    """A method that does not take such a model must refuse it on both devices."""
    moved = copy.deepcopy(model).to(DEVICE)
    try:
        expected = explain.attribute(model, x, method, targets=[0, 1], **options).scores
    except ExplainError as refusal:
        with pytest.raises(ExplainError, match=re.escape(str(refusal))):
            explain.attribute(moved, x, method, targets=[0, 1], **options)
        return False
    found = explain.attribute(moved, x, method, targets=[0, 1], **options).scores
    assert_allclose(found, expected, atol=TOLERANCE * np.abs(expected).max())
    return True


@pytest.mark.parametrize("method", NAMES)
def test_every_method(method):
    assert sum(compare(method, *case()) for case in CASES.values()) >= 1


@pytest.mark.parametrize("seed", range(4))
def test_cd_through_other_layers(seed):
    model, x = random_cnn(seed)
    assert compare("cd", model, x, {})


@pytest.mark.parametrize("method", ["acd", "ig"])
def test_a_transformer(method):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = BertForSequenceClassification(BertConfig(vocab_size=50, initializer_range=0.5, **sizes))
    assert compare(method, model, torch.randint(1, 50, (6,)), {})


def own_methods():
    page = (Path(__file__).parents[2] / "docs" / "own-method.md").read_text("utf-8")
    exec("".join(re.findall(r"```python\n(from captum.*?)```", page, re.S)), names := {})
    return names


@pytest.mark.parametrize("remedy", [nullcontext, torch.backends.cudnn.flags], ids=["as documented", "cudnn.flags"])
def test_an_own_method_takes_gradients_of_an_lstm(remedy):
    def method(*arguments):
        with remedy():
            return own_methods()["embedding_x_gradient"](*arguments)

    classifier = train("lstm", data_for("lstm"), seed=0, epochs=1)
    assert compare(method, classifier.module, classifier.prepare("a superb film").x, {})


@pytest.mark.parametrize("architecture", ["mnist_cnn", "lstm", "textcnn"])
def test_a_stored_model_predicts_is_weakened_and_is_evaluated(architecture, tmp_path):
    dataset = data_for(architecture)
    path, inputs = saved(train(architecture, dataset, seed=0, epochs=1), tmp_path), dataset.held_out.inputs[:4]

    def numbers(device):
        classifier = Classifier.load(path, device)
        assert classifier.device.type == torch.device(device).type
        assert run("deletion", classifier, dataset, examples=2, methods=["occlusion"]).tables
        scores = explain_example(classifier, inputs[0], "saliency").attribution.scores
        return np.append(weaken(classifier, 0.1, seed=0).probabilities(inputs), scores / np.abs(scores).max())

    assert_allclose(numbers(DEVICE), numbers("cpu"), atol=TOLERANCE)


@only_pretend
@pytest.mark.parametrize("factory", ["arange", "zeros", "tensor"])
def test_a_planted_mistake_is_caught(monkeypatch, factory):
    """The mistake is the usual one: making a tensor without saying on which device."""
    original = getattr(torch, factory)
    monkeypatch.setattr(torch, factory, lambda *args, device=None, **kwargs: original(*args, **kwargs))
    with pytest.raises((RuntimeError, ExplainError), match="same device"):
        [compare(method, *image_case()) for method in ("ig", "cd")]


@only_pretend
def test_a_backward_pass_through_cudnn_s_lstm_in_eval_mode_is_caught():
    lstm, x = nn.LSTM(3, 2).to(DEVICE).eval(), torch.ones(4, 1, 3).to(DEVICE).requires_grad_()
    lstm(x)[0].sum().backward()
    assert BANNED_BACKWARD_PASSES.pop()
