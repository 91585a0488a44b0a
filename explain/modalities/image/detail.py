"""The researcher's view of an image, after Figure 3 of Singh, Murdoch and Yu (2019)."""

import io
from typing import Any

import numpy as np
from matplotlib import colormaps, figure
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from numpy.typing import NDArray

from explain.drawing import colours
from explain.drawing.figure import DENSITY, Figure, Style
from explain.drawing.shades import MAX_MAPS, unit_scores
from explain.explanation import Explanation
from explain.modalities.image.levels import MAX_LEVELS, chosen_levels, percentile_scale, to_pixels
from explain.results import Attribution, Group

_PANEL, _ROW, _MARGIN = 150, 180, 90
_DPI = 100
_TEXT: dict[str, Any] = {"fontsize": 8, "parse_math": False}


def plotted(explanation: Explanation, result: Attribution) -> Figure:
    """Heat maps with logits; then groups, each in a colour of its own; then those groups' scores for each class."""
    image = explanation.image
    assert image is not None
    maps, levels = unit_scores(explanation, result), chosen_levels(result.levels, MAX_LEVELS)
    names, scale = explanation.class_names[:MAX_MAPS], percentile_scale(maps, Style().full_colour_at)
    rows, columns = 3 if levels else 1, max(1 + len(maps), len(levels))
    width, height = columns * _PANEL + _MARGIN, rows * _ROW + 30
    page = figure.Figure((width / _DPI, height / _DPI), layout="constrained")
    page.suptitle(f"{result.method}, predicted: {explanation.prediction}", **_TEXT | {"fontsize": 9})
    axes = page.subplots(rows, columns, squeeze=False)
    for unused in (*axes[0, 1 + len(maps) :], *axes[1:, len(levels) :].flat):
        unused.set_axis_off()

    _show(axes[0, 0], "Input", image, cmap="gray", vmin=0, vmax=255)
    titles = [
        f"{_short(name, 22)}\nlogit {result.logits[t]:.2f}" for name, t in zip(names, result.targets, strict=False)
    ]
    lowest = -1 if result.signed else 0
    scale_colours = ListedColormap(colours.rgb(np.linspace(lowest, 1, 255), result.signed) / 255)
    for ax, title, scores in zip(axes[0, 1:], titles, maps, strict=False):
        title = " − ".join(_short(name, 12) for name in names[:2]) if explanation.contrast and result.signed else title
        pixels = to_pixels(scores, result.unit, image.shape)
        _show(ax, title, pixels, cmap=scale_colours, vmin=lowest * scale, vmax=scale)
    page.colorbar(ax.images[0], ax.inset_axes((1.06, 0, 0.06, 1))).ax.tick_params(labelsize=7)

    for column, level in enumerate(levels):
        _groups(axes[1, column], axes[2, column], level, image, result.unit, names)
        if column:
            axes[2, column].sharey(axes[2, 0])
            axes[2, column].tick_params(labelleft=False)
        else:
            axes[2, column].set_ylabel("Group score", **_TEXT)
    for ax in axes[2:, :1].flat:
        ax.autoscale()
    file = io.BytesIO()
    page.savefig(file, format="png", dpi=_DPI * DENSITY, metadata={"Software": None})
    return Figure(None, file.getvalue(), width, height)


def _short(name: str, length: int) -> str:
    return name if len(name) <= length else name[: length - 1] + "…"


def _show(ax: Axes, title: str, pixels: NDArray[Any], **style: Any) -> None:
    ax.imshow(pixels, **style)
    ax.set_title(title, **_TEXT)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_color("#c4c8ce")


def _groups(
    picture: Axes, plot: Axes, level: tuple[Group, ...], image: NDArray[np.uint8], unit: int, names: tuple[str, ...]
) -> None:
    grey = image.reshape(*image.shape[:2], -1).mean(axis=2, keepdims=True) / 255
    pixels = np.repeat(0.6 + 0.4 * grey, 3, axis=2)
    # Largest first, so that a growing group tends to keep its colour from level to level.
    for number, group in enumerate(sorted(level, key=lambda group: -group.mask.sum())):
        colour = colormaps["tab10"](number % 10)[:3]
        inside = to_pixels(group.mask.astype(float), unit, image.shape) > 0
        pixels[inside] = 0.75 * np.array(colour) + 0.25 * grey[inside]
        plot.plot(group.scores[: len(names)], "o-", color=colour, markersize=3, linewidth=1)
    _show(picture, f"{len(level)} group{'s' * (len(level) > 1)}", pixels)
    plot.axhline(0, color="#c4c8ce", linewidth=0.8, zorder=0)
    slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if max(map(len, names)) > 3 else {}
    plot.set_xticks(range(len(names)), [_short(name, 12) for name in names], **_TEXT | slant)
    plot.tick_params(labelsize=7)
    plot.spines[["top", "right"]].set_visible(False)
