"""Celery tasks. Messages carry ids only and may be lost or repeated: the sweep sends again what is left to do."""

import logging
import os
import threading
from collections.abc import Iterable
from typing import Any

from celery.signals import worker_ready, worker_shutdown, worker_shutting_down
from django.db import transaction
from django.db.models.functions import Now
from kombu.exceptions import OperationalError

from surveys.jobs import running, workers
from surveys.jobs.app import app
from surveys.models import Job

logger = logging.getLogger(__name__)

_stopping = threading.Event()


@app.task
def run_job(job_id: int) -> None:
    send_jobs(running.run_job(job_id, abandon=_stopping.set))
    if failure := workers.gpu_failure():
        logger.error("This worker stops, since only a new process can use its GPU again: %s", failure)
        _stopping.set()
        _life.join()  # It must claim no other job meanwhile.


@app.task
def sweep() -> None:
    """The sweep queues behind the jobs, so an older job that has not started by now has lost its message."""
    send_jobs(running.recover())


def send_jobs(job_ids: list[int]) -> None:
    Job.objects.filter(pk__in=job_ids).update(sent_at=Now())
    send(run_job, job_ids)


def send(task: Any, ids: Iterable[int]) -> None:
    def send_now() -> None:
        try:
            for each in ids:
                task.apply_async([each], retry=False)
        except OperationalError as error:
            logger.warning("The broker cannot be reached, so the work waits for the next sweep: %s", error)

    transaction.on_commit(send_now)


def _live() -> None:
    workers.stay_present(until=_stopping)
    # Celery would wait for the job, which may be an hour's training. Another worker can take it at once.
    workers.attempt(running.release_held)
    os._exit(0)


_life = threading.Thread(target=_live, daemon=True)


@worker_ready.connect
def _start(**_: Any) -> None:
    _life.start()
    sweep.delay()


@worker_shutting_down.connect
def _stop(**_: Any) -> None:
    _stopping.set()


@worker_shutdown.connect
def _wait_for_stop(**_: Any) -> None:
    if _stopping.is_set() and _life.is_alive():
        _life.join()
