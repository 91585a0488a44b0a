"""The web server, as `serve` starts it: python -m studyserver.web HOST PORT PROCESSES."""

import multiprocessing
import sys
from typing import Any

from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from surveys.management.processes import STOP_SECONDS, stop_with_parent

THREADS = 4


def load_application() -> Any:
    application = get_wsgi_application()
    if parent := multiprocessing.parent_process():
        stop_with_parent(parent.join)
    reverse("health")  # Imports every page now rather than during the first request.
    return application


def main(host: str, port: str, processes: str) -> None:
    stop_with_parent()
    Granian(
        "studyserver.web:load_application",
        factory=True,
        interface=Interfaces.WSGI,
        address=host,
        port=int(port),
        workers=int(processes),
        blocking_threads=THREADS,
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=STOP_SECONDS - 2,
        log_level=LogLevels.warning,
    ).serve()


if __name__ == "__main__":
    main(*sys.argv[1:])
