"""Contextual decomposition of one direction of one LSTM layer (Murdoch, Liu and Yu, 2018).

A gate f with pre-activation a = r + q + b (group, rest, bias) has the bias part B = f(b) and the group part
R = (f(r + b) - f(a - r) + f(a) - f(b)) / 2. Only r differs between groups. With the gates i, f, g and o:

    βc = (Rf + Bf) βc + Ri (Rg + Bg) + Bi Rg + (Bi Bg if the token is in the group)
    βh = o (tanh(βc) + tanh(c) - tanh(c - βc)) / 2
"""

import torch
from torch import Tensor


class Recurrence:
    def __init__(self, inputs: Tensor, hidden: Tensor, cell: Tensor, *weights: Tensor) -> None:
        """Runs the undecomposed layer on (steps, features), to keep its gates and cells."""
        from_input, from_hidden, *biases = weights
        size = len(hidden)
        bias = biases[0] + biases[1] if biases else inputs.new_zeros(4 * size)
        outside = torch.addmm(bias, inputs, from_input.T)
        state = (hidden.view(1, 1, -1), cell.view(1, 1, -1))
        self.hidden = torch.lstm(inputs[:, None], state, weights, bool(biases), 1, 0.0, False, False, False)[0][:, 0]
        gates = torch.addmm(outside, torch.cat([hidden[None], self.hidden[:-1]]), from_hidden.T)
        # tanh(x) = 2 sigmoid(2x) - 1, so one sigmoid serves the three gates once g's rows are doubled.
        double = torch.cat([bias.new_ones(2 * size), bias.new_full((size,), 2)])
        self._from_input = (from_input[: 3 * size].T * double).contiguous()
        self._from_hidden = (from_hidden[: 3 * size].T * double).contiguous()
        self._bias, self._gates = bias[: 3 * size] * double, gates[:, : 3 * size] * double
        active, resting = self._gates.sigmoid(), self._bias.sigmoid()
        added, cells = active[:, :size] * (2 * active[:, 2 * size :] - 1), []
        for new, forget in zip(added, active[:, size : 2 * size], strict=True):
            cells.append(cell := torch.addcmul(new, forget, cell))
        self._cells, self._scale = cells, double / 2
        self._offsets = (active + resting) * self._scale - (double - 1)
        self._biases = resting[:size] * (2 * resting[2 * size :] - 1)
        self._half_output = gates[:, 3 * size :].sigmoid() / 2

    def split(
        self, inputs: Tensor, inside: Tensor, hidden: Tensor | None, cell: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """β of the hidden states (groups, steps, size) and of the last cell, from β of the inputs and first states.

        `inside` is (groups, steps): 1 where the step's token is in the group.
        """
        count, steps, _ = inputs.shape
        size = len(self._biases)
        outputs = inputs.new_zeros(steps, count, size)
        hidden = inputs.new_zeros(count, size) if hidden is None else hidden
        cell = inputs.new_zeros(count, size) if cell is None else cell
        outside = inputs.transpose(0, 1) @ self._from_input
        lacking = (inside.T[:, :, None] - 1) * self._biases
        for step in range(steps):
            part = torch.addmm(outside[step], hidden, self._from_hidden)
            change = (part + self._bias).sigmoid_().sub_((self._gates[step] - part).sigmoid_())
            i, f, g = torch.addcmul(self._offsets[step], change, self._scale).chunk(3, 1)  # R + B of each gate
            cell = torch.addcmul(lacking[step], i, g).addcmul_(f, cell)
            change = cell.tanh().add_((cell - self._cells[step]).tanh_())
            hidden = torch.addcmul(self.hidden[step] / 2, change, self._half_output[step], out=outputs[step])
        return outputs.transpose(0, 1), cell
