"""Stored explanations are keyed by their method's version, so a method's numbers may change only with its version.

After raising a version, record the new numbers with: python -m tests.explain.test_golden_scores METHOD VERSION
"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

import explain
import explain.methods
from tests.explain.engine.nets import Net, digit_cnn
from tests.explain.engine.test_cd_text import IDS, STYLES, conv1d_style, text_cnn, text_net

FILE = Path(__file__).with_name("golden_scores.json")
GOLDEN = json.loads(FILE.read_text())


def _normalised(net, x):
    return net.head(net.norm(net.conv(x)).relu().mean((2, 3)))


def networks():
    """Weights and inputs come from numpy, whose seeded numbers are the same on every machine."""
    rng = np.random.default_rng(0)
    image = torch.from_numpy(rng.normal(size=(1, 28, 28)))
    normalised = Net(_normalised, conv=nn.Conv2d(1, 4, 3), norm=nn.BatchNorm2d(4), head=nn.Linear(4, 3))
    lstm = text_net(STYLES["h[-1]"][1], 4, lstm=nn.LSTM(6, 4, batch_first=True))
    cases = {"cnn": (digit_cnn(), image, 7), "batch norm": (normalised, image, 7)}
    cases |= {"text cnn": (text_cnn(conv1d_style), IDS, 1), "lstm": (lstm, IDS, 1)}
    for model, _, _ in cases.values():
        for parameter in model.double().parameters():
            parameter.data = torch.from_numpy(rng.normal(0, 0.4, parameter.shape))
    return cases


def numbers(method):
    """For each network, the units' scores and then those of the hierarchy's groups."""
    found = {}
    for name, (model, x, unit) in networks().items():
        if (method, name) != ("lrp", "lstm") and (
            x.is_floating_point() or explain.methods.METHODS[method].suits("text")
        ):
            result = explain.attribute(model, x, method, targets=[1], unit=unit)
            scores = [*result.scores.ravel(), *(group.score for level in result.levels for group in level)]
            found[name] = [float(f"{score:.9g}") for score in scores]
    return found


@pytest.mark.parametrize("method", explain.methods.NAMES)
def test_a_method_keeps_its_numbers_until_its_version_is_raised(method):
    assert GOLDEN[method]["version"] == explain.methods.METHODS[method].version
    for name, scores in numbers(method).items():
        assert_allclose(scores, GOLDEN[method][name], rtol=1e-7, atol=1e-10, err_msg=name)


if __name__ == "__main__":
    GOLDEN[sys.argv[1]] = {"version": int(sys.argv[2]), **numbers(sys.argv[1])}
    lines = (f"{json.dumps(method)}: {json.dumps(GOLDEN[method])}" for method in sorted(GOLDEN))
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
