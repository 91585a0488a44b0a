"""The researcher's own modules that a function rests on: its module, and what that imports, directly or not."""

import ast
import hashlib
import site
import sys
import sysconfig
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, resolve_name
from pathlib import Path

PLATFORM_PACKAGES = {"analysis", "explain", "studyserver", "surveys"}
LIBRARY_FOLDERS = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]


def module_hashes(name: str) -> dict[str, str]:
    """The SHA-256 of each one's file, by the module's name.

    The imports are read from the source, so those inside functions count too. Installed libraries are left out, apart
    from the package that the module itself is in.
    """
    hashes, seen, waiting = {}, set(), [name]
    while waiting:
        if (module := waiting.pop()) in seen:
            continue
        seen.add(module)
        package, parent = module.partition(".")[0], module.rpartition(".")[0]
        is_beside = name.startswith(f"{package}.") and package not in PLATFORM_PACKAGES
        if not (module == name or is_beside or _is_own(package)):
            continue
        waiting += [parent] * bool(parent)
        if spec := _find(module):
            # A folder without an __init__.py is a package that has no file.
            source = Path(spec.origin).read_bytes() if spec.origin and spec.has_location else b""
            hashes[module] = hashlib.sha256(source).hexdigest()
            waiting += _imported_by(source, spec.parent or "")
    return hashes


def _find(module: str) -> ModuleSpec | None:
    """None for what is no module, such as the function in `from helpers import function`."""
    parent = module.rpartition(".")[0]
    if parent and not getattr(_find(parent), "submodule_search_locations", None):
        return None
    try:
        return find_spec(module)
    except Exception:  # Looking into a package runs it, and one that the function never needs may fail.
        return None


def _is_own(package: str) -> bool:
    if package in sys.stdlib_module_names or package in PLATFORM_PACKAGES or not (spec := _find(package)):
        return False
    places = spec.submodule_search_locations or filter(None, [spec.origin])
    return not any(Path(place).is_relative_to(folder) for place in places for folder in LIBRARY_FOLDERS)


@lru_cache(maxsize=1024)
def _imported_by(source: bytes, package: str) -> list[str]:
    """Empty for a compiled module, and for a broken one, whose import will say what is wrong."""
    names: list[str] = []
    with suppress(SyntaxError, ValueError, ImportError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                module = resolve_name("." * node.level + (node.module or ""), package)
                names += (f"{module}.{alias.name}" for alias in node.names)
    return names
