"""The public Python functions, on a usual input and on one ten times as large: python -m benchmarks.functions"""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

import analysis
import explain
from analysis.output import write_files
from benchmarks.measuring import duration, timed
from benchmarks.reviews import write_reviews
from explain import evaluation, models, render
from explain.data import read_dataset
from explain.examples import explain_example
from explain.methods import METHODS, NAMES
from explain.modalities.image.networks import SmallCNN


def table_work(folder: Path, scale: int) -> Iterator[tuple[str, Callable[[], Any]]]:
    features = [f"feature{number}" for number in range(10 * scale)]
    numbers = np.random.default_rng(0).normal(size=(2000, len(features)))
    rows = np.column_stack([numbers, numbers[:, 0] * numbers[:, 1] > numbers[:, 2]])
    np.savetxt(folder / "rows.csv", rows, "%.3g", ",", header=",".join([*features, "label"]), comments="")
    read = partial(read_dataset, folder / "rows.csv", features=features, label="label")
    yield "`read_dataset` | 10 features", read
    dataset = read()
    yield "`train`, MLP | 10 features", partial(models.train, "mlp", dataset, seed=0)
    mlp, row = models.train("mlp", dataset, seed=0), dataset.held_out.inputs[0]
    for method in (name for name in NAMES if METHODS[name].suits("table")):
        yield f"`explain_example`, {method} | 10 features", partial(explain_example, mlp, row, method)


def work(folder: Path, scale: int) -> Iterator[tuple[str, Callable[[], Any]]]:
    table = write_reviews(folder / "reviews.csv", 2000 * scale)
    yield "`read_dataset` | 2,000 rows", partial(read_dataset, table)
    dataset = read_dataset(table)
    yield "`train`, LSTM, 2 epochs | 2,000 rows", partial(models.train, "lstm", dataset, seed=0, epochs=2)
    lstm, cnn = (models.train(name, dataset, seed=0, epochs=n) for name, n in (("lstm", 2), ("textcnn", 1)))
    yield "`weaken_by` | 400 held-out rows", partial(models.weaken_by, lstm, 0.06, dataset, seed=0)
    yield "`Classifier.probabilities` | 400 texts", partial(lstm.probabilities, dataset.held_out.inputs)

    text = " ".join(" ".join(dataset.held_out.inputs).split()[: 20 * scale])
    side = round(28 * scale**0.5)
    network, image = SmallCNN(3, side, side, 10), torch.randn(3, side, side)
    for method in (name for name in NAMES if METHODS[name].suits("text")):
        classifier = cnn if method == "lrp" else lstm
        yield f"`explain_example`, {method} | 20 words", partial(explain_example, classifier, text, method)
    for method in NAMES:
        unit = 3 if method == "shap" else 1  # It takes at most 2,000 units.
        yield f"`attribute`, {method} | 28 × 28 pixels", partial(explain.attribute, network, image, method, unit=unit)
    masks = np.random.default_rng(0).random((100 * scale, 32, 32)) < 0.2
    small = SmallCNN(3, 32, 32, 10), torch.randn(3, 32, 32)
    yield "`group_scores` | 100 groups", partial(explain.group_scores, *small, masks)
    yield "`render.draw`, acd | 20 words", partial(render.draw, explain_example(lstm, text, "acd"))
    yield from table_work(folder, scale)
    for name in ("deletion", "top_phrases", "document_embeddings", "column_removal", "filter_removal"):
        classifier = lstm if name in ("deletion", "top_phrases") else cnn
        yield (
            f"`evaluation.run`, {name} | 30 texts",
            partial(evaluation.run, name, classifier, dataset, examples=30 * scale),
        )

    person, item, method = np.indices((100 * scale, 20, 4)).reshape(3, -1)
    responses = {
        "participant": person,
        "item": item,
        "method": method,
        "value": np.random.default_rng(0).integers(2, size=len(item)),
    }
    responses |= {"dataset": ["reviews"] * len(item), "task": ["choose_model"] * len(item)}
    yield "`analysis.analyze` | 100 participants", partial(analysis.analyze, responses)
    yield "`write_files` | 100 participants", partial(write_files, analysis.analyze(responses), folder, "A study")


def main() -> None:
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        usual, large = ({title: timed(each)[0] for title, each in work(Path(folder), scale)} for scale in (1, 10))
    print("| Function | Usual input | Time | Ten times the input |\n| --- | --- | --- | --- |")
    for title, seconds in usual.items():
        print(f"| {title} | {duration(seconds)} | {duration(large[title])} |")


if __name__ == "__main__":
    main()
