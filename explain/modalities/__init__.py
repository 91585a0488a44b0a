"""The kinds of input that a model can classify: one module or folder each, found by being here.

Importing a modality never imports torch. What needs torch, such as its networks, it names by a dotted path.
"""

import pkgutil
from importlib import import_module

from explain.modalities.base import Modality, Prepared, Preparer

__all__ = ["MODALITIES", "Modality", "Prepared", "Preparer"]

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

MODALITIES: dict[str, Modality] = {
    kind.name: kind() for kind in sorted(Modality.__subclasses__(), key=lambda kind: kind.position)
}
