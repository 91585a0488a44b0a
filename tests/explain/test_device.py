"""Choosing among cards that exist only as torch reports them, and the switches that need no card to be read."""

import pytest
import torch

from explain.engine.device import choose_device, full_precision, usable_gpus
from explain.errors import ExplainError

CUDNN, MATMUL = torch.backends.cudnn, torch.backends.cuda.matmul


@pytest.fixture
def current(monkeypatch):
    """The cards that were made current, on a machine with three of which the first is too old for this torch."""
    made_current, ones = [], torch.ones

    def ones_on(size, device):
        if device == "cuda:0":
            raise torch.AcceleratorError("CUDA error: no kernel image is available for execution on the device\nMore")
        return ones(size)

    monkeypatch.setattr(torch, "ones", ones_on)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "set_device", made_current.append)
    return made_current


def test_a_card_on_which_no_kernel_runs_is_named_and_passed_over(current, caplog):
    assert list(usable_gpus()) == ["cuda:1", "cuda:2"]
    assert "cuda:0 cannot be used: CUDA error: no kernel image" in caplog.text
    for name in ("cuda:0", "cuda:3"):
        with pytest.raises(ExplainError, match=f"{name}' is not available"):
            choose_device(name)


@pytest.mark.parametrize(("name", "card"), [("auto", "cuda:1"), ("cuda", "cuda:1"), ("CUDA:2", "cuda:2")])
def test_the_chosen_card_becomes_the_current_one(current, name, card):
    assert (choose_device(name), current) == (torch.device(card), [card])


def test_auto_takes_the_cpu_when_no_card_works(current, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert (choose_device("auto"), current) == (torch.device("cpu"), [])


def precisions():
    return [switch.fp32_precision for switch in (CUDNN.conv, CUDNN.rnn, MATMUL)]


def test_a_method_may_use_cudnn_flags_inside_full_precision_and_tf32_stays_off():
    before = precisions()
    with full_precision(torch.device("cuda")):
        with CUDNN.flags(enabled=False):
            assert not CUDNN.enabled
        assert precisions() == ["ieee"] * 3
    assert (precisions(), CUDNN.allow_tf32) == (before, True)
