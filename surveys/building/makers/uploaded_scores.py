from typing import Any, BinaryIO

from surveys.building.loading import load_explanation
from surveys.building.uploaded import read_results
from surveys.jobs.recipes import Progress


def make(inputs: dict[str, Any], out: BinaryIO, progress: Progress) -> dict[str, Any]:
    results = read_results(inputs["file"], inputs["name"])
    explanation = results.fill(inputs["figure"], load_explanation(inputs["blank"]))
    out.write(explanation.to_bytes())
    return {"prediction": explanation.prediction}
