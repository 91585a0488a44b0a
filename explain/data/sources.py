"""Which files of a path hold the data. The reader and the admin's first look both ask here."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import BinaryIO

from explain.data import idx
from explain.data.archives import ZIP_SIGNATURES, Archive, copy_file, folder_archive, open_archive, write_zip
from explain.data.files import expand, read_file
from explain.data.image_folders import is_image_file, labels_by_pattern
from explain.data.splitting import Part, part_named
from explain.data.workbooks import is_workbook
from explain.errors import ExplainError

_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".xlsx")
_MOST_ILLUSTRATIONS = 10
_NOT_DATA = re.compile(r"readme|licen|~\$|dataset.(info|dict|metadata)|(sample|gender).?submission")


@dataclass(frozen=True)
class DataFile:
    """A table or a treebank."""

    name: str
    read: Callable[[], bytes]
    part: Part | None = None


@dataclass(frozen=True)
class Source:
    name: str
    files: list[DataFile]
    archive: Archive | None = None
    """None for a single file."""

    @property
    def holds_idx(self) -> bool:
        return bool(self.archive and any(map(idx.is_images_file, self.archive.names)))

    @property
    def image_names(self) -> list[str]:
        """Empty where a few pictures only illustrate the tables."""
        names = list(filter(is_image_file, self.archive.names)) if self.archive else []
        return names if len(names) > min(len(self.files), _MOST_ILLUSTRATIONS) else []

    def main_file(self) -> DataFile:
        """The only table or treebank, or the training one."""
        training = [file for file in self.files if file.part == "train"]
        if len(self.files) == 1:
            return replace(self.files[0], part=None)
        if len(training) == 1:
            return training[0]
        if self.files:
            raise ExplainError(
                f"{self.name} holds several data files ({', '.join(file.name for file in self.files[:5])}). "
                "Choose one of them, or name two of them train and test."
            )
        holds = f"only files such as {self.archive.names[0]!r}" if self.archive and self.archive.names else "nothing"
        raise ExplainError(f"{self.name} holds {holds}: no images, tables, trees or IDX files that can be read.")

    def chosen_files(self, is_usable: Callable[[DataFile], bool]) -> list[DataFile]:
        """The main file and a usable test file, or failing that a development file."""
        main = self.main_file()
        for part in ("test", "dev") if main.part else ():
            if len(held := [file for file in self.files if file.part == part and is_usable(file)]) > 1:
                raise ExplainError(f"{self.name} holds both {held[0].name} and {held[1].name}. Keep one of them.")
            if held:
                return [main, *held]
        return [replace(main, part=None)]


@contextmanager
def open_source(path: Path, name: str) -> Iterator[Source]:
    with _archive_at(path, name) as archive:
        if archive is None:
            yield Source(name, [DataFile(name, cache(lambda: expand(read_file(path, name), name)))])
        else:
            yield Source(name, [_data_file(archive, entry) for entry in archive.names if _is_data(entry)], archive)


def pack(path: Path, out: BinaryIO, *, pattern: str | None = None) -> None:
    """Write one file that stands for a path: a file as it is; a folder, or an IDX file and its labels, as a ZIP.

    With a pattern, only the files of a folder that fit it are taken.
    """
    path = Path(path)
    with _archive_at(path, path.name) as archive:
        if archive is None or not (path.is_dir() or idx.is_images_file(path.name)):
            copy_file(path, out)
        else:
            write_zip(replace(archive, names=tuple(labels_by_pattern(archive, pattern))) if pattern else archive, out)


def _is_data(entry: str) -> bool:
    file = entry.lower().rpartition("/")[2]
    return file.removesuffix(".gz").endswith(_DATA_SUFFIXES) and not _NOT_DATA.match(file)


def _data_file(archive: Archive, entry: str) -> DataFile:
    folder, file = ["", *entry.split("/")][-2:]
    return DataFile(entry, lambda: expand(archive.read(entry), entry), part_named(file) or part_named(folder))


@contextmanager
def _archive_at(path: Path, name: str) -> Iterator[Archive | None]:
    """The files of a folder, a ZIP or an IDX pair; None for any other single file."""
    try:
        start = b"" if path.is_dir() else _first_bytes(path)
    except OSError as error:
        raise ExplainError(f"{name} cannot be read: {error.strerror}.") from error
    if path.is_dir() or start in ZIP_SIGNATURES:
        with open_archive(path, name) as archive:
            yield None if is_workbook(archive) else archive
    elif idx.is_images_file(path.name):
        labels = idx.labels_file(path.name, sorted(sibling.name for sibling in path.parent.iterdir()))
        yield folder_archive(path.parent, name, [path, path.with_name(labels)])
    else:
        yield None


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)
