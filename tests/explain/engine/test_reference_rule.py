"""The rule for networks that the ACD paper does not cover, against its literal transcription and its identities."""

import random

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn
from torch.nn import functional as F

import explain
from tests.explain.engine import literal
from tests.explain.engine.nets import Joined, Net, Residual, batch_norm, digit_cnn, random_cnn, random_masks
from tests.explain.engine.test_cd_images import REFUSED, _with_middle
from tests.explain.engine.test_cd_text import IDS, MASKS, STYLES, conv1d_style, text_cnn, text_net

pytestmark = pytest.mark.filterwarnings("ignore:Using padding='same'")


def call(function, **layers):
    return Net(lambda net, x: function(x, *(getattr(net, name) for name in layers)), **layers)


def random_sequence_model(seed):
    """Layers from (batch, tokens, 6) to three logits, of the kinds that the paper has no rule for."""
    pick = random.Random(seed)
    torch.manual_seed(seed)

    def dense():
        return nn.Linear(6, 6)

    def attention(*parts):
        return F.scaled_dot_product_attention(*(part[:, None] for part in parts), is_causal=seed % 2 == 0)[:, 0]

    scores = Joined(lambda queries, keys: queries @ keys.mT, dense(), dense())
    blocks = [
        [Residual(nn.Sequential(dense(), nn.GELU(), dense()), nn.Identity()), nn.LayerNorm(6)],
        [Residual(Joined(attention, dense(), dense(), dense()), nn.Identity())],
        [Joined(torch.matmul, nn.Sequential(scores, nn.Softmax(-1)), dense())],
        [Joined(torch.mul, nn.Sequential(dense(), nn.SiLU()), nn.Sequential(dense(), nn.Sigmoid()))],
        [Joined(torch.maximum, dense(), dense()), nn.RMSNorm(6)],
        [call(lambda x, gru: gru(x)[0], gru=nn.GRU(6, 3, 2, batch_first=True, bidirectional=True))],
        [call(lambda x, lstm: lstm(x.transpose(0, 1))[0].transpose(0, 1), lstm=nn.LSTM(6, 6))],
        [call(lambda x, heads: heads(x, x, x)[0], heads=nn.MultiheadAttention(6, 2, batch_first=True))],
    ]
    ends = [
        call(lambda x: x.amax(1)),
        call(lambda x: x.mean(1)),
        call(lambda x, gru: gru(x)[1][0], gru=nn.GRU(6, 6, 2, batch_first=True)),
    ]
    layers = [layer for block in (blocks[seed % len(blocks)], *pick.sample(blocks, 2)) for layer in block]
    return nn.Sequential(*layers, ends[seed % 3], nn.Linear(6, 3)).double().eval()


def text_model(layers):
    return Net(lambda net, ids: net.layers(net.embed(ids)), embed=nn.Embedding(10, 6).double(), layers=layers)


def check_identities(model, x, masks, rise, **options):
    """The first two masks are empty and full."""
    scores = explain.group_scores(model, x, np.concatenate([masks, ~masks]), **options).reshape(2, len(masks), -1)
    assert_allclose(scores[0, 0], 0, atol=1e-12)
    assert_allclose(scores[0, 1], rise.detach(), atol=1e-10)
    assert_allclose(scores.sum(0), rise.detach().expand(len(masks), -1), atol=1e-10)
    return scores[0]


@pytest.mark.parametrize("seed", range(20))
def test_the_rule_and_its_identities_hold_on_random_image_networks(seed):
    model, x = random_cnn(seed)
    masks, reference = random_masks(x.shape[1:], seed), torch.randn_like(x) * (seed % 2)
    rise = model(x[None])[0] - model(reference[None])[0]
    scores = check_identities(model, x, masks, rise, reference=reference)
    assert_allclose(scores, literal.reference_scores(model, x, reference, torch.tensor(masks)), atol=1e-10)


@pytest.mark.parametrize("seed", range(16))
def test_the_rule_and_its_identities_hold_on_random_sequence_networks(seed):
    model = text_model(random_sequence_model(seed))
    x, reference = model.embed(IDS).detach(), model.embed(torch.full_like(IDS, 6)).detach()
    rise = model.layers(x[None])[0] - model.layers(reference[None])[0]
    scores = check_identities(model, IDS, MASKS, rise, fillers=6)
    expected = literal.reference_scores(model.layers, x, reference, torch.tensor(MASKS)[..., None])
    assert_allclose(scores, expected, atol=1e-10)


@pytest.mark.parametrize("style", STYLES)
def test_the_identities_hold_for_a_padded_text_however_a_recurrent_layer_is_called(style):
    batch_first, forward, _ = STYLES[style]
    model, ids = text_net(forward, 8, lstm=nn.LSTM(6, 4, 2, True, batch_first, bidirectional=True)), F.pad(IDS, (0, 2))
    masks = random_masks(ids.shape)
    rise = explain.group_scores(model, ids, masks[1:2], "occlusion")[0]
    check_identities(model, ids, masks, torch.tensor(rise), variant="reference")


@pytest.mark.parametrize("cause", [cause for cause in list(REFUSED)[:9] if cause != "`div` by"])
def test_an_operation_that_the_paper_has_no_rule_for_takes_the_reference_rule(cause):
    model, x = _with_middle(REFUSED[cause]).double(), torch.randn(1, 6, 6, dtype=torch.float64)
    assert explain.attribute(model, x, "acd").variant == "reference"
    check_identities(model, x, random_masks((6, 6)), model(x[None])[0] - model(0 * x[None])[0])


def _written_layer_norm(x):
    centred = x - x.mean(-1, keepdim=True)
    return centred / torch.sqrt((centred * centred).mean(-1, keepdim=True) + 1e-5)


WRITTEN_OUT = [
    (nn.RMSNorm(6, 1e-6), lambda x: x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)),
    (nn.RMSNorm(6, 1e-6), lambda x: x * (x.square().mean(-1).unsqueeze(-1) + 1e-6) ** -0.5),
    (nn.LayerNorm(6), _written_layer_norm),
    (nn.LayerNorm(6), lambda x: (x - x.mean(-1, True)) / (x.var(-1, False, True) + 1e-5).sqrt()),
    (nn.Softmax(-1), lambda x: (raised := x.exp()) / raised.sum(-1, keepdim=True)),
]


@pytest.mark.parametrize(("layer", "written"), WRITTEN_OUT)
def test_a_normalisation_is_split_as_one_operation_however_it_is_written(layer, written):
    torch.manual_seed(0)
    before, after = random_sequence_model(1)[:-2], random_sequence_model(0)
    model = text_model(nn.Sequential(before, layer, after).double())
    expected = explain.group_scores(model, IDS, MASKS)
    model.layers[1] = call(written)
    assert_allclose(explain.group_scores(model, IDS, MASKS), expected, atol=1e-9)


def test_the_papers_networks_keep_its_rule_and_batch_norm_or_a_skip_connection_does_not():
    x, lstm = torch.randn(1, 28, 28), text_net(STYLES["h[-1]"][1], 4, lstm=nn.LSTM(6, 4, batch_first=True))
    skipping = digit_cnn().insert(3, Residual(nn.Conv2d(4, 4, 1), nn.Identity()))
    cases = [(digit_cnn(), x), (lstm, IDS), (text_cnn(conv1d_style), IDS)]
    cases += [(digit_cnn().insert(1, batch_norm(4)), x), (skipping, x)]
    assert [explain.attribute(*case, "cd").variant for case in cases] == ["paper"] * 3 + ["reference"] * 2


@pytest.mark.parametrize(("second", "reference_margin"), [(1.0, 0), (-1.0, -2)])
def test_two_fillers_are_blended_until_the_model_is_undecided_or_else_evenly(second, reference_margin):
    """The margin between the classes is the mean embedding. The first filler's is -3, and the text's is -0.25."""
    embed = nn.Embedding.from_pretrained(torch.tensor([[-3.0], [second], [-0.25]]))
    model = Net(lambda net, ids: net.embed(ids).mean(1) * torch.tensor([-0.5, 0.5]), embed=embed)
    [whole] = explain.group_scores(model, torch.tensor([2, 2, 2]), np.ones((1, 3), bool), fillers=[0, 1])
    assert whole[1] - whole[0] == pytest.approx(-0.25 - reference_margin, abs=0.02)


def test_a_models_own_filler_is_the_default_and_special_tokens_stay():
    model, words = text_model(random_sequence_model(0)), [-1, *range(7), -1]
    model.filler_ids = [6]
    masked = torch.where(torch.tensor(words) < 0, IDS, 6)
    rise = (model(IDS[None]) - model(masked[None])).detach()
    assert_allclose(explain.group_scores(model, IDS, np.ones((1, 7), bool), words=words), rise, atol=1e-10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": "paper", "reference": 1}, "has no reference input"),
        ({"reference": 1, "fillers": 2}, "not both"),
        ({"fillers": 99}, "fails on the filler token 99"),
        ({}, "logits for the reference input are NaN"),
    ],
)
def test_a_reference_that_cannot_be_used_is_named(options, message):
    model = text_model(call(lambda x: (x / x.norm(dim=2, keepdim=True)).sum(1)))
    with pytest.raises(explain.ExplainError, match=message):
        explain.attribute(model, IDS, "cd", **options)
