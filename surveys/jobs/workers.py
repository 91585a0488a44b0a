"""Which workers are alive. Each says so in the database, from a thread that goes on during a long job."""

import os
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.db.models.functions import Now

from surveys.models import Worker

# Signs of life are stamped and judged by the database's clock, since those of other machines may be off.
LEASE = timedelta(seconds=15)
PRESENCE_SECONDS = 3


def live_workers() -> list[Worker]:
    """Each has a `name`, a `device` and the time that it was last seen, `seen_at`."""
    return list(Worker.objects.filter(seen_at__gte=Now() - LEASE).order_by("name"))


def live_workers_here() -> list[Worker]:
    return [worker for worker in live_workers() if worker.name.rpartition(":")[0] == socket.gethostname()]


def stay_present(until: threading.Event) -> None:
    """List this process among the live workers, and return once `until` is set."""
    name = f"{socket.gethostname()}:{os.getpid()}"

    def appear() -> None:
        if not Worker.objects.filter(name=name).update(seen_at=Now(), device=settings.XAISTUDY_DEVICE):
            Worker.objects.filter(seen_at__lt=Now() - LEASE).delete()
            Worker.objects.create(name=name, device=settings.XAISTUDY_DEVICE, seen_at=Now())

    attempt(appear)
    while not until.wait(PRESENCE_SECONDS):
        attempt(appear)
    with suppress(Error):
        Worker.objects.filter(name=name).delete()


def gpu_failure() -> str:
    """Why this process's GPU has stopped working, if it has. After a device-side assert it never works again."""
    torch = sys.modules.get("torch")  # A process that has not imported it has used no GPU.
    try:
        if torch and torch.cuda.is_initialized():
            torch.cuda.synchronize()
    except RuntimeError as error:
        return str(error).partition("\n")[0]
    return ""


def attempt(write: Callable[[], object]) -> None:
    """A missed sign of life costs nothing. The next one connects afresh, in case the database has restarted."""
    try:
        write()
    except Error:
        connection.close()
