"""The peers, called as their documentation says: the ACD authors' package, and Captum. Tests use these too."""

import contextlib
import io
import warnings
from collections.abc import Callable, Iterator
from itertools import groupby
from types import SimpleNamespace
from typing import Any
from unittest import mock

import acd
import numpy as np
import torch
from acd.agglomeration import agg_1d, agg_2d
from acd.scores import score_funcs
from captum.attr import LRP, FeatureAblation, Occlusion
from captum.attr._utils.lrp_rules import EpsilonRule
from torch import Tensor, nn

from explain.results import Attribution

Levels = list[set[frozenset[int]]]


class AuthorsLSTM(nn.Module):
    """Has the attribute names that `acd` needs. Its output layer has no bias, because `acd` leaves that out."""

    def __init__(self, words: int, width: int, hidden: int) -> None:
        super().__init__()
        self.hidden_dim = hidden
        self.embed = nn.Embedding(words, width)
        self.lstm = nn.LSTM(width, hidden)
        self.hidden_to_label = nn.Linear(hidden, 2, bias=False)

    def forward(self, batch: Any) -> Tensor:
        ids = batch.T if isinstance(batch, Tensor) else batch.text
        return self.hidden_to_label(self.lstm(self.embed(ids))[0][-1])


@contextlib.contextmanager
def _running_acd(scores: Callable[..., np.ndarray] = score_funcs.get_scores_2d) -> Iterator[None]:
    """Version 0.0.2 needs `numpy.int`, asks for CUDA whatever it is told, and draws progress bars."""
    with (
        mock.patch.object(np, "int", int, create=True),
        mock.patch.object(score_funcs, "get_scores_2d", lambda *a, **k: scores(*a, **k | {"device": "cpu"})),
        contextlib.redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
        torch.no_grad(),
    ):
        yield


def acd_scores(model: nn.Module, x: Tensor, masks: np.ndarray, model_type: str | None = None) -> np.ndarray:
    """CD of (groups, height, width) masks, in one batch."""
    images = x.expand(len(masks), *x.shape)
    with _running_acd():
        masks = np.broadcast_to(masks[:, None], images.shape).astype(np.float32)
        return acd.cd(images, model, mask=masks, model_type=model_type, device="cpu")[0].numpy()


def acd_span_scores(model: AuthorsLSTM, ids: Tensor, start: int, stop: int) -> np.ndarray:
    with _running_acd():
        return acd.cd_text(SimpleNamespace(text=ids[:, None]), model, start, stop - 1)


def acd_text_levels(model: AuthorsLSTM, ids: Tensor, target: int) -> Levels:
    with _running_acd():
        batch = SimpleNamespace(text=ids[:, None].clone())
        return _levels(agg_1d.agglomerate(model, batch, 90, "cd", 1, target, num_iters=len(ids), device="cpu"))


def acd_image_levels(model: nn.Module, x: Tensor, target: int, unit: int, *scores: Callable[..., np.ndarray]) -> Levels:
    """`scores` may stand in for the package's function that scores a batch of masks."""
    image = x[0].numpy() if len(x) == 1 else x.permute(1, 2, 0).numpy()
    with _running_acd(*scores):
        options = {"num_iters": 5, "im_torch": x[None], "model_type": None, "device": "cpu"}
        return _levels(agg_2d.agglomerate(model, None, 95, "cd", unit, image, target, **options))


def acd_occlusion_levels(model: nn.Module, x: Tensor, target: int) -> Levels:
    """The five rounds of growth on a grey image. The package's merging of patches fails with occlusion."""

    def predict(model: nn.Module, images: np.ndarray) -> np.ndarray:
        return model(torch.as_tensor(images).float().reshape(-1, *x.shape)).numpy()

    with _running_acd(), mock.patch.object(agg_2d, "agglomerate_final", lambda lists, *_, **__: lists):
        options = {"num_iters": 5, "im_torch": x[None], "model_type": None, "device": "cpu"}
        return _levels(agg_2d.agglomerate(model, predict, 95, "occlusion", 1, x[0].numpy(), target, **options))


def _levels(lists: dict[str, Any]) -> Levels:
    labelled = [labels.ravel() for labels in lists["comps_list"] if labels.any()]
    return [{frozenset(np.flatnonzero(labels == n).tolist()) for n in np.unique(labels) if n} for labels in labelled]


def same_levels(result: Attribution, theirs: Levels) -> bool:
    """The package repeats a level in which nothing changed."""
    ours = [{frozenset(np.flatnonzero(group.mask).tolist()) for group in level} for level in result.levels]
    return [level for level, _ in groupby(ours)] == [level for level, _ in groupby(theirs)]


def captum_occlusion(model: nn.Module, x: Tensor, target: int, unit: int, batch: int, reference: float = 0) -> Tensor:
    """(rows, columns)."""
    window = (len(x), unit, unit)
    options = {"baselines": reference, "target": target, "perturbations_per_eval": batch}
    return Occlusion(model).attribute(x[None], window, strides=window, **options)[0, 0, ::unit, ::unit]


def captum_word_occlusion(model: nn.Module, embedded: Tensor, target: int) -> Tensor:
    """For a model that takes (batch, tokens, width) embeddings."""
    words = torch.arange(len(embedded)).view(1, -1, 1)
    return FeatureAblation(model).attribute(embedded[None], target=target, feature_mask=words)[0, :, 0]


def captum_lrp(model: nn.Sequential, x: Tensor, target: int) -> Tensor:
    """Captum knows no rule for flattening, and forgets the one that it is given after each call."""
    for layer in model:
        if isinstance(layer, nn.Flatten):
            layer.rule = EpsilonRule()
    return LRP(model).attribute(x[None].requires_grad_(), target=target)
