"""How ACD's time grows with the size of its input: python -m benchmarks.hierarchy_growth [--only WORD]"""

import argparse
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

import explain
from benchmarks.explain_models import WORDS, digits, review_lstm, sentences
from benchmarks.measuring import duration, timed
from explain.modalities.image.networks import SmallCNN
from explain.modalities.text.networks import TextCNN


def lstm(forget_bias: float, words: int) -> tuple[nn.Module, Tensor]:
    """With a forget bias of 1 a word's part fades, as is usual. With 3 it lasts to the end of any text."""
    model, texts = sentences(0, words, forget_bias=forget_bias)
    return model, texts[0]


def trained_lstm(words: int) -> tuple[nn.Module, Tensor]:
    """The built-in LSTM, trained on review sentences, and unseen sentences run together."""
    classifier, texts = review_lstm()
    return classifier.module, torch.cat([classifier.prepare(text).x for text in texts[:300]])[:words]


def text_cnn(words: int) -> tuple[nn.Module, Tensor]:
    torch.manual_seed(0)
    return TextCNN(WORDS, 2).eval(), torch.randint(1, WORDS, (words,))


def enlarged_digit(side: int) -> tuple[nn.Module, Tensor]:
    """The built-in network for pictures of that size, with random weights. Its best pixels lie scattered."""
    image = nn.functional.interpolate(digits(0)[1][:1], side, mode="bilinear")[0]
    torch.manual_seed(0)
    return SmallCNN(1, side, side, 10).eval(), image


CASES: dict[str, tuple[Callable[[int], tuple[nn.Module, Tensor]], int, int]] = {
    "Trained LSTM, 200 and 2,000 words": (trained_lstm, 200, 2000),
    "Random LSTM, 200 and 2,000 words": (partial(lstm, 1), 200, 2000),
    "Random LSTM that never forgets, 200 and 2,000 words": (partial(lstm, 3), 200, 2000),
    "TextCNN, 200 and 2,000 words": (text_cnn, 200, 2000),
    "CNN, 28 × 28 and 89 × 89 pixels": (enlarged_digit, 28, 89),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the rows whose titles hold this")
    only = parser.parse_args().only
    print("| ACD on | Small | Large | Growth |\n| --- | --- | --- | --- |")
    for title, (make, *sizes) in CASES.items():
        if only in title:
            small, large = (timed(partial(explain.attribute, *make(size), "acd"), 4)[0] for size in sizes)
            print(f"| {title} | {duration(small)} | {duration(large)} | {large / small:.0f}× |", flush=True)


if __name__ == "__main__":
    main()
