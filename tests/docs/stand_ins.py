"""Small files under the names of the large data and the pretrained model that the manual uses."""

import csv
import gzip
import json
import struct

import numpy as np
import torch
import transformers
from PIL import Image

from explain.models import from_hub


def sentences(small_data, count):
    with (small_data / "sentences.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[1:]
    return [rows[number] for number in np.random.default_rng(0).permutation(len(rows))[:count]]


def write_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def write_treebank(folder, small_data, train, dev, test):
    def tree(text, label):
        words = "".join(f" (2 {word})" for word in text.replace("(", "").replace(")", "").split())
        return f"({4 if label == 'positive' else 0}{words})\n"

    trees = [tree(*row) for row in sentences(small_data, train + dev + test)]
    folder.mkdir(parents=True)
    for name, part in {"train": trees[:train], "dev": trees[train:][:dev], "test": trees[-test:]}.items():
        (folder / f"{name}.txt").write_text("".join(part), "utf-8")


def write_mnist(folder, small_data, train, test):
    """The digits are halved to 14 pixels a side, which makes their hierarchies ten times quicker."""
    rows = np.random.default_rng(0).permutation(np.loadtxt(small_data / "digits.csv", np.uint8, delimiter=","))
    folder.mkdir(parents=True)
    for name, part in {"train": rows[:train], "t10k": rows[-test:]}.items():
        pixels = part[:, :-1].reshape(-1, 28, 28)[:, ::2, ::2]
        (folder / f"{name}-images-idx3-ubyte").write_bytes(struct.pack(">4I", 0x803, *pixels.shape) + pixels.tobytes())
        (folder / f"{name}-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, len(part)) + part[:, -1].tobytes())


def write_pretrained_model(cache, name, photographs):
    """A tiny network of random weights in the hub's cache, and pictures of which it gets about 70% right."""
    repository, commit = cache / f"models--{name.replace('/', '--')}", "0" * 40
    folder = repository / "snapshots" / commit
    (repository / "refs").mkdir(parents=True)
    (repository / "refs/main").write_text(commit)
    torch.manual_seed(0)
    sizes = {"embedding_size": 16, "hidden_sizes": [16], "depths": [1], "layer_type": "basic"}
    model = transformers.ResNetForImageClassification(transformers.ResNetConfig(id2label={0: "cat", 1: "dog"}, **sizes))
    model.save_pretrained(folder)
    processor = {"image_processor_type": "ViTImageProcessor", "size": 8}
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))

    rng = np.random.default_rng(0)
    pictures = [Image.fromarray(each) for each in rng.integers(256, size=(400, 8, 8, 3), dtype=np.uint8)]
    log_odds = np.diff(np.log(from_hub(folder).probabilities(pictures))).ravel()
    model.classifier[1].bias.data[1] -= float(np.median(log_odds))
    model.save_pretrained(folder)
    for number, is_dog in enumerate((log_odds > np.median(log_odds)) ^ (rng.random(len(pictures)) < 0.3)):
        (label := photographs / ("dog" if is_dog else "cat")).mkdir(parents=True, exist_ok=True)
        pictures[number].save(label / f"{number}.png")
