"""The operator's own Python: methods and model factories. It comes from the server's disk, never from the web."""

import hashlib
import importlib
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from explain import models
from surveys import lifecycle
from surveys.errors import StudyError
from surveys.models import RegisteredCode
from surveys.spec import StudySpec

# The hash of each module's file when this process last ran it.
_imported: dict[str, str] = {}


def register(path: str, kind: RegisteredCode.Kind, folder: Path) -> None:
    """Let studies name this function, whose module is installed or lies in `folder`."""
    _add_to_path(str(folder.resolve()))
    _, sha256 = import_function(path)
    hashes = {"sha256": sha256, "state": models.factory_state(path) if kind == RegisteredCode.Kind.FACTORY else ""}
    edited = RegisteredCode.objects.filter(path=path).exclude(**hashes).exists()
    RegisteredCode.objects.update_or_create(
        path=path, defaults={"kind": kind, "folder": str(folder.resolve())} | hashes
    )
    if edited:
        lifecycle.forget_results_of(path)


def register_all(spec: StudySpec, folder: Path) -> None:
    for path in filter(None, (method.python for method in spec.methods.values())):
        register(path, RegisteredCode.Kind.METHOD, folder)
    for path in filter(None, (model.factory for model in spec.models.values())):
        register(path, RegisteredCode.Kind.FACTORY, folder)


def make_importable() -> None:
    for folder in RegisteredCode.objects.values_list("folder", flat=True):
        _add_to_path(folder)


def load(path: str, sha256: str) -> Callable[..., Any]:
    """The function, provided that its file is the one that the results will be recorded under."""
    make_importable()
    function, found = import_function(path)
    if found != sha256:
        raise StudyError(f"The file of {path} has changed since it was registered. Run load_study or register_code.")
    return function


def _add_to_path(folder: str) -> None:
    if folder not in sys.path:
        sys.path.append(folder)


def import_function(path: str) -> tuple[Callable[..., Any], str]:
    """The function as its file now stands, and the hash of that file."""
    try:
        importlib.invalidate_caches()
        module = importlib.import_module(path.rpartition(".")[0])
        sha256 = hashlib.sha256(Path(module.__file__ or "").read_bytes()).hexdigest()
        if _imported.get(module.__name__, sha256) != sha256:
            importlib.reload(module)
        _imported[module.__name__] = sha256
        function = pkgutil.resolve_name(path)
    except Exception as error:
        raise StudyError(f"{path} cannot be imported: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise StudyError(f"{path} is not a function.")
    return function, sha256
