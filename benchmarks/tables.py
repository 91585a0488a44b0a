"""The built-in MLP beside logistic regression, on the two tables in XAISTUDY_TEST_DATA: python -m benchmarks.tables"""

import os
from pathlib import Path
from statistics import fmean

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from explain.data import Dataset, read_dataset
from explain.modalities.table.columns import Schema
from explain.models import train
from explain.readers.tables import column_names

LABELS = {"adult.csv.gz": "income", "german_credit.csv": "risk"}


def accuracies(dataset: Dataset, seed: int) -> tuple[float, float]:
    held_out = dataset.held_out
    predicted = train("mlp", dataset, seed=seed).probabilities(held_out.inputs).argmax(1)
    categories = [column.header for column in Schema.from_json(dataset.schema).columns if column.categories]
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), categories), remainder=StandardScaler())
    linear = make_pipeline(encode, LogisticRegression(max_iter=2000))
    linear.fit(pd.DataFrame(dataset.train.inputs), dataset.train.labels)
    return fmean(predicted == held_out.labels), linear.score(pd.DataFrame(held_out.inputs), held_out.labels)


def main() -> None:
    print("| Data | mlp | Logistic regression |\n| --- | --- | --- |")
    for name, label in LABELS.items():
        path = Path(os.environ["XAISTUDY_TEST_DATA"]) / "tables" / name
        features = [column for column in column_names(path) if column != label]
        runs = [accuracies(read_dataset(path, features=features, label=label, seed=seed), seed) for seed in range(3)]
        ours, theirs = map(fmean, zip(*runs, strict=True))
        print(f"| {name} | {ours:.1%} | {theirs:.1%} |")


if __name__ == "__main__":
    main()
