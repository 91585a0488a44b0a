import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.conf import settings
from django.core.files.storage import storages
from django.db import connection
from django.utils import timezone
from django.utils.crypto import salted_hmac

from surveys import files
from surveys.backups import tables
from surveys.errors import StudyError
from surveys.storage import DRAFT_SUFFIX, written_whole

FORMAT = 1
MANIFEST = "manifest.json"
BACKUPS_NAME = "backups"
"""The folder of the home that a backup leaves out, so that backups can be kept there."""


@dataclass(frozen=True)
class Contents:
    rows: dict[str, int]
    files: int
    missing_files: list[str]
    """Named in the database, but not in the storage."""
    damaged_files: list[str]
    """Left out, because they have changed since they were stored."""

    def __str__(self) -> str:
        studies, people, answers = (self.rows.get(f"surveys_{name}", 0) for name in ("study", "participant", "answer"))
        return f"studies {studies:,}, participants {people:,}, answers {answers:,}, files {self.files:,}"

    def require_whole(self) -> None:
        problems = []
        if missing := self.missing_files:
            problems.append(
                f"The backup lacks {len(missing):,} of the files that the database names, such as {missing[0]}. "
                f"Check S3_URL and XAISTUDY_HOME ({settings.XAISTUDY_HOME})."
            )
        if damaged := self.damaged_files:
            problems.append(
                f"Damaged files were left out ({len(damaged):,}), since their content no longer has the hash in their "
                f"name: {', '.join(damaged[:5])}. Copy them from the files/ folder of an earlier backup."
            )
        if problems:
            raise StudyError(" ".join(problems))


def back_up(path: Path) -> Contents:
    """Nothing is migrated first, so a backup made before an upgrade holds the data as they were."""
    if not (migrations := tables.applied_migrations()):
        raise StudyError(f"There is nothing to back up: the database of {settings.XAISTUDY_HOME} has never been used.")
    described, named = {}, set[str]()
    # Private, since it holds participants' links, password hashes and the secret key.
    with written_whole(path, 0o600) as out, ZipFile(out, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with tables.snapshot():
            for name, table in tables.tables_after(migrations).items():
                if table._meta.app_label not in tables.TRANSIENT_APPS:
                    with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as entry:
                        described[name] = {"columns": tables.columns_of(table), "rows": tables.dump(table, entry)}
                    named.update(tables.files_named_in(table))
        # A file is stored before any row names it and never changes, so all that the snapshot names is there.
        stored, damaged = [], []
        for name in files.stored_names():
            with storages["default"].open(name) as source:
                if not matches_its_name(name, source):
                    damaged.append(name)
                    continue
                with archive.open(ZipInfo(f"files/{name}"), "w", force_zip64=True) as entry:
                    shutil.copyfileobj(source, entry)
            stored.append(name)
        for file in _home_files():
            if file != path.resolve():
                entry_name = f"home/{file.relative_to(settings.XAISTUDY_HOME).as_posix()}"
                with file.open("rb") as source, archive.open(entry_name, "w", force_zip64=True) as entry:
                    shutil.copyfileobj(source, entry)
        manifest = {
            "format": FORMAT,
            "version": version("xaistudy"),
            "created_at": timezone.now().isoformat(),
            "secret_key": key_fingerprint(settings.SECRET_KEY),
            "migrations": migrations,
            "tables": described,
        }
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    rows = {name: table["rows"] for name, table in described.items()}
    return Contents(rows, len(stored), sorted(named.difference(stored, damaged)), damaged)  # type: ignore[arg-type]


def matches_its_name(name: str, file: Any) -> bool:
    """Whether a stored file still has the hash that it is named after. The file is left at its start."""
    expected = name.rpartition("/")[2]
    found = hashlib.file_digest(file, "sha256").hexdigest()
    file.seek(0)
    return found == expected or not re.fullmatch("[0-9a-f]{64}", expected)


def key_fingerprint(key: str) -> str:
    return salted_hmac("backup", "", secret=key, algorithm="sha256").hexdigest()[:16]


def _home_files() -> Iterator[Path]:
    root: Path = settings.XAISTUDY_HOME
    left_out = {root / name for name in (*settings.NOT_BACKED_UP, BACKUPS_NAME)} | {Path(settings.MEDIA_ROOT)}
    for database in (root / settings.DEFAULT_DATABASE_FILE, Path(connection.settings_dict["NAME"]).resolve()):
        left_out |= {Path(f"{database}{suffix}") for suffix in ("", "-wal", "-shm", "-journal")}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if Path(folder, name) not in left_out]
        for file in (Path(folder, name) for name in sorted(names)):
            if file not in left_out and file.suffix != DRAFT_SUFFIX and file.is_file():
                yield file
