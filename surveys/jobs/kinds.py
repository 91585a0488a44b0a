"""The kinds of job. Importing this module and registering are quick, since a maker is imported only when it runs."""

import pkgutil
from collections.abc import Mapping
from importlib import import_module

MAKERS: dict[str, str] = {}
"""For each kind, the module whose make(inputs, out, progress) writes the artifact's file and returns its summary."""
BULK: dict[str, str] = {}
"""The kinds that come by the hundred, each with the one label under which its jobs are shown."""


def register(package: str, bulk: Mapping[str, str] | None = None) -> None:
    """Make each module of the package a kind of job, named after the module."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        MAKERS[module.name] = f"{package}.{module.name}"
    BULK.update(bulk or {})
