import numpy as np
import pytest

from surveys.design import seeded
from surveys.trials import Pool, Predictions
from surveys.trials.protocols.choose_model import ChooseModel


def pool_of(truth):
    """The weak model is right on the last ten alone, and the strong one on the others, with the most lead at first."""
    truth, count = np.array(truth), len(truth)
    strong_right = np.arange(count) < count - 10

    def predictions(right, probability):
        return Predictions("abc", truth, np.where(right, truth, (truth + 1) % 3)[:, None], probability)

    lead = np.linspace(1, 0, count)
    models = {"strong": predictions(strong_right, lead), "weak": predictions(~strong_right, 1 - lead)}
    return Pool(list(range(count)), models)


@pytest.mark.parametrize(
    ("items", "others", "expected"),
    [(3, 10, [0, 1, 2]), (8, 10, [0, 1, 2, 3, 20, 21, 22, 23]), (8, 1, [0, 1, 2, 3, 20, 4, 5, 6])],
)
def test_one_class_has_at_most_half_of_the_strong_models_wins_while_there_are_others(items, others, expected):
    block = ChooseModel(ask="choose_model", models=["strong", "weak"], methods=["cd"], items=items)
    chosen = block.choose_items(pool_of([0] * 20 + [1] * others + [1, 2] * 5), seeded())
    assert [item.examples[0] for item in chosen] == expected
