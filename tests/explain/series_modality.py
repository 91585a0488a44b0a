"""A toy fourth modality, which test_new_modality.py drops into a copy of explain/modalities.

An input is a series of numbers. A unit is one step, and the reference is the training data's mean.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from explain.drawing.figure import HEIGHT, WIDTH, Figure
from explain.drawing.key import Key
from explain.drawing.shades import largest, unit_scores
from explain.explanation import Feature
from explain.modalities.base import Architecture, Modality, Prepared, Schedule
from explain.readers.files import TextFile
from explain.readers.formats import Format, KnownBy


def read_series(found, source, options):
    """Below the line "@series", each line is such as "0.1 0.7 0.3:label"."""
    _, *lines = TextFile.of(source.main_file().read(), source.name, options.encoding).lines()
    for number, line in enumerate(lines, 2):
        values, _, label = line.strip().partition(":")
        found.inputs.append([float(value) for value in values.split()])
        found.add(values.encode(), label, f"line {number}", None)


@dataclass(frozen=True)
class Centring:
    mean: float
    steps: int
    modality: ClassVar[str] = "series"

    @classmethod
    def fit(cls, inputs, schema=None):
        return cls(float(np.mean(inputs)), len(inputs[0]))

    @property
    def sizes(self):
        return {"columns": self.steps}

    def __call__(self, raw):
        steps = tuple(Feature(f"step {step}", str(value)) for step, value in enumerate(raw))
        return Prepared(np.array(raw, np.float32) - self.mean, features=steps)


class SeriesModality(Modality):
    name, noun, units = "series", "series", "steps"
    raw_type, preparer = list, Centring
    formats = (
        Format("series", KnownBy.CONTENTS, lambda source, _: source.main_file().start()[:7] == b"@series", read_series),
    )
    architectures: ClassVar = {
        "series_mlp": Architecture(
            "series", "For series", "explain.modalities.table.networks.MLP", (Schedule(1e-2, 16, epochs=20),) * 2
        )
    }

    def read(self, content):
        return [float(value) for value in content.split()]

    def write(self, raw):
        return " ".join(map(str, raw))

    @staticmethod
    def shown_shades(explanation, result, style):
        scores = unit_scores(explanation, result)[0]
        return {"steps": scores / largest(scores)}

    @staticmethod
    def draw(explanation, style):
        result = explanation.attribution
        shades = SeriesModality.shown_shades(explanation, result, style)["steps"] if result else [0] * 6
        cells = zip(explanation.features, shades, strict=True)
        html = "".join(f'<b style="{Key().paint(shade)}">{step.value}</b>' for step, shade in cells)
        return Figure(f'<div class="series">{html}</div>', None, WIDTH, HEIGHT)
