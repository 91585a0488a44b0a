"""Celery's broker where there is no Redis: a folder with a file for each message.

Kombu's own filesystem transport lets a worker read a message that is half written, which stops the worker.
"""

import secrets
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils import json

from surveys.storage import DRAFT_SUFFIX


class Channel(virtual.Channel):
    @property
    def folder(self) -> Path:
        return Path(self.connection.client.transport_options["folder"])

    def _put(self, queue: str, message: dict[str, Any], **_: Any) -> None:
        draft = self.folder / f"{time.time_ns()}-{secrets.token_hex(4)}{DRAFT_SUFFIX}"
        draft.write_text(json.dumps(message))
        draft.replace(draft.with_suffix(f".{queue}"))

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        while oldest := min(self.folder.glob(f"*.{queue}"), key=str, default=None):
            # Of workers that read it together, one can delete it. A power cut may have left it empty.
            with suppress(FileNotFoundError, ValueError):
                content = oldest.read_bytes()
                oldest.unlink()
                return json.loads(content)
        raise Empty


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "folder"
    polling_interval = 0.1
