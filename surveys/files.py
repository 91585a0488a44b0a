"""Files go through Django's storage API, so that workers on other machines can share a folder or a bucket."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, storages

from surveys.storage import DRAFT_SUFFIX, written_whole

UPLOADS = "sources"
"""The folder of the files that researchers give."""


@dataclass(frozen=True)
class Stored:
    name: str
    sha256: str


def store(folder: str, content: "IO[bytes] | File[Any]") -> Stored:
    """Keep a file under the hash of its content. Stored files never change."""
    content.seek(0)
    digest = hashlib.sha256()
    while chunk := content.read(1 << 20):
        digest.update(chunk)
    name, storage = f"{folder}/{digest.hexdigest()}", storages["default"]
    if not storage.exists(name):
        storage.save(name, File(content))
    return Stored(name, digest.hexdigest())


def read(name: str) -> bytes:
    return local_path(name).read_bytes()


def local_path(name: str) -> Path:
    """A stored file on this machine's disk, fetched once if the storage is elsewhere."""
    storage = storages["default"]
    if isinstance(storage, FileSystemStorage):
        return Path(storage.path(name))
    if not (path := _local_copy(name)).exists():
        with storage.open(name) as source, written_whole(path) as copy:
            shutil.copyfileobj(source, copy)
    return path


def delete(names: Iterable[str]) -> None:
    for name in names:
        storages["default"].delete(name)
        _local_copy(name).unlink(missing_ok=True)


def kept_reports(study: int) -> Path:
    """The folder in which a study's last reports wait for the next visit."""
    return _local_copy(f"reports/{study}")


def forget_reports(study: int) -> None:
    shutil.rmtree(kept_reports(study), ignore_errors=True)


def _local_copy(name: str) -> Path:
    return Path(settings.XAISTUDY_HOME, settings.CACHE_FOLDER, name)


def stored_names(folder: str = "") -> Iterator[str]:
    """Every stored file. `folder` is empty or ends in a slash."""
    try:
        folders, names = storages["default"].listdir(folder)
    except FileNotFoundError:  # Nothing has been stored yet.
        return
    yield from (folder + name for name in sorted(names) if not name.endswith(DRAFT_SUFFIX))
    for name in sorted(folders):
        yield from stored_names(f"{folder}{name}/")
