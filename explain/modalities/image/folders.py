"""Images labelled by the folder that they are in."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from explain.errors import ExplainError
from explain.readers.parts import Part, name_words, part_named

MAX_DEPTH = 50
_WRAPPER_WORDS = {"all", "archive", "batch", "data", "dataset", "files", "fold", "image", "images", "img", "imgs"}
_WRAPPER_WORDS |= {"part", "photos", "pictures", "raw", "set", "shard", "split"}

Paths = dict[str, list[str]]
"""For each file's name, its folders from some level down."""


@dataclass(frozen=True)
class Placed:
    """An image file with its label, which is None if nothing gives it one."""

    name: str
    label: str | None
    part: Part | None


def is_wrapper_name(folder: str) -> bool:
    """Whether the name, such as "images", "part_2" or "test", says nothing of what the images show."""
    words = name_words(folder)
    return bool(words) and all(word in _WRAPPER_WORDS or part_named(word) for word in words)


def short_names(names: list[str]) -> dict[str, str]:
    """Each name less the outer folders that only wrap the rest."""
    paths = _unwrapped(_folders(names))
    return {name: "/".join([*folders, name.rpartition("/")[2]]) for name, folders in paths.items()}


def by_folders(names: list[str], source: str, *, strict: bool = True) -> list[Placed]:
    """The class is the outermost folder that is neither a wrapper nor a part. `strict` refuses an unclear layout."""
    return list(_place(_folders(names), None, source if strict else None))


def _folders(names: list[str]) -> Paths:
    return {name: name.split("/")[:-1][-MAX_DEPTH:] for name in names}


def _unwrapped(paths: Paths) -> Paths:
    while len({path[0] for path in paths.values() if path}) == 1 and max(map(len, paths.values())) > 1:
        paths = {name: path[1:] for name, path in paths.items()}
    return paths


def _place(paths: Paths, part: Part | None, source: str | None) -> Iterator[Placed]:
    inside: dict[str, Paths] = defaultdict(dict)
    for name, path in _unwrapped(paths).items():
        if path:
            inside[path[0]][name] = path[1:]
        else:
            yield Placed(name, None, part)
    children = {folder: {path[0] for path in _unwrapped(own).values() if path} for folder, own in inside.items()}
    wrappers = _wrappers(children)
    if source and not wrappers:
        _refuse_two_levels(children, source)
    for folder, own in inside.items():
        if folder in wrappers:
            yield from _place(own, part_named(folder) or part, source)
        else:
            is_split = _is_split(children[folder])  # As in cats/train and cats/test.
            for name, path in own.items():
                yield Placed(name, folder, part_named(path[0]) if is_split and path else part)


def _is_split(folders: set[str]) -> bool:
    """A lone "train" among other names is a vehicle, and a "test_tube" among many is a test tube."""
    parts = [part for folder in folders if (part := part_named(folder))]
    return len(set(parts)) > 1 and 2 * len(parts) >= len(folders)


def _wrappers(children: dict[str, set[str]]) -> set[str]:
    """Which of these sibling folders are not classes. Each is given with the folders inside it."""
    folders = set(children)
    if copies := {folder for folder in folders if len(children[folder] & folders - {folder}) > 1}:
        return folders if _is_split(folders - copies) else copies  # The whole data set once more, one level down.
    if _is_split(folders):
        return folders
    holders = {folder for folder in folders if is_wrapper_name(folder) and len(children[folder]) > 1}
    classes = set().union(*(children[folder] for folder in holders))
    others = [folder for folder in folders - holders if not children[folder] & classes]
    return folders if holders and len(others) <= 1 and all(len(children[folder]) < 2 for folder in others) else set()


def _refuse_two_levels(children: dict[str, set[str]], source: str) -> None:
    shared = set.intersection(*children.values()) if len(children) > 1 else set()
    if len(shared) > 1 and not _is_split(shared) and not all(map(is_wrapper_name, shared)):
        outer, inner = (", ".join(sorted(names)[:3]) for names in (children, shared))
        raise ExplainError(
            f"In {source}, the classes could be the outer folders ({outer}) or the inner ones ({inner}). "
            "Give the pattern {label}/*/* for the outer ones, or {label}/* for the inner ones."
        )
