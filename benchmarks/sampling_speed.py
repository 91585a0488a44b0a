"""SHAP and LIME beside Captum, `shap` and `lime`: python -m benchmarks.sampling_speed [--large] [--only WORD]

Each peer gets a fixed number of samples. Ours gets the fewest, from a ladder, with which its error is no larger, and
both are then timed on the model. The error is the root mean square distance from the true values over several seeds,
as a share of their size. The true values come from every subset, or with --large from twelve times the peers' samples.
"""

import argparse
import contextlib
import gzip
import io
import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import shap
import torch
from captum import attr
from captum._utils.models.linear_model import SkLearnRidge
from lime.lime_image import LimeImageExplainer
from PIL import Image
from sklearn.linear_model import Ridge
from torch import Tensor, nn

import explain
from benchmarks.explain_models import photograph_file, review_lstm
from benchmarks.measuring import duration, timed
from explain.data import read_dataset
from explain.models import from_hub, train

Game = Callable[[np.ndarray], np.ndarray]
"""From masks of the units that are kept, (masks, units), to one logit each."""
SHORT = "A dull film that never quite earns its clever and moving ending"
LONG = "Although the plot is not very original, the actors make this a warm and surprisingly funny little film."
LADDER = [step / 16 for step in (*range(1, 13), 14, 16, 24, 32)]
"""Our samples, as a share of the peers'."""
RIDGE, WIDTH = 0.001, 0.5
TEST_DATA = os.environ.get("XAISTUDY_TEST_DATA")


@dataclass(frozen=True)
class Case:
    units: int
    ours: Callable[..., Any]
    """Takes a method's name and options."""
    game: Game
    """The model as the peers call it."""
    samples: int


def batched(forward: Callable[[Tensor], Tensor], size: int) -> Game:
    @torch.no_grad()
    def game(masks: np.ndarray) -> np.ndarray:
        return torch.cat([forward(part) for part in torch.tensor(masks, dtype=torch.float32).split(size)]).numpy()

    return game


def text_case(classifier: Any, text: str, batch: int, samples: int) -> Case:
    prepared, model = classifier.prepare(text), classifier.module
    owners = torch.tensor(prepared.word_ids or range(len(prepared.x)))
    table = next(layer for layer in model.modules() if isinstance(layer, nn.Embedding))

    def forward(masks: Tensor) -> Tensor:
        by_token = nn.functional.pad(masks, (0, 1), value=1)[:, owners, None]
        with table.register_forward_hook(lambda layer, ids, vectors: vectors * by_token):
            return model(prepared.x.expand(len(masks), -1))[:, 1]

    ours = partial(explain.attribute, model, prepared.x, targets=[1], words=prepared.word_ids)
    return Case(len(prepared.words), ours, batched(forward, batch), samples)


def lstm(large: bool) -> Case:
    return text_case(review_lstm()[0], LONG if large else SHORT + ", sad to say", 512, 1024)


def distilbert(large: bool) -> Case:
    classifier = from_hub("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    return text_case(classifier, LONG if large else SHORT, 64, 512 if large else 256)


def resnet(large: bool) -> Case:
    classifier, unit = from_hub("timm/resnet18.a1_in1k"), 32 if large else 56
    x, model = classifier.prepare(Image.open(photograph_file(0))).x[:, : 224 if large else 168], classifier.module
    target, grid = int(classifier.logits(x[None]).argmax()), [side // unit for side in x.shape[1:]]

    def forward(masks: Tensor) -> Tensor:
        return model(x * nn.functional.interpolate(masks.view(-1, 1, *grid), x.shape[1:]))[:, target]

    ours = partial(explain.attribute, model, x, targets=[target], unit=unit)
    return Case(grid[0] * grid[1], ours, batched(forward, 8), 512 if large else 256)


def captum(method: Callable[..., Any], game: Game, units: int, samples: int) -> np.ndarray:
    explainer = method(lambda masks: torch.from_numpy(game(masks.numpy())).float())
    found = explainer.attribute(torch.ones(1, units), n_samples=samples, perturbations_per_eval=min(samples, 512))
    return found[0].numpy()


def captum_orders(game: Game, units: int, samples: int) -> np.ndarray:
    explainer = attr.ShapleyValueSampling(lambda masks: torch.from_numpy(game(masks.numpy())).float())
    return explainer.attribute(torch.ones(1, units), n_samples=samples // units, perturbations_per_eval=units)[
        0
    ].numpy()


def shap_kernel(game: Game, units: int, samples: int) -> np.ndarray:
    explainer = shap.KernelExplainer(game, np.zeros((1, units)))
    return explainer.shap_values(np.ones(units), nsamples=samples, l1_reg=False, silent=True)


def shap_orders(game: Game, units: int, samples: int) -> np.ndarray:
    explainer = shap.PermutationExplainer(game, np.zeros((1, units)), seed=int(torch.randint(1 << 30, ())))
    return explainer(np.ones((1, units)), max_evals=samples, silent=True).values[0]


def captum_lime(forward: Callable[..., Any]) -> attr.Lime:
    """Both peers get our kernel and penalty, so that all three converge to the same scores."""

    def similarity(whole: Tensor, part: Tensor, mask: Tensor, **_: Any) -> Tensor:
        return torch.exp(-(1 - part.mean()) / WIDTH**2)

    return attr.Lime(forward, SkLearnRidge(alpha=RIDGE), similarity)


def lime_package(game: Game, units: int, samples: int) -> np.ndarray:
    """It is given one pixel for each unit, so it spends no time on copying a large image."""
    with contextlib.redirect_stderr(io.StringIO()):
        found = LimeImageExplainer(kernel=lambda distance, kernel_width: np.exp(-distance / WIDTH**2)).explain_instance(
            np.ones((1, units, 3)),
            lambda images: game(images[:, 0, :, 0])[:, None],
            hide_color=0,
            num_samples=samples,
            batch_size=samples,
            segmentation_fn=lambda image: np.arange(units)[None],
            distance_metric="hamming",
            model_regressor=Ridge(RIDGE),
        )
    return np.array([weight for _, weight in sorted(found.local_exp[0])])


PEERS: dict[str, dict[str, Callable[[Game, int, int], np.ndarray]]] = {
    "shap": {
        "Captum, KernelShap": partial(captum, attr.KernelShap),
        "Captum, ShapleyValueSampling": captum_orders,
        "shap, KernelExplainer": shap_kernel,
        "shap, PermutationExplainer": shap_orders,
    },
    "lime": {"Captum, Lime": partial(captum, captum_lime), "lime": lime_package},
}


class Remembered(nn.Module):
    """A game as a model of a table. It runs each subset once, which makes errors over many seeds affordable."""

    def __init__(self, game: Game) -> None:
        super().__init__()
        self.game, self.known = game, {}

    def values(self, masks: np.ndarray) -> np.ndarray:
        keys = [tuple(mask) for mask in masks.astype(bool).tolist()]
        if new := list(set(keys) - self.known.keys()):
            self.known |= zip(new, self.game(np.array(new)).tolist(), strict=True)
        return np.array([self.known[key] for key in keys])

    def forward(self, masks: Tensor) -> Tensor:
        return torch.from_numpy(self.values(masks.numpy()))[:, None].repeat(1, 2)


def compare(case: Case, large: bool) -> Iterator[str]:
    remembered, seeds = Remembered(case.game), range(3 if large else 20)

    def ours(method: str, samples: int, seed: int) -> np.ndarray:
        return explain.attribute(remembered, np.ones(case.units), method, samples=samples, seed=seed).scores[0]

    def error(method: str, estimate: Callable[[int], np.ndarray]) -> float:
        return float(np.sqrt(np.mean([(estimate(seed) - truth[method]) ** 2 for seed in seeds])))

    def theirs(peer: Callable[..., np.ndarray], seed: int) -> np.ndarray:
        torch.manual_seed(seed)
        np.random.seed(seed)
        return peer(remembered.values, case.units, case.samples)

    @cache
    def our_error(method: str, samples: int) -> float:
        return error(method, partial(ours, method, samples))

    @cache
    def our_time(method: str, samples: int) -> float:
        return timed(partial(case.ours, method, samples=samples))[0]

    truth = {method: ours(method, 12 * case.samples if large else 2**case.units, 99) for method in PEERS}
    for method, peers in PEERS.items():
        size = np.sqrt(np.mean(truth[method] ** 2))
        for name, peer in peers.items():
            goal = error(method, partial(theirs, peer))
            ladder = [round(share * case.samples) for share in LADDER if share * case.samples > 2 * case.units + 2]
            samples = next((each for each in ladder if our_error(method, each) <= goal), ladder[-1])
            seconds, mine = timed(partial(peer, case.game, case.units, case.samples))[0], our_time(method, samples)
            yield (
                f"{case.units} | {name} | {case.samples}, {goal / size:.1%}, {duration(seconds)} | "
                f"{samples}, {our_error(method, samples) / size:.1%}, {duration(mine)} | {seconds / mine:.1f}"
            )


def adult() -> str:
    """Exact values of five rows, over the background that a study would use."""
    path = Path(str(TEST_DATA), "tables/adult.csv.gz")
    with gzip.open(path, "rt") as file:
        *features, label = file.readline().strip().split(",")
    dataset = read_dataset(path, features=features, label=label)
    classifier = train("mlp", dataset, seed=0, epochs=2)
    rows = [classifier.prepare(row) for row in dataset.held_out.inputs[:5]]
    model, background, owners = classifier.module, rows[0].background, np.array(rows[0].word_ids)
    pool = np.vstack([background, *(row.x for row in rows)]).astype(np.float32)
    # `shap` masks single columns, so it gets one code for each feature's value, as it would from a data frame.
    coded = [np.unique(pool[:, owners == n], axis=0, return_inverse=True) for n in range(len(features))]
    codes = np.stack([inverse for _, inverse in coded], axis=1).astype(float)

    @torch.no_grad()
    def function(batch: np.ndarray) -> np.ndarray:
        columns = np.hstack([values[code] for (values, _), code in zip(coded, batch.T.astype(int), strict=True)])
        return model(torch.from_numpy(columns))[:, 1].numpy()

    def theirs() -> np.ndarray:
        return shap.ExactExplainer(function, codes[: len(background)])(codes[len(background) :], silent=True).values

    def ours() -> np.ndarray:
        options = {"targets": [1], "words": owners, "background": background, "samples": 2 ** len(features)}
        return np.vstack([explain.attribute(model, row.x, "shap", **options).scores for row in rows])

    theirs()  # Its first call compiles code.
    (seconds, expected), (mine, found) = timed(theirs), timed(ours)
    return (
        f"Adult, exact SHAP of {len(features)} features: {duration(mine / len(rows))} a row against "
        f"{duration(seconds / len(rows))} for ExactExplainer. They differ by {np.abs(found - expected).max():.0e}."
    )


def noise(photographs: int = 2) -> Iterator[str]:
    """The sampling error of the default number of samples on ResNet-18, from the gap between two seeds."""
    classifier = from_hub("timm/resnet18.a1_in1k")
    inputs = [classifier.prepare(Image.open(photograph_file(seed))).x for seed in range(photographs)]
    for method, unit, parts in ("shap", 28, "8 × 8 blocks"), ("shap", 14, "16 × 16 blocks"), ("lime", 1, "superpixels"):
        errors = []
        for x in inputs:
            a, b = (explain.attribute(classifier.module, x, method, unit=unit, seed=seed).scores for seed in (0, 1))
            errors.append(f"{np.sqrt(np.mean((a - b) ** 2) / 2 / np.mean(a * b)):.0%}")
        yield f"Sampling error of {method} on a photograph's {parts}: {', '.join(errors)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="20 words and 49 blocks; takes a quarter of an hour")
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Model | Units | Peer | Its samples, error and time | Ours | Times as fast |\n" + "| --- " * 6 + "|")
    for name, case in {"LSTM": lstm, "DistilBERT": distilbert, "ResNet-18": resnet}.items():
        if arguments.only in name:
            for row in compare(case(arguments.large), arguments.large):
                print(f"| {name} | {row} |", flush=True)
    if TEST_DATA and arguments.only in "Adult":
        print(f"\n{adult()}")
    if arguments.large and arguments.only in "Noise":
        print("", *noise(), sep="\n")


if __name__ == "__main__":
    main()
