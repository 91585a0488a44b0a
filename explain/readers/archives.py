"""Folders and ZIP files behind one guarded interface. Nothing is ever extracted to disk."""

import io
import os
import re
import shutil
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from explain.errors import ExplainError
from explain.readers.files import MAX_BYTES, MB, check_expansion, check_size, expansion_limit, read_file

MAX_ENTRIES = 300_000
MAX_TOTAL_BYTES = 8192 * MB
ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")

_LITTER = re.compile(r"(^|/)(\.[^/]|__MACOSX/|__pycache__/|(thumbs\.db|desktop\.ini|Icon\r)$)", re.IGNORECASE)
_ESCAPES = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1


@dataclass(frozen=True)
class Archive:
    name: str
    """The user's name for it."""
    names: tuple[str, ...]
    """Its files as sorted relative paths with "/", without hidden files and system litter."""
    read: Callable[[str], bytes]


@contextmanager
def open_archive(source: Path | bytes, name: str | None = None, *, limit: int = MAX_TOTAL_BYTES) -> Iterator[Archive]:
    """Open a folder, a ZIP file or the bytes of one. A ZIP may expand to `limit` bytes."""
    name = name or (source.name if isinstance(source, Path) else "The file")
    if isinstance(source, Path) and source.is_dir():
        yield folder_archive(source, name, _files_under(source))
        return
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        size = file.seek(0, io.SEEK_END)
        _check_directory_size(file, size, name)
        try:
            zipped = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
            raise ExplainError(f"{name} is not a ZIP file, or is damaged or incomplete.") from error
        entries = _checked_entries(zipped.infolist(), name, expansion_limit(size, limit))
        yield Archive(name, tuple(sorted(entries)), lambda entry: _read_entry(zipped, entries[entry], name))


def folder_archive(folder: Path, name: str, files: Iterable[Path]) -> Archive:
    """Some of the files of a folder."""
    paths = {tidy_path(path.relative_to(folder).as_posix()): path for path in islice(files, MAX_ENTRIES + 1)}
    _check_count(len(paths), name)
    names = tuple(sorted(entry for entry in paths if not _LITTER.search(entry)))
    return Archive(name, names, lambda entry: read_file(paths[entry], entry))


def write_zip(archive: Archive, out: IO[bytes]) -> None:
    """The same files always give the same bytes, whatever their dates and permissions."""
    with zipfile.ZipFile(out, "w") as zipped:
        for entry in archive.names:
            info = zipfile.ZipInfo(entry)
            info.create_system = 0
            zipped.writestr(info, archive.read(entry))
            check_size(info.header_offset + info.file_size, MAX_TOTAL_BYTES, archive.name)


def copy_file(path: Path, out: IO[bytes]) -> None:
    check_size(path.stat().st_size, MAX_TOTAL_BYTES, path.name)
    with path.open("rb") as file:
        shutil.copyfileobj(file, out)


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder, followlinks=True):
        here = Path(parent)
        folders[:] = [
            child
            for child in folders
            if not child.startswith(".") and not here.resolve().is_relative_to((here / child).resolve())
        ]
        yield from (path for file in files if (path := here / file).is_file())


def tidy_path(path: str) -> str:
    """macOS spells accents as separate marks, and some Windows tools use backslashes."""
    path = path.encode(errors="replace").decode()
    return re.sub(r"^(\./)+", "", unicodedata.normalize("NFC", path).replace("\\", "/"))


def _check_count(count: int, name: str) -> None:
    if count > MAX_ENTRIES:
        raise ExplainError(f"{name} holds more than the limit of {MAX_ENTRIES:,} files.")


def _check_directory_size(file: IO[bytes], size: int, name: str) -> None:
    """zipfile parses the whole directory before anything can be counted, so look at its size first."""
    file.seek(max(0, size - 2**16 - 22))
    _, found, end_record = file.read().rpartition(b"PK\x05\x06")
    if found and end_record[8:12] != b"\xff" * 4:
        generous_entry_bytes = 300
        _check_count(int.from_bytes(end_record[8:12], "little") // generous_entry_bytes, name)


def _checked_entries(infos: list[zipfile.ZipInfo], name: str, limit: int) -> dict[str, zipfile.ZipInfo]:
    _check_count(len(infos), name)
    check_expansion(sum(info.file_size for info in infos), limit, name)
    entries = {}
    for info in infos:
        path = info.filename
        if not info.flag_bits & _UTF8_FLAG:
            with suppress(UnicodeError):  # macOS writes UTF-8 names without saying so.
                path = path.encode("cp437").decode()
        path = tidy_path(path)
        if _ESCAPES.search(path):
            raise ExplainError(f"{name} holds a path that leads outside the archive: {path!r}.")
        if path.endswith("/") or not path or _LITTER.search(path):
            continue
        if path.endswith("/data.pkl"):
            raise ExplainError(f"{name} is a PyTorch pickle, which could run code when opened.")
        if path in entries:
            raise ExplainError(f"{name} holds two files named {path!r}.")
        if info.flag_bits & _ENCRYPTED_FLAG:
            raise ExplainError(f"{name} is protected by a password. Make the ZIP again without one.")
        # zipfile cannot bound the output of its other codecs.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ExplainError(f"{name} uses an unusual compression. Make the ZIP again with the default, Deflate.")
        check_size(info.file_size, MAX_BYTES, f"{path} in {name}")
        entries[path] = info
    return entries


def _read_entry(zipped: zipfile.ZipFile, info: zipfile.ZipInfo, name: str) -> bytes:
    try:
        with zipped.open(info) as file:
            return file.read(info.file_size + 1)  # Bounded, in case the directory lies about the size.
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError) as error:
        raise ExplainError(f"{info.filename} in {name} is damaged.") from error
