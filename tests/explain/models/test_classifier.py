import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from explain.errors import ExplainError
from explain.modalities.image.preparing import Crop
from explain.modalities.text.networks import SentenceLSTM
from explain.modalities.text.preparing import Vocabulary
from explain.models import Classifier, storage, weaken
from explain.models.labels import imagenet_classes, match_labels
from tests.explain.models.samples import data_for, saved, trained


@pytest.mark.parametrize("architecture", ["lstm", "textcnn", "mnist_cnn"])
def test_a_saved_classifier_predicts_the_same(architecture, tmp_path):
    classifier, inputs = trained(architecture), data_for(architecture).held_out.inputs
    loaded = Classifier.load(saved(classifier, tmp_path))
    assert (loaded.classes, loaded.weights_hash) == (classifier.classes, classifier.weights_hash)
    np.testing.assert_allclose(loaded.probabilities(inputs), classifier.probabilities(inputs), atol=1e-6)


def test_probabilities_keep_the_order_of_texts_of_mixed_length():
    classifier, texts, shares = trained("lstm"), data_for("lstm").held_out.inputs, []
    one_by_one = [classifier.module(classifier.prepare(text).x[None]).softmax(1)[0].tolist() for text in texts]
    np.testing.assert_allclose(classifier.probabilities(texts, shares.append), one_by_one, atol=1e-6)
    assert shares[-1] == 1
    assert classifier.probabilities([]).shape == (0, 2)


def test_words_are_shown_as_typed_and_read_in_any_case():
    typed, plain = (trained("lstm").prepare(text) for text in ("SUPERB, Zzz", "superb , qqq"))
    assert typed.words == ("SUPERB", ",", "Zzz")
    assert typed.x.tolist() == plain.x.tolist()
    assert typed.x[0] > typed.x[2] == 1


@pytest.mark.parametrize(("raw", "message"), [(" \n", "no words"), (Image.new("L", (4, 4)), "given a picture")])
def test_an_input_that_the_model_cannot_take_is_refused(raw, message):
    with pytest.raises(ExplainError, match=message):
        trained("lstm").prepare(raw)


def test_nan_weights_give_an_error_and_no_prediction():
    broken = weaken(trained("lstm"), 0.1, seed=0)
    broken.module.output.bias.data.fill_(torch.nan)
    with pytest.raises(ExplainError, match="NaN"):
        broken.probabilities(["superb"])


def test_a_photograph_is_shown_as_the_central_crop_that_the_model_saw():
    pixels = np.random.default_rng(0).integers(0, 256, (256, 400, 3), dtype=np.uint8)
    prepared = Crop(224, 224, [0.5] * 3, [0.25] * 3, share=0.875)(Image.fromarray(pixels))
    np.testing.assert_array_equal(prepared.image, pixels[16:240, 88:312])
    np.testing.assert_allclose(prepared.x, (prepared.image.transpose(2, 0, 1) / 255 - 0.5) / 0.25, atol=1e-6)
    assert prepared.unit == 14


def test_labels_match_classes_in_any_order_and_letter_case():
    assert match_labels(["Positive", "very_bad"], ["VERY BAD", "NEUTRAL", "POSITIVE"]).tolist() == [2, 0]
    assert match_labels(["a", "A"], ["A", "a"]).tolist() == [1, 0]


def test_imagenet_labels_may_be_names_ids_or_indices():
    labels = ["Tench", "n01443537", "n01484850_shark", "999", "Struthio camelus", "crane (bird)", "cardigan"]
    assert match_labels(labels, imagenet_classes()).tolist() == [0, 1, 2, 999, 9, 134, 474]
    assert len({name.lower() for name in imagenet_classes()}) == 1000


@pytest.mark.parametrize(
    ("labels", "classes", "message"),
    [
        (["0", "1"], ["bad", "good"], "labels are '0', '1'; the model's classes are 'bad', 'good'"),
        (["crane"], imagenet_classes(), r"ambiguous.*'crane \(bird\)', 'crane \(machine\)'"),
        (["tench", "n01440764"], imagenet_classes(), "both mean the model's class 'tench'"),
    ],
)
def test_labels_that_do_not_match_are_an_error(labels, classes, message):
    with pytest.raises(ExplainError, match=message):
        match_labels(labels, classes)


def test_the_catalogs_load_without_torch():
    code = "import sys, explain.models.catalog, explain.evaluation; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_model_of_the_first_release_splits_words_as_it_did_then(tmp_path):
    classifier, text = trained("lstm"), "so lovely😍"
    with (tmp_path / "old").open("wb") as file:
        storage.write(file, classifier.module, {"recipe": classifier.recipe, "classes": classifier.classes})
    old = Classifier.load(tmp_path / "old")
    assert set(classifier.recipe["input"]) == {"words"}
    assert old.weights_hash == classifier.weights_hash
    assert Classifier.load(saved(old, tmp_path)).prepare(text).words == ("so", "lovely😍")
    assert Classifier.load(saved(classifier, tmp_path)).prepare(text).words == ("so", "lovely", "😍")


def test_many_classes_are_predicted_in_batches_that_fit_in_memory():
    vocabulary = Vocabulary.fit(["a"])
    classifier = Classifier(SentenceLSTM(3, 24_000), vocabulary, tuple(map(str, range(24_000))), {})
    sizes = [probabilities.size for _, probabilities in classifier.probability_batches(["a"] * 400)]
    assert sum(sizes) == 400 * 24_000
    assert max(sizes) < 5_000_000


def test_a_word_is_known_however_its_accents_are_saved():
    assert Vocabulary.fit(["cafe\u0301"])("Caf\xe9 cafe\u0301").unknown == (False, False)
