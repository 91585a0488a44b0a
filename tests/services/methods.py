"""Explanation methods that let a test decide when, and how, a job ends."""

import os
import time
from pathlib import Path

PATIENCE_SECONDS = 120


def gated(model, x, target, gate, copy=0):
    """Leaves its process id in the folder `gate`, and waits for a file there called open."""
    (Path(gate) / f"{os.getpid()}.pid").touch()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (Path(gate) / "open").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    return x


def asserting(model, x, target, gate, copy=0):
    """In the first process that runs it, the GPU seems to hit a device-side assert, which lasts as a real one does."""
    import torch

    def fail():
        raise torch.AcceleratorError("CUDA error: device-side assert triggered")

    (Path(gate) / f"{os.getpid()}.pid").touch()
    if len(list(Path(gate).glob("*.pid"))) == 1:
        torch.cuda.is_initialized, torch.cuda.synchronize = lambda: True, fail
        fail()
    return x
