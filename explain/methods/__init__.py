"""The explanation methods, one in each public file. Nothing here imports torch, so a web process can check options."""

import pkgutil
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from explain.errors import ExplainError
from explain.methods._base import Method
from explain.methods._own import OwnMethod

__all__ = ["METHODS", "NAMES", "AnyMethod", "Method", "OwnMethod", "configured"]

AnyMethod = str | Callable[..., Any] | Method
"""A built-in method's name, a user's function, or a method with its options."""


def _defined_in(name: str) -> type[Method]:
    module = import_module(f"{__name__}.{name}")
    classes = (each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Method))
    return next(each for each in classes if each.__module__ == module.__name__)


NAMES = tuple(sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")))
METHODS = {name: _defined_in(name) for name in NAMES}


def configured(method: AnyMethod, options: Mapping[str, Any]) -> Method:
    """The method with these options, checked. They are added to any that it has already."""
    if isinstance(method, Method):
        given = {name: getattr(method, name) for name in method.model_fields_set}
        return type(method).checked(f"The method {method.name}", {**given, **options}) if options else method
    if callable(method):
        return OwnMethod.of(method, options)
    if method not in NAMES:
        raise ExplainError(f"Unknown method {method!r}. Choose from: {', '.join(NAMES)}.")
    return METHODS[method].checked(f"The method {method}", options)
