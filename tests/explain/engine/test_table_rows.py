"""A flat row of features, in which several columns may make one unit."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

import explain
from tests.explain.engine.nets import Net

FEATURES = np.array([0, 1, 1, 1, 2, 3, 3])


@pytest.mark.parametrize("method", ["cd", "acd", "occlusion", "agglomerative_occlusion", "ig", "lrp"])
def test_a_linear_models_feature_scores_its_columns_terms(method):
    torch.manual_seed(0)
    model, x = nn.Linear(7, 3).double(), torch.randn(7, dtype=torch.float64)
    expected = (model.weight * x).detach().numpy() @ np.eye(4)[FEATURES]
    assert_allclose(explain.attribute(model, x, method, targets=[0, 1, 2], words=FEATURES).scores, expected, atol=1e-7)


@pytest.fixture(scope="module")
def planted():
    """An MLP that has learnt labels in which features 1 and 6 interact, and others have larger effects alone."""
    torch.manual_seed(0)
    rows = torch.randn(6000, 8)
    odds = rows @ torch.tensor([1, 0, 1.5, -1, 0, 0.5, 0, 0]) + 2 * rows[:, 1] * rows[:, 6]
    labels = torch.bernoulli(odds.sigmoid()).long()
    model = nn.Sequential(nn.Linear(8, 64), nn.ReLU(), nn.Linear(64, 2))
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for batch in torch.arange(6000).repeat(6).split(200):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(rows[batch]), labels[batch]).backward()
        optimiser.step()
    return model, rows[(rows[:, 1] * rows[:, 6]).abs() > 0.5][:10]


@pytest.mark.parametrize(
    ("method", "options"), [("acd", {}), ("acd", {"variant": "paper"}), ("agglomerative_occlusion", {})]
)
def test_a_hierarchy_joins_the_interacting_features_first(planted, method, options):
    model, rows = planted
    for row in rows:
        levels = explain.attribute(model, row, method, targets=[1], **options).levels
        assert [np.flatnonzero(group.mask).tolist() for group in levels[0]] == [[1, 6]]
        assert len(levels) == 7
    groups = [group for level in levels for group in level]
    flat = "cd" if method == "acd" else "occlusion"
    scores = explain.group_scores(model, row, [group.mask for group in groups], flat, **options)
    assert_allclose([group.score for group in groups], scores[:, 1] - scores[:, 0], atol=1e-4)
    assert groups[-1].mask.all()


def test_a_model_that_leaves_torch_is_called_in_batches():
    def forward(net, x):
        rows = x.detach().numpy()
        return torch.from_numpy(np.stack([rows[:, 0] * rows[:, 4], rows[:, 2]], 1))

    result = explain.attribute(Net(forward), np.arange(1.0, 8), "agglomerative_occlusion", targets=[0], words=FEATURES)
    assert_allclose(result.scores, [[5, 0, 5, 0]])
    assert result.levels[0][0].mask.tolist() == [True, False, True, False]


def test_a_single_feature_is_its_own_hierarchy():
    [[group]] = explain.attribute(nn.Linear(1, 2), torch.ones(1), "acd").levels
    assert group.mask.tolist() == [True]
