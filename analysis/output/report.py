"""report.html: one file, with no script and no outside request."""

import base64
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from analysis.output.cell_plots import draw_cells
from analysis.output.drawing import FORMATS, Picture
from analysis.output.figures import draw_figures
from analysis.output.sections import Section, further_sections, result_sections
from analysis.output.table import SIMULATED
from analysis.results import Results
from analysis.wording import counted, sentence_case

MAX_ROWS = 200


def draw_pictures(results: Results, formats: Sequence[str] = FORMATS) -> list[Picture]:
    return [*draw_figures(results, formats), *draw_cells(results, formats)]


def render_report(
    results: Results,
    title: str,
    *,
    sections: Sequence[Section] = (),
    methods: str = "",
    pictures: Sequence[Picture] | None = None,
) -> str:
    """`methods` describes the study; a paragraph on the analysis follows it. `pictures` saves drawing them again."""
    environment = Environment(
        loader=PackageLoader("analysis.output"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.globals.update(
        counted=counted, sentence_case=sentence_case, svg_url=svg_url, MAX_ROWS=MAX_ROWS, MARK=SIMULATED
    )
    everything = [*result_sections(results), *further_sections(results, sections, methods)]
    pictures = draw_pictures(results, ["svg"]) if pictures is None else pictures
    # A figure that no section claims covers several, and follows the summary.
    places = {section.picture: n for n, section in enumerate(everything)}
    return environment.get_template("report.html").render(
        title=title,
        results=results,
        sections=everything,
        pictures=[(places.get(picture.name), picture) for picture in pictures],
    )


def svg_url(picture: Picture) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture.files["svg"]).decode()
