from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from explain.errors import ExplainError
from explain.modalities.image.networks import VGG16, resnet18
from explain.models import from_factory, from_weights
from explain.models.weights import TORCHVISION_CROP, photo_classifier
from tests.explain.models.samples import data_for, reviews, saved, squares, trained


@pytest.fixture
def path(tmp_path):
    return tmp_path / "weights"


@pytest.mark.parametrize("architecture", ["lstm", "textcnn", "mnist_cnn"])
@pytest.mark.parametrize("whole", [True, False])
def test_bare_weights_and_saved_classifiers_predict_as_the_original(architecture, whole, path, tmp_path):
    original, dataset, vocabulary = trained(architecture), data_for(architecture), None
    if whole:
        path = saved(original, tmp_path)
    else:
        save_file(original.module.state_dict(), path)
        if dataset.modality == "text":
            vocabulary = tmp_path / "words.txt"
            vocabulary.write_text("\r\n".join(original.preparer.words) + "\r\n\r\n", encoding="utf-8-sig")
    loaded, inputs = from_weights(architecture, path, dataset, vocabulary=vocabulary), dataset.held_out.inputs
    np.testing.assert_allclose(loaded.probabilities(inputs), original.probabilities(inputs), atol=1e-6)


def test_a_fine_tuned_resnet_in_half_precision_takes_the_given_class_order(path):
    state = resnet18(classes=4).state_dict()
    save_file({f"module.{name}": t.half() for name, t in state.items() if "tracked" not in name}, path)
    classifier = from_weights("resnet18", path, squares(), classes=["se", "sw", "ne", "nw"])
    assert classifier.outputs_for(squares().classes).tolist() == [3, 2, 1, 0]
    assert classifier.probabilities(squares().held_out.inputs[:1]).shape == (1, 4)


def test_vgg_takes_timms_names_and_shapes():
    with torch.device("meta"):
        shapes = {name: tensor.shape for name, tensor in VGG16(classes=1000).state_dict().items()}
    assert sum(shape.numel() for shape in shapes.values()) == 138_357_544
    shapes = {name: shape for name, shape in shapes.items() if name.startswith("features")}
    layers = {"pre_logits.fc1": (4096, 512, 7, 7), "pre_logits.fc2": (4096, 4096, 1, 1), "head.fc": (1000, 4096)}
    for layer, shape in layers.items():
        shapes |= {f"{layer}.weight": shape, f"{layer}.bias": shape[:1]}
    tensors = {name: torch.tensor(float(len(name))).expand(shape) for name, shape in shapes.items()}
    classifier = photo_classifier("vgg16", tensors, TORCHVISION_CROP, None)
    assert classifier.classes[1] == "goldfish"
    assert classifier.module.classifier[6].bias[0] == len("head.fc.bias")


@pytest.mark.parametrize("zipped", [True, False])
def test_a_pickle_is_refused_with_the_way_to_convert_it(zipped, path):
    torch.save({"a": torch.zeros(1)}, path, _use_new_zipfile_serialization=zipped)
    with pytest.raises(ExplainError, match=r"can run code.*save_file"):
        from_weights("resnet18", path)


def test_a_saved_factory_model_is_not_accepted_as_weights(tmp_path):
    path = saved(from_factory("tests.explain.models.test_factory.words"), tmp_path)
    with pytest.raises(ExplainError, match="not a lstm"):
        from_weights("lstm", path, reviews())


def test_a_saved_model_that_asks_for_enormous_pictures_is_refused(tmp_path):
    original = trained("mnist_cnn")
    recipe = original.recipe | {"input": original.recipe["input"] | {"height": 100_000}}
    with pytest.raises(ExplainError, match="over 1024 pixels a side"):
        from_weights("mnist_cnn", saved(replace(original, recipe=recipe), tmp_path))


def test_files_that_do_not_fit_name_the_cause(path, tmp_path):
    state = trained("lstm").module.state_dict()
    (words := tmp_path / "words.txt").write_text("\n".join(trained("lstm").preparer.words))
    (few := tmp_path / "few.txt").write_text("a\nb")
    for tensors, options, message in [
        (state, {}, "need a vocabulary"),
        (state, {"vocabulary": few}, "has 2 words, but the embedding has 16 rows"),
        (state, {"vocabulary": words, "classes": ["a", "b", "c"]}, "2 outputs, but 3 class names"),
        (state, {"vocabulary": words, "classes": ["a", "b"]}, "no class for 'bad', 'good'"),
        (state | {"extra": torch.zeros(1)}, {"vocabulary": words}, r"not expected \(1\): extra"),
        (state | {"output.bias": torch.zeros(5)}, {"vocabulary": words}, r"output.bias is \(5,\), not \(2,\)"),
        (state | {"output.bias": torch.full((2,), torch.nan)}, {"vocabulary": words}, "NaN"),
        ({"other": torch.zeros(1)}, {}, "no matrix output.weight"),
    ]:
        save_file(tensors, path)
        with pytest.raises(ExplainError, match=message):
            from_weights("lstm", path, reviews(), **options)
    (cut := tmp_path / "cut").write_bytes(path.read_bytes()[:-2])
    with pytest.raises(ExplainError, match="damaged"):
        from_weights("lstm", cut)
    with pytest.raises(ExplainError, match="cannot be read"):
        from_weights("lstm", tmp_path / "absent")
