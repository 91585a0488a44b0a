import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

import explain
from benchmarks.explain_peers import AuthorsLSTM, acd_span_scores
from tests.explain.engine import literal
from tests.explain.engine.nets import Net, random_masks

IDS = torch.tensor([4, 9, 1, 4, 7, 2, 8, 3, 5])
MASKS = random_masks(IDS.shape)


def text_net(forward, features, **layers):
    torch.manual_seed(1)
    model = Net(forward, embed=nn.Embedding(10, 6), head=nn.Linear(features, 3), **layers).double()
    for parameter in model.parameters():
        nn.init.normal_(parameter, std=0.6)
    with torch.no_grad():
        model.embed.weight[1] = 0  # an unknown word: in the group or not, its β is 0
    return model


def _packed(net, ids):
    packed = pack_padded_sequence(net.embed(ids), (ids != 0).sum(1).cpu(), batch_first=True, enforce_sorted=False)
    return net.lstm(packed)


def _masked_mean(net, ids):
    mask = ids.ne(0).unsqueeze(-1)
    states = pad_packed_sequence(_packed(net, ids)[0], batch_first=True, total_length=ids.shape[1])[0]
    return net.head((states * mask).sum(1) / mask.sum(1))


def _masked_max(net, ids):
    states = net.lstm(net.embed(ids))[0].masked_fill((ids == 0)[..., None], -torch.inf)
    return net.head(states.max(1)[0]).softmax(1)


def _with_zero_state(net, ids):
    zeros = net.embed.weight.new_zeros(net.lstm.num_layers * (1 + net.lstm.bidirectional), len(ids), 4)
    return net.head(net.lstm(net.embed(ids), (zeros, zeros))[0][:, -1])


def _ends(beta, gamma):
    return (torch.cat([part[-1, :4], part[0, 4:]]) for part in (beta, gamma))


def _last(beta, gamma):
    return beta[-1], gamma[-1]


def _maxima(beta, gamma):
    return (part.gather(0, (beta + gamma).argmax(0, keepdim=True)) for part in (beta, gamma))


def _hidden(net, state):
    return net.head(torch.cat([state[-2], state[-1]], 1) if net.lstm.bidirectional else state[-1])


STYLES = {
    "out[:, -1]": (True, _with_zero_state, _last),
    "h[-1]": (True, lambda net, ids: _hidden(net, net.lstm(net.embed(ids))[1][0]), _ends),
    "ids transposed": (False, lambda net, ids: net.head(net.lstm(net.embed(ids.t()))[0][-1]), _last),
    "vectors transposed": (False, lambda net, ids: net.head(net.lstm(net.embed(ids).permute(1, 0, 2))[0][-1]), _last),
    "takes (tokens, batch)": (False, lambda net, ids: net.head(net.lstm(net.embed(ids))[0][-1]), _last),
    "for one input": (False, lambda net, ids: net.head(net.lstm(net.embed(ids).view(-1, 1, 6))[0][-1]), _last),
    "packed": (True, lambda net, ids: _hidden(net, _packed(net, ids)[1][0]), _ends),
    "masked mean": (True, _masked_mean, lambda beta, gamma: (beta.mean(0), gamma.mean(0))),
    "masked max": (True, _masked_max, _maxima),
}


@pytest.mark.parametrize(("layers", "both_ways", "bias"), [(1, False, True), (2, True, True), (3, False, False)])
@pytest.mark.parametrize("style", STYLES)
def test_lstms_follow_the_equations_however_they_are_written(style, layers, both_ways, bias):
    batch_first, forward, pool = STYLES[style]
    lstm = nn.LSTM(6, 4, layers, bias, batch_first, dropout=0.5 * (layers > 1), bidirectional=both_ways)
    model = text_net(forward, 4 + 4 * both_ways, lstm=lstm)
    expected = literal.text_scores(model, IDS, MASKS, lambda net, *parts: pool(*literal.lstm_outputs(net.lstm, *parts)))
    assert_allclose(explain.group_scores(model, IDS, MASKS), expected, atol=1e-10)


@pytest.mark.parametrize("method", ["cd", "occlusion", "ig"])
@pytest.mark.parametrize("style", ["packed", "masked mean"])
def test_padding_changes_nothing_and_scores_zero(style, method):
    model = text_net(STYLES[style][1], 8, lstm=nn.LSTM(6, 4, batch_first=True, bidirectional=True))
    padded = explain.attribute(model, F.pad(IDS, (0, 3)), method).scores
    assert_allclose(padded, np.pad(explain.attribute(model, IDS, method).scores, ((0, 0), (0, 3))), atol=1e-10)


@pytest.mark.parametrize(
    ("style", "layers"), [("h[-1]", 1), ("vectors transposed", 2), ("masked mean", 1), ("masked max", 2)]
)
def test_a_long_text_follows_the_equations_although_faded_steps_are_skipped(style, layers):
    batch_first, forward, pool = STYLES[style]
    model = text_net(forward, 8, lstm=nn.LSTM(6, 4, layers, batch_first=batch_first, bidirectional=True))
    ids, masks = torch.randint(1, 10, (150,)), np.zeros((4, 150), bool)
    masks[1, :3] = masks[2, 70:75] = masks[3, [2, 148]] = True
    expected = literal.text_scores(model, ids, masks, lambda net, *parts: pool(*literal.lstm_outputs(net.lstm, *parts)))
    assert_allclose(explain.group_scores(model, ids, masks), expected, atol=1e-10)
    assert_allclose(explain.group_scores(model.float(), ids, masks), expected, atol=1e-5)


@pytest.mark.parametrize("length", [9, 400])
def test_an_lstms_phrases_have_the_scores_of_their_groups(length):
    model = text_net(STYLES["h[-1]"][1], 8, lstm=nn.LSTM(6, 4, batch_first=True, bidirectional=True))
    ids = torch.randint(1, 10, (length,))
    model.lstm.bias_ih_l0.data[4:8] += 2
    phrases = [phrase for level in explain.attribute(model, ids, "acd", targets=[1]).levels for phrase in level]
    expected = explain.group_scores(model, ids, [phrase.mask for phrase in phrases])[:, 1]
    assert_allclose([phrase.score for phrase in phrases], expected, atol=1e-10)


def _cell_by_cell(net, ids):
    state = None
    for vector in net.embed(ids).unbind(1):
        state = net.cell(vector, state)
    return net.head(net.second(state[0][:, None], tuple(part[None] * 0 for part in state))[0][:, 0] * 0 + state[0])


def test_a_loop_over_cells_equals_the_lstm():
    model = text_net(_cell_by_cell, 4, cell=nn.LSTMCell(6, 4), second=nn.LSTM(4, 4, batch_first=True))
    whole = Net(STYLES["h[-1]"][1], embed=model.embed, head=model.head, lstm=nn.LSTM(6, 4, batch_first=True).double())
    whole.lstm.load_state_dict({f"{name}_l0": value for name, value in model.cell.state_dict().items()})
    expected = explain.group_scores(whole, IDS, MASKS)
    assert_allclose(explain.group_scores(model, IDS, MASKS, variant="paper"), expected, atol=1e-10)


def test_two_lstm_modules_are_a_stack():
    def forward(net, ids):
        return net.head(net.upper(F.dropout(net.lower(net.embed(ids.T))[0], 0.5, net.training))[0][-1])

    def middle(net, beta, gamma, mask):
        return _last(*literal.lstm_outputs(net.upper, *literal.lstm_outputs(net.lower, beta, gamma, mask), mask))

    model = text_net(forward, 4, lower=nn.LSTM(6, 5), upper=nn.LSTM(5, 4))
    assert_allclose(explain.group_scores(model, IDS, MASKS), literal.text_scores(model, IDS, MASKS, middle), atol=1e-10)


def test_an_lstm_over_image_rows_gives_nothing_to_no_pixels_and_the_logits_to_all():
    model = text_net(lambda net, x: net.head(net.lstm(x[:, 0])[0][:, -1]), 4, lstm=nn.LSTM(6, 4, batch_first=True))
    x = torch.randn(1, 5, 6, dtype=torch.float64)
    expected = [np.zeros(3), model(x[None])[0].detach()]
    assert_allclose(explain.group_scores(model, x, random_masks((5, 6))[:2]), expected, atol=1e-10)


def test_lstm_spans_agree_with_the_authors_package():
    torch.manual_seed(0)
    model, spans = AuthorsLSTM(10, 12, 8).eval(), [(0, 1), (0, 9), (2, 5), (8, 9), (3, 8)]
    masks = [[start <= word < stop for word in range(9)] for start, stop in spans]
    expected = [acd_span_scores(model, IDS, *span) for span in spans]
    assert_allclose(explain.group_scores(model, IDS, masks), expected, atol=1e-6)


def conv1d_style(net, ids):
    columns = net.embed(ids).transpose(1, 2)
    return net.head(torch.cat([conv(columns).relu().max(dim=2).values for conv in net.convs], 1))


def conv2d_style(net, ids):
    image = net.embed(ids).unsqueeze(1)
    maps = [F.relu(F.conv2d(image, conv.weight.mT[:, None], conv.bias)).squeeze(3) for conv in net.convs]
    return net.head(torch.cat([F.max_pool1d(one, one.size(2)).squeeze(2) for one in maps], 1))


def text_cnn(forward, bias=True):
    return text_net(forward, 10, convs=nn.ModuleList(nn.Conv1d(6, 5, n, bias=bias) for n in (2, 3)))


@pytest.mark.parametrize("forward", [conv1d_style, conv2d_style])
def test_text_cnns_follow_the_equations(forward):
    def middle(net, beta, gamma, _):
        branches = (nn.Sequential(conv, nn.ReLU(), nn.AdaptiveMaxPool1d(1)) for conv in net.convs)
        return literal.decompose(literal.Branches(*branches), beta.T[None], gamma.T[None])

    model = text_cnn(forward)
    assert_allclose(explain.group_scores(model, IDS, MASKS), literal.text_scores(model, IDS, MASKS, middle), atol=1e-10)


LOOKUPS = {
    "indexed": lambda net, ids: net.embed.weight[ids].sum(1),
    "bag": lambda net, ids: F.embedding_bag(ids, net.embed.weight, mode="sum"),
    "one-hot": lambda net, ids: (F.one_hot(ids, 10).double() @ net.embed.weight).sum(1),
    "reversed and padded": lambda net, ids: net.embed(F.pad(ids.flip(1), (2, 1), value=1).clamp(max=9)).sum(1),
    "two tables": lambda net, ids: (net.embed(ids) * 0.25 + net.embed(ids.int()) * 0.75).sum(1),
}


@pytest.mark.parametrize("method", ["cd", "occlusion", "ig", "lrp"])
@pytest.mark.parametrize("lookup", LOOKUPS)
def test_each_word_gets_its_own_vector_however_it_is_looked_up(lookup, method):
    model = text_net(lambda net, ids: LOOKUPS[lookup](net, ids) @ net.head.weight.T, 6)
    expected = (model.head.weight @ model.embed(IDS).T).detach()
    assert_allclose(explain.attribute(model, IDS, method, targets=[0, 1, 2]).scores, expected, atol=1e-7)


def test_hashed_bigrams_are_refused_because_they_belong_to_no_one_word():
    model = text_net(lambda net, ids: net.head(net.embed((ids[:, 1:] * 3 + ids[:, :-1]) % 10).sum(1)), 6)
    with pytest.raises(explain.ExplainError, match="mixes token ids"):
        explain.attribute(model, IDS, "occlusion")


def test_the_papers_variant_names_a_gru():
    model = text_net(lambda net, ids: net.head(net.gru(net.embed(ids.T))[1][0]), 4, gru=nn.GRU(6, 4))
    with pytest.raises(explain.ExplainError, match=r"no rule for the operation `gru`\. The variant `reference`"):
        explain.attribute(model, IDS, "cd", variant="paper")


@pytest.mark.parametrize("method", ["cd", "occlusion", "build_up"])
def test_word_pieces_are_scored_together_and_special_tokens_never(method):
    model, words = text_cnn(conv1d_style), np.array([-1, 0, 0, 1, 2, 2, 2, 3, -1])
    masks = words == np.arange(4)[:, None]
    expected = explain.group_scores(model, IDS, masks | (words < 0) if method == "build_up" else masks, method)
    result = explain.attribute(model, IDS, method, targets=[0, 1, 2], words=words)
    assert_allclose(result.scores, expected.T, atol=1e-10)
