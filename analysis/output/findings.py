"""Tables and plots of an automatic evaluation, from the JSON that `explain.evaluation` gives."""

import base64
import textwrap
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.output.drawing import colour, render, shortened
from analysis.output.table import Column, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARKERS = "os^Dv<>PX"


def finding_tables(evaluation: Mapping[str, Any]) -> list[Table]:
    return [_table(**table) for table in evaluation["tables"]]


def with_pictures(evaluation: Mapping[str, Any]) -> dict[str, Any]:
    """Each plot gains a "png" in base64, unless it has one."""
    plots = [plot if "png" in plot else plot | {"png": _picture(plot)} for plot in evaluation["plots"]]
    return {**evaluation, "plots": plots}


def finding_files(evaluation: Mapping[str, Any]) -> dict[str, bytes]:
    """NAME-1.csv and so on for the tables, and NAME-1.png and so on for the plots."""
    name, plots = evaluation["name"], with_pictures(evaluation)["plots"]
    files = {f"{name}-{n}.csv": table.to_csv(simulated=False) for n, table in enumerate(finding_tables(evaluation), 1)}
    return files | {f"{name}-{n}.png": base64.b64decode(plot["png"]) for n, plot in enumerate(plots, 1)}


def _table(title: str, columns: list[str], rows: list[list[Any]], note: str, decimals: int) -> Table:
    def number(value: float) -> str:
        return f"{value:z.{decimals}f}" if isinstance(value, float) else str(value)

    has_text = [any(isinstance(row[place], str) for row in rows) for place in range(len(columns))]
    shown = [Column(name, None if text else number) for name, text in zip(columns, has_text, strict=True)]
    return Table(title, shown, rows, note)


def _picture(plot: Mapping[str, Any]) -> str:
    height = 4.0 if plot["kind"] == "lines" else 1.5 + len(plot["places"]) * (0.1 + 0.16 * len(plot["series"]))
    return base64.b64encode(render(partial(_draw, plot), (8, min(height, 40)), False, ["png"])["png"]).decode()


def _draw(plot: Mapping[str, Any], figure: "Figure") -> None:
    figure.set_layout_engine("constrained")
    axes, places, drawn = figure.subplots(), plot["places"], []
    thickness = 0.8 / len(plot["series"])
    for number, (name, values) in enumerate(plot["series"].items()):
        heights, style = np.array(values, float), {"color": colour(number), "marker": MARKERS[number % len(MARKERS)]}
        if plot["kind"] == "lines":
            style = {"color": "black", "linestyle": "--"} if name == plot["chance"] else style
            drawn += axes.plot(places, heights, markersize=4, **style)  # type: ignore[arg-type]
        else:
            middles = np.arange(len(places)) - 0.4 + (number + 0.5) * thickness
            drawn.append(axes.barh(middles, heights, thickness, color=colour(number)))  # type: ignore[arg-type]
    if plot["kind"] == "lines":
        axes.set(xlabel=plot["place_label"], ylabel=plot["value_label"])
    else:
        axes.set_yticks(range(len(places)), [shortened(place, 60) for place in places])
        axes.set(xlabel=plot["value_label"], ylim=(len(places) - 0.5, -0.5))
    figure.suptitle(textwrap.fill(shortened(plot["title"], 200), 90), weight="bold")
    if len(drawn) > 1:
        axes.legend(drawn, [shortened(name, 60) for name in plot["series"]], loc="upper left", bbox_to_anchor=(1, 1))
