"""A new modality is one module: nothing else has to list it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import explain
from explain.drawing import colours

FROM_FILE_TO_FIGURE = """
import json, sys
from pathlib import Path

from explain import render
from explain.data import Dataset, read_dataset
from explain.explanation import Explanation
from explain.models.catalog import ARCHITECTURES

with open("dataset", "wb") as file:
    read_dataset(Path("spikes.txt")).save(file)
dataset = Dataset.load(Path("dataset"))
facts = dataset.summary() | {"architectures": list(ARCHITECTURES), "needed_torch": "torch" in sys.modules}

from explain.examples import explain_example
from explain.models import Classifier, train

with open("model", "wb") as file:
    train("series_mlp", dataset, seed=0).save(file)
stored = explain_example(Classifier.load(Path("model")), [0.0, 0.1, 0.0, 3.0, 0.1, 0.0], "acd").to_bytes()
explanation = Explanation.from_bytes(stored)
print(json.dumps(facts | {"prediction": explanation.prediction, "html": render.draw(explanation).html}))
"""


def test_a_module_in_the_folder_is_read_trained_on_explained_and_drawn(tmp_path):
    shutil.copytree(Path(explain.__file__).parent, tmp_path / "explain")
    shutil.copy(Path(__file__).with_name("series_modality.py"), tmp_path / "explain/modalities/series.py")
    series = np.random.default_rng(0).normal(0, 0.1, (60, 6)).round(2)
    series[::2, 3] += 3
    lines = [f"{' '.join(map(str, row))}:{'spike' if row[3] > 1 else 'flat'}" for row in series]
    (tmp_path / "spikes.txt").write_text("\n".join(["@series", *lines]))

    printed = subprocess.check_output(
        [sys.executable, "-c", FROM_FILE_TO_FIGURE], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )

    facts = json.loads(printed)
    assert (facts["modality"], facts["needed_torch"], facts["prediction"]) == ("series", False, "spike")
    assert facts["counts"] == {name: {"train": 24, "held_out": 6} for name in ("flat", "spike")}
    assert f"{facts['preview'][0]['text']}:flat" in lines
    assert "series_mlp" in facts["architectures"]
    assert facts["html"].startswith('<div class="series">')
    assert re.findall(rf"{colours.css(1)}[^>]*>([^<]*)", facts["html"]) == ["3.0"]
