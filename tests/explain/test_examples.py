import numpy as np
import pytest
from PIL import Image
from torch import nn

from explain.errors import ExplainError
from explain.examples import explain_example
from explain.modalities.image.preparing import Crop
from explain.models import Classifier
from tests.explain.models.samples import squares, trained


@pytest.mark.parametrize("architecture", ["lstm", "textcnn"])
@pytest.mark.parametrize("method", ["acd", "cd", "ig", "occlusion"])
def test_two_class_text_is_positive_for_the_second_class_whatever_is_predicted(architecture, method):
    explanation = explain_example(trained(architecture), "The film was awful", method)
    assert (explanation.class_names, explanation.prediction, explanation.contrast) == (("good", "bad"), "bad", True)
    contrast = np.subtract(*explanation.attribution.scores)
    assert explanation.words[contrast.argmin()] == "awful"


def test_text_with_more_classes_is_explained_for_the_predicted_one():
    explanation = explain_example(trained("textcnn", 3), "a weird plot", "occlusion")
    assert (explanation.class_names, explanation.prediction, explanation.contrast) == (("odd",), "odd", False)


def test_a_picture_is_explained_for_its_top_classes_with_the_prediction_first():
    classifier, picture = trained("mnist_cnn"), squares().held_out.inputs[1]
    explanation = explain_example(classifier, picture, "cd", unit=4)
    assert explanation.attribution.targets == tuple(np.argsort(-classifier.probabilities([picture])[0]))
    assert explanation.class_names[0] == explanation.prediction == "NE"
    assert explanation.attribution.scores.shape == (4, 4, 4)
    np.testing.assert_array_equal(explanation.image, picture)


@pytest.mark.parametrize(("in_blocks", "side"), [(False, 8), (True, 16)])
def test_shap_cuts_a_photograph_into_few_blocks_unless_all_methods_must_share_theirs(in_blocks, side):
    model = nn.Sequential(nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(12, 2))
    classifier = Classifier(model, Crop(96, 96, (0.5,) * 3, (0.2,) * 3), ("cat", "dog"), {})
    picture = Image.fromarray(np.random.default_rng(0).integers(256, size=(96, 96, 3), dtype=np.uint8))
    explanation = explain_example(classifier, picture, "shap", target=0, in_blocks=in_blocks, samples=300)
    assert explanation.attribution.scores.shape == (1, side, side)


def test_a_given_target_is_explained_alone_and_by_the_users_own_method():
    explanation = explain_example(trained("lstm"), "a dull film", lambda model, x, target: [1.0, 2, 3], target=1)
    assert (explanation.class_names, explanation.prediction, explanation.contrast) == (("good",), "bad", False)
    assert explanation.attribution.scores.tolist() == [[1, 2, 3]]


def test_the_control_condition_has_the_input_and_prediction_alone():
    explanation = explain_example(trained("lstm"), "superb cast", "none")
    assert (explanation.words, explanation.prediction, explanation.attribution) == (("superb", "cast"), "good", None)


def test_a_class_that_the_model_lacks_is_refused():
    with pytest.raises(ExplainError, match="numbered 0 to 1"):
        explain_example(trained("lstm"), "superb", "cd", target=2)
