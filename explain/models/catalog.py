"""The built-in architectures. No torch here: forms and the study file's schema read this."""

from dataclasses import dataclass

from explain.errors import ExplainError


@dataclass(frozen=True)
class Architecture:
    modality: str
    trainable: bool
    description: str


ARCHITECTURES = {
    "lstm": Architecture("text", True, "LSTM for sentences"),
    "textcnn": Architecture("text", True, "Convolutions over 3-, 4- and 5-grams, for sentences or long documents"),
    "mnist_cnn": Architecture("image", True, "Two convolutions, for digits and other small grey or colour images"),
    "mlp": Architecture("table", True, "Two hidden layers, for rows of numbers and categories"),
    "vgg16": Architecture("image", False, "VGG-16, for photographs"),
    "resnet18": Architecture("image", False, "ResNet-18, for photographs"),
    "resnet50": Architecture("image", False, "ResNet-50, for photographs"),
}


def look_up(name: str, modality: str | None = None) -> Architecture:
    """The architecture of that name, which must suit data of the given modality."""
    if name not in ARCHITECTURES:
        raise ExplainError(f"There is no architecture {name!r}. Choose from: {', '.join(ARCHITECTURES)}.")
    architecture = ARCHITECTURES[name]
    if modality not in (None, architecture.modality):
        raise ExplainError(f"{name} is for {architecture.modality} data, but the dataset holds {modality} data.")
    return architecture
