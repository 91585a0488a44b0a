import base64
import io
import re

import numpy as np
from PIL import Image

from explain.drawing import colours
from explain.engine.layers import LayerSplit
from explain.render.layers import draw_layers


def pixels(html):
    data = base64.b64decode(re.search('base64,(.*?)"', html)[1])
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))


def test_channels_are_summed_and_beta_and_gamma_share_a_scale():
    beta, gamma = np.zeros((2, 1, 3, 2, 4))
    beta[0, :, 0, 1], gamma[0, 0, 1, 3] = 2, -6
    (figure,) = draw_layers([LayerSplit("conv2d", beta, gamma)], None)

    assert figure.scale == 6
    np.testing.assert_array_equal(pixels(figure.beta), colours.rgb([[0, 1, 0, 0], [0, 0, 0, 0]]))
    np.testing.assert_array_equal(pixels(figure.gamma), colours.rgb([[0, 0, 0, 0], [0, 0, 0, -1]]))


def test_a_text_layer_is_drawn_by_position_wherever_its_channels_are():
    shapes = {"input": (1, 2, 5), "conv1d": (1, 2, 4), "relu": (1, 2, 4)}
    layers = [LayerSplit(name, np.ones(shape), np.ones(shape)) for name, shape in shapes.items()]
    embedded, *convolved = draw_layers(layers, ["<i>", "good"])

    assert re.findall('">([^<]*)</b>', embedded.beta) == ["&lt;i&gt;", "good"]
    assert [pixels(each.beta).shape[:2] for each in convolved] == [(1, 4), (1, 4)]
