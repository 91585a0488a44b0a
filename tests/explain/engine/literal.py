"""The papers' equations written out in float64, one group at a time, carrying β and γ both. Slow and plain."""

import copy

import numpy as np
import torch
from torch import nn

from tests.explain.engine.nets import Branches, Joined, Residual

RECTIFIERS = (nn.ReLU, nn.LeakyReLU, nn.ReLU6, nn.PReLU)


def share_bias(beta, gamma, bias):
    total = beta.abs() + gamma.abs()
    share = torch.where(beta == 0, 0, beta.abs() / total)
    return beta + share * bias, gamma + (1 - share) * bias


def weighted(layer, *parts):
    """Each part through the layer without its bias, and then the bias."""
    bare = copy.deepcopy(layer)
    if isinstance(layer, (nn.BatchNorm1d, nn.BatchNorm2d)):
        bare.running_mean.zero_()
    if bare.bias is not None:
        bare.bias.zero_()
    return *(bare(part) for part in parts), layer(torch.zeros_like(parts[0]))


def winners(layer, whole, *parts):
    chooser = copy.copy(layer)
    chooser.return_indices = True
    indices = chooser(whole.round(decimals=11))[1]  # β + γ is off by rounding, which must not break ties
    return tuple(part.flatten(2).gather(2, indices.flatten(2)).view(indices.shape) for part in parts)


def group_part(f, r, q, b):
    return ((f(r + b) - f(b)) + (f(r + q + b) - f(q + b))) / 2


def decompose(layer, beta, gamma, apart=None):
    """Equations 5 to 11; with `apart`, the bias as a third part, Supplement S7's variant."""
    parts = (beta, gamma) if apart is None else (beta, gamma, apart)
    if isinstance(layer, nn.Sequential):
        for child in layer:
            parts = decompose(child, *parts)
        return parts
    if isinstance(layer, Residual):
        return tuple(a + b for a, b in zip(decompose(layer.main, *parts), decompose(layer.skip, *parts), strict=True))
    if isinstance(layer, Branches):
        return tuple(torch.cat(same, 1) for same in zip(*(decompose(b, *parts) for b in layer.branches), strict=True))
    if isinstance(layer, (nn.Linear, nn.Conv1d, nn.Conv2d, nn.BatchNorm1d, nn.BatchNorm2d)):
        *parts, bias = weighted(layer, *parts)
        return share_bias(*parts, bias) if apart is None else (*parts[:2], parts[2] + bias)
    if isinstance(layer, RECTIFIERS):

        def f(value):
            return layer(value.clone())

        if apart is None:
            return f(beta), f(beta + gamma) - f(beta)
        part = group_part(f, beta, gamma, apart)
        return part, f(sum(parts)) - part, torch.zeros_like(part)
    if "MaxPool" in type(layer).__name__:
        return winners(layer, sum(parts), *parts)
    return tuple(layer(part) for part in parts)


def two_term(f, a, r, beta):
    """The three parts after any operation f. Each argument is a tuple with one entry for each of f's inputs."""
    alone, without = f(*map(torch.add, r, beta)), f(*map(torch.sub, a, beta))
    whole, reference = f(*(part.clone() for part in a)), f(*(part.clone() for part in r))
    return whole, reference, ((alone - reference) + (whole - without)) / 2


def against_reference(layer, a, r, beta):
    """The reference rule: the input's pass, the reference's pass and β, all three through one layer."""
    if isinstance(layer, nn.Sequential):
        for child in layer:
            a, r, beta = against_reference(child, a, r, beta)
        return a, r, beta
    if isinstance(layer, Residual):
        return tuple(map(torch.add, *(against_reference(path, a, r, beta) for path in (layer.main, layer.skip))))
    if isinstance(layer, Branches):
        paths = (against_reference(branch, a, r, beta) for branch in layer.branches)
        return tuple(torch.cat(same, 1) for same in zip(*paths, strict=True))
    if isinstance(layer, Joined):
        return two_term(layer.join, *zip(*(against_reference(path, a, r, beta) for path in layer.paths), strict=True))
    if isinstance(layer, (nn.Linear, nn.Conv1d, nn.Conv2d, nn.BatchNorm1d, nn.BatchNorm2d)):
        return layer(a), layer(r), weighted(layer, beta)[0]
    return two_term(layer, (a,), (r,), (beta,))  # For a linear layer without a bias, this is the layer applied to β.


@torch.no_grad()
def reference_scores(layers, x, reference, masks):
    """`x` and `reference` are what the layers take, without the batch axis, and each mask is broadcastable to them."""
    layers, x, reference = copy.deepcopy(layers).double().eval(), x.double()[None], reference.double()[None]
    return np.stack([against_reference(layers, x, reference, mask * (x - reference))[2][0] for mask in masks])


@torch.no_grad()
def image_scores(model, x, masks, s7=False):
    model, x = copy.deepcopy(model).double().eval(), x.double()[None]
    apart = (torch.zeros_like(x),) if s7 else ()
    return np.stack([decompose(model, x * mask, x * ~mask, *apart)[0][0] for mask in torch.as_tensor(masks)])


def lstm_direction(lstm, suffix, beta, gamma, inside):
    """Murdoch, Liu and Yu's recurrence over (steps, features)."""
    w, v = getattr(lstm, f"weight_ih{suffix}"), getattr(lstm, f"weight_hh{suffix}")
    b = getattr(lstm, f"bias_ih{suffix}") + getattr(lstm, f"bias_hh{suffix}") if lstm.bias else w[:, 0] * 0
    beta_h = gamma_h = beta_c = c = torch.zeros(lstm.hidden_size, dtype=torch.float64)
    betas, gammas = [], []
    for t in range(len(beta)):
        r, q = w @ beta[t] + v @ beta_h, w @ gamma[t] + v @ gamma_h
        gates = zip(
            (torch.sigmoid, torch.sigmoid, torch.tanh, torch.sigmoid), *(z.chunk(4) for z in (r, q, b)), strict=True
        )
        (Ri, Bi, i), (Rf, Bf, f), (Rg, Bg, g), (_, _, o) = (
            (group_part(act, r, q, b), act(b), act(r + q + b)) for act, r, q, b in gates
        )
        beta_c = (Rf + Bf) * beta_c + Ri * (Rg + Bg) + Bi * Rg + (Bi * Bg if inside[t] else 0)
        c = f * c + i * g
        beta_h = o * (beta_c.tanh() + c.tanh() - (c - beta_c).tanh()) / 2
        gamma_h = o * c.tanh() - beta_h
        betas.append(beta_h)
        gammas.append(gamma_h)
    return torch.stack(betas), torch.stack(gammas)


def lstm_outputs(lstm, beta, gamma, inside):
    for layer in range(lstm.num_layers):
        parts = lstm_direction(lstm, f"_l{layer}", beta, gamma, inside)
        if lstm.bidirectional:
            back = lstm_direction(lstm, f"_l{layer}_reverse", beta.flip(0), gamma.flip(0), inside.flip(0))
            parts = (torch.cat([ahead, behind.flip(0)], 1) for ahead, behind in zip(parts, back, strict=True))
        beta, gamma = parts
    return beta, gamma


@torch.no_grad()
def text_scores(model, ids, masks, middle):
    """For a model with `embed` and `head`. `middle(model, beta, gamma, mask)` leads from (T, D) to the head's input."""
    model = copy.deepcopy(model).double().eval()
    vectors, rows = model.embed(ids), []
    for mask in torch.as_tensor(masks):
        parts = middle(model, vectors * mask[:, None], vectors * ~mask[:, None], mask)
        rows.append(decompose(model.head, *(part.reshape(1, -1) for part in parts))[0][0])
    return np.stack(rows)
