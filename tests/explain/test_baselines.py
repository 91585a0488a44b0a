"""The field's usual baselines, against Captum, `shap` and their definitions."""

from itertools import permutations, product

import numpy as np
import pytest
import shap
import torch
from captum import attr
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from torch import nn
from transformers import ViTConfig, ViTForImageClassification

import explain
from explain import probe
from explain.modalities.image.networks import ResNet
from explain.modalities.text.networks import SentenceLSTM
from tests.explain.engine.nets import Net, digit_cnn


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def lstm():
    model = SentenceLSTM(30, 3, width=6, hidden=5).double().eval()
    for parameter in model.parameters():
        parameter.data.normal_(0, 0.7)
    return model


def from_vectors(model, vectors):
    return model.output(model.lstm(vectors)[0][:, -1])


@torch.no_grad()
def keeping(model, ids, kept):
    return from_vectors(model, model.embedding(ids) * torch.tensor(np.array(kept))[..., None]).numpy()


def mlp(columns):
    return nn.Sequential(nn.Linear(columns, 16), nn.Tanh(), nn.Linear(16, 2)).double()


def enlarged(coarse, shape):
    return attr.LayerAttribution.interpolate(coarse, shape, "bilinear")[0, 0].detach()


def pooled_cnn():
    layers = nn.Conv2d(3, 4, 3), nn.ReLU(inplace=True), nn.Conv2d(4, 6, 3, 2), nn.ReLU(), nn.MaxPool2d(2)
    return nn.Sequential(*layers, nn.Conv2d(6, 8, 7), nn.ReLU(), nn.Flatten(), nn.Linear(8, 3))


@pytest.mark.parametrize(
    ("make", "layer", "shape", "unit"),
    [
        (lambda: ResNet((1, 1, 1, 1), False, 3), "layer4", (3, 96, 64), 1),
        (digit_cnn, "5", (1, 28, 28), 2),
        (pooled_cnn, "3", (3, 32, 32), 1),
    ],
)
def test_gradcam_equals_captums_on_the_last_feature_map(make, layer, shape, unit):
    model, x = make().eval(), torch.randn(shape)
    scores = explain.attribute(model, x, "gradcam", targets=[0, 1, 2], unit=unit).scores
    assert scores.any()
    for target, found in enumerate(scores):
        coarse = attr.LayerGradCam(model, model.get_submodule(layer)).attribute(x[None], target, relu_attributions=True)
        assert_allclose(found, enlarged(coarse, found.shape), atol=1e-5 * scores.max())


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_gradcam_on_a_vision_transformer_reads_the_normalised_patches_of_the_last_block(attention):
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
    config = ViTConfig(**sizes, image_size=(16, 24), patch_size=4, initializer_range=0.5, attn_implementation=attention)
    model, x, seen = ViTForImageClassification(config).eval(), torch.randn(3, 16, 24), []
    scores = explain.attribute(model, x, "gradcam", targets=[1]).scores[0]

    last_block = [module for module in model.modules() if type(module).__name__ == "ViTLayer"][-1]
    last_block.layernorm_before.register_forward_hook(lambda _, inputs, output: seen.append(output))
    (gradient,) = torch.autograd.grad(model(x[None]).logits[0, 1], seen)
    coarse = (seen[0][0, 1:] @ gradient[0, 1:].mean(0)).relu().view(1, 1, 4, 6)
    assert coarse.any()
    assert_allclose(scores, enlarged(coarse, (16, 24)), atol=1e-5 * scores.max())


def test_gradcam_refuses_text_and_a_model_without_a_feature_map():
    with pytest.raises(explain.ExplainError, match="gradcam cannot explain text data"):
        explain.attribute(lstm(), torch.tensor([2, 3]), "gradcam")
    with pytest.raises(explain.ExplainError, match="needs a model with 2-D convolutions"):
        explain.attribute(nn.Sequential(nn.Flatten(), nn.Linear(16, 2)), torch.randn(1, 4, 4), "gradcam")


def test_gradient_x_input_equals_captums():
    model, x = digit_cnn().double(), torch.randn(1, 28, 28, dtype=torch.float64)
    expected = attr.InputXGradient(model).attribute(x[None].requires_grad_(), target=4)[0].detach()
    assert_allclose(explain.attribute(model, x, "gradient_x_input", targets=[4]).scores, expected, atol=1e-12)

    model, ids = lstm(), torch.tensor([4, 9, 2, 7])
    expected = attr.LayerGradientXActivation(model, model.embedding).attribute(ids[None], target=1).sum(2).detach()
    assert_allclose(explain.attribute(model, ids, "gradient_x_input", targets=[1]).scores, expected, atol=1e-12)


@pytest.mark.parametrize(("method", "options"), [("saliency", {}), ("smoothgrad", {"noise": 0, "samples": 3})])
def test_saliency_on_text_is_the_unsigned_norm_of_each_words_gradient(method, options):
    model, ids = lstm(), torch.tensor([4, 9, 2, 7])
    vectors = model.embedding(ids[None]).detach().requires_grad_()
    (gradient,) = torch.autograd.grad(from_vectors(model, vectors)[0, 2], vectors)
    result = explain.attribute(model, ids, method, targets=[2], words=[-1, 0, 0, 1], **options)
    assert_allclose(result.scores[0], [gradient[0, 1:3].norm(), gradient[0, 3].norm()])
    assert not result.signed


def test_smoothgrad_approaches_the_expected_gradient():
    """The gradient of x³ under noise of deviation s has the mean 3x² + 3s²."""
    model, x = Net(lambda net, x: (x**3).sum((2, 3))), torch.tensor([[[0.0, 1], [-1, 3]]])
    result = explain.attribute(model, x, "smoothgrad", samples=20_000, noise=0.25)
    assert_allclose(result.scores, 3 * x**2 + 3, rtol=0.03)
    assert result.signed


def test_shap_is_the_mean_contribution_over_all_orders():
    model, ids = lstm(), torch.tensor([4, 9, 2, 7, 5])
    expected = np.zeros((5, 3))
    for order in permutations(range(5)):
        expected[list(order)] += np.diff(keeping(model, ids, [np.isin(range(5), order[:k]) for k in range(6)]), axis=0)
    result = explain.attribute(model, ids, "shap", targets=[0, 1, 2], samples=32)
    assert_allclose(result.scores, expected.T / 120, atol=1e-12)


def test_sampled_shap_adds_up_and_has_half_the_error_of_the_shap_package():
    model, ids = lstm(), torch.randint(2, 30, (12,))
    truth = explain.attribute(model, ids, "shap", targets=[0], samples=4096).scores[0]
    theirs = shap.KernelExplainer(lambda kept: keeping(model, ids, kept)[:, 0], np.zeros((1, 12)))
    errors = np.zeros(2)
    for seed in range(5):
        np.random.seed(seed)
        ours = explain.attribute(model, ids, "shap", targets=[0], samples=400, seed=seed).scores[0]
        assert ours.sum() == pytest.approx(truth.sum())
        both = ours, theirs.shap_values(np.ones(12), nsamples=400, l1_reg=False, silent=True)
        errors += ((np.array(both) - truth) ** 2).sum(1)
    assert errors[0] < errors[1] / 4


@pytest.mark.parametrize("samples", [4, 30, 5000])
def test_shap_adds_up_with_any_number_of_samples(samples):
    model, x = mlp(14), torch.randn(14, dtype=torch.float64)
    rise = (model(x) - model(0 * x))[1].item()
    assert explain.attribute(model, x, "shap", targets=[1], samples=samples).scores.sum() == pytest.approx(rise)


def test_shap_over_a_background_equals_the_shap_package_on_every_subset():
    model, rows = mlp(7), np.random.default_rng(0).integers(0, 3, (13, 7)).astype(float)
    function = torch.no_grad()(lambda batch: model(torch.from_numpy(batch)).numpy())
    expected = shap.KernelExplainer(function, rows).shap_values(rows[0], nsamples=2**7, l1_reg=False, silent=True).T
    assert_allclose(explain.attribute(model, rows[0], "shap", targets=[0, 1], background=rows).scores, expected)
    sampled = explain.attribute(model, rows[0], "shap", targets=[0, 1], background=rows, samples=40).scores
    assert_allclose(sampled, expected, atol=0.05 * np.abs(expected).max())


@pytest.mark.parametrize("method", ["shap", "lime"])
def test_a_feature_that_equals_the_reference_scores_exactly_zero(method):
    x = torch.randn(30, dtype=torch.float64) * (torch.arange(30) % 3 > 0)
    scores = explain.attribute(mlp(30), x, method).scores[0]
    assert np.array_equal(scores == 0, x == 0)


def test_lime_on_every_subset_is_scikit_learns_weighted_ridge():
    model, ids, kept = lstm(), torch.tensor([4, 9, 2, 7, 5]), np.array(list(product([0, 1], repeat=5)))
    fit = Ridge(alpha=1).fit(kept, keeping(model, ids, kept), np.exp(-4 * (1 - kept.mean(1))))
    assert_allclose(explain.attribute(model, ids, "lime", targets=[0, 1, 2], ridge=1).scores, fit.coef_)


def test_sampled_lime_has_half_the_error_of_a_ridge_fit_to_independent_subsets():
    model, ids = lstm(), torch.randint(2, 30, (12,))
    truth, errors = explain.attribute(model, ids, "lime", targets=[0], samples=4096).scores[0], np.zeros(2)
    for seed in range(5):
        kept = np.random.default_rng(seed).integers(0, 2, (400, 12))
        fit = Ridge(alpha=0.001).fit(kept, keeping(model, ids, kept)[:, 0], np.exp(-4 * (1 - kept.mean(1))))
        ours = explain.attribute(model, ids, "lime", targets=[0], samples=400, seed=seed).scores[0]
        errors += ((np.array([ours, fit.coef_]) - truth) ** 2).sum(1)
    assert errors[0] < errors[1] / 4


@pytest.mark.parametrize("method", ["shap", "lime"])
def test_the_compiled_ways_for_large_models_give_what_calling_the_model_gives(method, monkeypatch):
    model, x = digit_cnn().double(), torch.randn(1, 28, 28, dtype=torch.float64)
    expected = explain.attribute(model, x, method, unit=4, samples=200, reference=0.3).scores
    monkeypatch.setattr(probe, "_SMALL_MODEL", 0)
    assert_allclose(explain.attribute(model, x, method, unit=4, samples=200, reference=0.3).scores, expected, atol=1e-9)


def test_lime_finds_the_superpixel_that_the_model_looks_at():
    x = torch.full((3, 40, 40), 0.2)
    x[0, 5:16, 21:33] = 2
    scores = explain.attribute(Net(lambda net, x: (x - 0.5).relu().sum((2, 3))), x, "lime", superpixels=12).scores[0]
    assert_allclose(scores, 1.5 * (x[0] > 1), atol=0.01)


@pytest.mark.parametrize("method", ["shap", "lime", "occlusion", "build_up", "agglomerative_occlusion", "random"])
def test_a_method_without_gradients_works_on_a_model_that_has_none(method):
    weights, x = np.array([[1.0, -2, 3, 4], [0, 0, 0, 0]]), np.array([2.0, 1, 1, -1])
    model = Net(lambda net, x: torch.from_numpy(x.numpy() @ weights.T))
    scores = explain.attribute(model, x, method, targets=[0], words=[0, 1, 1, 2]).scores[0]
    assert np.allclose(scores, [2, 1, -4], atol=0.1) == (method != "random")


@pytest.mark.parametrize("method", ["shap", "lime", "smoothgrad", "random"])
def test_a_seed_fixes_the_scores(method):
    model, ids = lstm(), torch.arange(2, 16)
    first, again, other = (explain.attribute(model, ids, method, seed=seed).scores for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_random_scores_follow_the_input_and_not_the_model():
    x = torch.ones(1, 28, 28)
    x[:, :4] = 0
    first, again, other = (explain.attribute(digit_cnn(), each, "random", targets=[1]).scores for each in (x, x, -x))
    assert np.array_equal(first, again)
    assert not first[0, :4].any()
    assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.5
    assert np.corrcoef(first[0, 1:].ravel(), first[0, :-1].ravel())[0, 1] > 0.8


def test_shap_on_every_pixel_of_a_photograph_is_refused_at_once():
    with pytest.raises(explain.ExplainError, match=r"at most 2,000 .* set `unit`"):
        explain.attribute(nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten()), torch.randn(3, 224, 224), "shap")


@pytest.mark.parametrize("unit", [1, 2])
def test_an_own_methods_coarse_map_is_enlarged(unit):
    coarse = torch.rand(1, 1, 7, 7)
    scores = explain.attribute(digit_cnn(), torch.randn(1, 28, 28), lambda *_: coarse, unit=unit).scores[0]
    assert_allclose(scores, enlarged(coarse, (28 // unit, 28 // unit)), atol=1e-6)


@pytest.mark.parametrize("shape", [(1, 10), (4, 7, 7), (3, 28), (56, 56)])
def test_an_own_methods_other_shapes_are_refused(shape):
    with pytest.raises(explain.ExplainError, match="or a coarser map"):
        explain.attribute(digit_cnn(), torch.randn(1, 28, 28), lambda *_: torch.rand(shape))
