"""What the colours of a figure amount to, for the researcher who reviews it."""

import numpy as np

from explain.drawing.shades import Shades
from explain.explanation import Explanation
from explain.modalities import MODALITIES

FLAGS = {
    "blank": "is blank, or nearly",
    "solid": "is nearly all one colour",
    "contradiction": "has a hierarchy whose top speaks against the model's prediction",
}
_VISIBLE = 0.25
_LEAST_VISIBLE_SHARE = 0.01
_SOLID_SHARE, _SOLID_SPREAD = 0.9, 0.3
_FEW_UNITS = 4
"""So few may well all have one colour."""


def saturation(shades: Shades) -> float:
    return float(np.abs(np.concatenate([layer.ravel() for layer in shades.values()])).mean())


def flags(explanation: Explanation, shades: Shades) -> tuple[str, ...]:
    cells = np.concatenate([layer.ravel() for layer in shades.values()])
    visible, middle = np.abs(cells) >= _VISIBLE, np.median(cells)
    # One coloured word or bar is plain to see, however many others there are. A few coloured pixels are not.
    is_map = next(iter(shades.values())).ndim == 2
    near_middle = np.abs(cells - middle) <= _SOLID_SPREAD / 2
    found = {
        "blank": visible.mean() < _LEAST_VISIBLE_SHARE if is_map else not visible.any(),
        "solid": cells.size > _FEW_UNITS and abs(middle) >= _VISIBLE and near_middle.mean() >= _SOLID_SHARE,
        "contradiction": MODALITIES[explanation.modality].scores_back_prediction and _contradicts(explanation, shades),
    }
    return tuple(flag for flag, applies in found.items() if applies)


def difference(first: Shades, second: Shades) -> float:
    pairs = [(first.get(key, 0.0), second.get(key, 0.0)) for key in first | second]
    colour = sum(np.sum(np.abs(one) + np.abs(other)) for one, other in pairs)
    return float(sum(np.sum(np.abs(one - other)) for one, other in pairs) / colour) if colour else 0.0


def _contradicts(explanation: Explanation, shades: Shades) -> bool:
    """Whether the last and coarsest step of a hierarchy speaks against the predicted class."""
    if not (explanation.attribution and explanation.attribution.levels):
        return False
    total = list(shades.values())[-1].sum()
    if explanation.prediction == explanation.class_names[0]:
        return bool(total < 0)
    return bool(explanation.contrast and explanation.prediction == explanation.class_names[1] and total > 0)
