"""The modalities' architectures, the trainable ones first. No torch here: forms and the study's schema read this."""

from explain.errors import ExplainError
from explain.modalities import MODALITIES
from explain.modalities.base import Architecture

_DECLARED = [entry for modality in MODALITIES.values() for entry in modality.architectures.items()]
ARCHITECTURES = dict(sorted(_DECLARED, key=lambda entry: not entry[1].trainable))


def look_up(name: str, modality: str | None = None) -> Architecture:
    """The architecture of that name, which must suit data of the given modality."""
    if name not in ARCHITECTURES:
        raise ExplainError(f"There is no architecture {name!r}. Choose from: {', '.join(ARCHITECTURES)}.")
    architecture = ARCHITECTURES[name]
    if modality not in (None, architecture.modality):
        raise ExplainError(f"{name} is for {architecture.modality} data, but the dataset holds {modality} data.")
    return architecture
