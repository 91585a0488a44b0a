from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from explain.errors import ExplainError
from explain.examples import explain_example
from explain.modalities.image.transforms import Transform
from explain.models import Classifier, from_factory, weaken
from tests.explain.models.samples import reviews, saved, squares

HERE = "tests.explain.models.test_factory"


class Bag(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.output = nn.Embedding(30, 8), nn.Linear(8, 2)
        self.tied = self.output

    def forward(self, ids):
        return self.output(self.embedding(ids).sum(1))


def words():
    return {"model": Bag(), "classes": ["GOOD", "BAD"], "encode": lambda words: [len(word) for word in words]}


def letters():
    def encode(words):
        owners = [None, *(number for number, word in enumerate(words[:2]) for _ in word)]
        return [1] * len(owners), owners

    return words() | {"encode": encode}


def pictures():
    model = nn.Sequential(nn.Flatten(), nn.Linear(256, 4))
    return {"model": model, "classes": squares().classes, "transform": lambda image: np.array(image)[None] / 255}


def augmented():
    return pictures() | {"transform": lambda image: torch.rand(1, 16, 16)}


def misnamed():
    return words() | {"classes": ["yes", "no"]}


def miscounted():
    return words() | {"encode": lambda words: [1]}


@pytest.mark.parametrize(("name", "dataset"), [("words", reviews), ("letters", reviews), ("pictures", squares)])
def test_a_weakened_copy_of_the_users_model_is_saved_loaded_and_explained(name, dataset, tmp_path):
    weak, inputs = weaken(from_factory(f"{HERE}.{name}", dataset()), 0.5, seed=0), dataset().held_out.inputs[:5]
    loaded = Classifier.load(saved(weak, tmp_path))
    np.testing.assert_array_equal(loaded.probabilities(inputs), weak.probabilities(inputs))
    explanation = explain_example(loaded, inputs[0], "occlusion")
    shape = explanation.image.shape if name == "pictures" else (len(explanation.words),)
    assert explanation.attribution.scores.shape[1:] == shape


def test_pieces_belong_to_words_and_words_cut_off_are_not_shown():
    prepared = from_factory(f"{HERE}.letters").prepare("a fine film")
    assert (prepared.words, prepared.word_ids) == (("a", "fine"), (-1, 0, 1, 1, 1, 1))


def test_the_picture_shown_is_the_users_crop_in_its_true_colours():
    pixels = np.random.default_rng(0).integers(0, 256, (40, 40, 3), dtype=np.uint8)

    def to_bgr(image):
        return ((np.array(image)[4:36, 4:36, ::-1] - [104.0, 117, 123]) / [50, 60, 70]).transpose(2, 0, 1)

    np.testing.assert_array_equal(Transform(to_bgr)(Image.fromarray(pixels)).image, pixels[4:36, 4:36])


def test_a_picture_standardised_by_its_own_statistics_is_shown_at_full_range():
    pixels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    centred = Transform(lambda image: np.array(image)[None] - np.mean(image), "L")
    np.testing.assert_array_equal(centred(Image.fromarray(pixels)).image, pixels)


@pytest.mark.parametrize(
    ("path", "dataset", "message"),
    [
        ("absent_module.make", reviews, "No module named 'absent_module'"),
        (f"{HERE}.Bag", reviews, "must return a dict"),
        (f"{HERE}.words", squares, "is for text data"),
        (f"{HERE}.misnamed", reviews, "labels are 'bad', 'good'; the model's classes are 'yes', 'no'"),
        (f"{HERE}.miscounted", reviews, "one id a word"),
        (f"{HERE}.augmented", squares, "is random"),
    ],
)
def test_a_faulty_factory_is_named_with_its_fault(path, dataset, message):
    with pytest.raises(ExplainError, match=message):
        from_factory(path, dataset())


class Head(nn.Module):
    """A linear model of 8 x 8 pictures, whose logits `finish` turns into what it returns."""

    def __init__(self, outputs, finish):
        super().__init__()
        torch.manual_seed(0)
        self.linear, self.finish = nn.Linear(64, outputs), finish
        self.linear.weight.data *= 8

    def forward(self, x):
        return self.finish(self.linear(x.flatten(1)))


PICTURE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (8, 8), dtype=np.uint8))
GIVEN = {}


def grey(image):
    return torch.from_numpy(np.array(image.convert("L").resize((8, 8)), np.float32))[None] / 255 - 0.5


def given():
    return {"transform": grey} | GIVEN


def load(model, classes=("no", "yes"), **parts):
    GIVEN.clear()
    GIVEN.update(model=model, classes=classes, **parts)
    return from_factory(f"{HERE}.given")


def by_hand(z):
    return z.exp() / z.exp().sum(1, keepdim=True)


@pytest.mark.parametrize(
    ("outputs", "finish", "parts"),
    [
        (2, lambda z: z.softmax(1), {}),
        (2, lambda z: z.log_softmax(1), {}),
        (2, by_hand, {}),
        (2, lambda z: (z.sum(), z, z.softmax(1)), {}),
        (2, lambda z: {"scores": z.squeeze()}, {}),
        (1, lambda z: z, {}),
        (1, lambda z: z.squeeze(), {}),
        (1, lambda z: z.sigmoid()[:, 0], {}),
        (1, lambda z: z.sigmoid_(), {}),
        (1, lambda z: 1 / (1 + (-z).exp()), {"output": "probabilities"}),
    ],
)
def test_a_model_keeps_its_own_probability_however_it_returns_it(outputs, finish, parts, tmp_path):
    classifier = Classifier.load(saved(load(Head(outputs, finish), **parts), tmp_path))
    linear, x = Head(outputs, None).linear, grey(PICTURE).flatten()
    weights = (linear.weight[-1] - linear.weight[0] * (outputs - 1)).detach()
    log_odds = (weights @ x + linear.bias[-1] - linear.bias[0] * (outputs - 1)).detach()

    np.testing.assert_allclose(classifier.probabilities([PICTURE] * 2)[:, 1], log_odds.sigmoid(), atol=1e-5)
    for method in ("occlusion", "ig"):
        no, yes = (explain_example(classifier, PICTURE, method, target=each).attribution.scores for each in (0, 1))
        np.testing.assert_allclose((yes - no).ravel(), weights * x, atol=1e-4)


@pytest.mark.parametrize("finish", [lambda z: z, torch.sigmoid])
def test_cd_follows_a_model_with_one_logit(finish):
    classifier = load(Head(1, finish))
    no, yes = (explain_example(classifier, PICTURE, "cd", target=each).attribution.scores for each in (0, 1))
    assert np.abs(yes).max() > 0
    np.testing.assert_allclose(no, -yes)


@pytest.mark.parametrize(
    "wrap", [lambda model: torch.compile(model, backend="eager"), nn.Module.double, nn.DataParallel]
)
def test_a_wrapped_model_is_weakened_and_stored_without_changing_the_original(wrap, tmp_path):
    strong = load(wrap(Head(2, lambda z: z)))
    weak = Classifier.load(saved(weaken(strong, 1, seed=0), tmp_path))
    expected = Head(2, by_hand)(grey(PICTURE)[None]).detach()
    np.testing.assert_allclose(strong.probabilities([PICTURE]), expected, atol=1e-5)
    assert not np.allclose(weak.probabilities([PICTURE]), expected, atol=1e-2)


def configured_for_three_labels(finish):
    model = Head(3, finish)
    model.config = SimpleNamespace(problem_type="multi_label_classification", num_labels=3)
    return model


def test_one_label_of_a_multi_label_model_can_be_used():
    assert load(configured_for_three_labels(lambda z: z[:, 1]), ["no", "yes"]).classes == ("no", "yes")


def bound_to_the_original():
    model = Head(2, lambda z: z)
    forward = model.forward
    model.forward = lambda x: forward(x)
    return model


@pytest.mark.parametrize(
    ("model", "classes", "message"),
    [
        (Head(3, torch.sigmoid), "abc", "multi-label"),
        (configured_for_three_labels(lambda z: z), "abc", "configuration says that it is a multi-label"),
        (Head(1, lambda z: z), ["price"], "predicts a number"),
        (Head(1, lambda z: 1 / (1 + (-z).exp())), "ab", "could be logits or probabilities"),
        (Head(2, lambda z: (z, z * 2)), "ab", "several tensors"),
        (Head(2, lambda z: z.argmax(1)), "ab", "must return its logits"),
        (Head(8, lambda z: z.view(-1, 2, 4)), "ab", r"not \(batch, classes\)"),
        (Head(2, lambda z: z.cumsum(0)), "ab", "other logits in a batch"),
        (bound_to_the_original(), "ab", "does not use its own weights"),
    ],
)
def test_a_model_that_would_give_wrong_answers_is_refused(model, classes, message):
    with pytest.raises(ExplainError, match=message):
        load(model, list(classes))
