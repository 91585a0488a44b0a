"""The kinds of input that a model can classify. Nothing here imports torch.

A modality is one module in this package, listed below. Its figures are drawn by the module of the same name in
`explain.render`.
"""

from explain.modalities import image, table, text
from explain.modalities.base import Modality, Prepared, Preparer

__all__ = ["MODALITIES", "Modality", "Prepared", "Preparer"]

MODALITIES: dict[str, Modality] = {
    modality.name: modality for modality in (text.TextModality(), image.ImageModality(), table.TableModality())
}
