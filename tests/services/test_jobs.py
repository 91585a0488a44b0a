"""Claims, retries and leases, with makers that do as they are told."""

import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from surveys.building import running as builds
from surveys.building.progress import start_build
from surveys.errors import StudyError
from surveys.jobs import kinds, running, workers
from surveys.models import Artifact, Job, Study, Worker
from tests.services.processes import wait_for


@pytest.fixture
def job_that(db, monkeypatch):
    """job_that(work) is a waiting job whose maker calls work(progress)."""
    study, works = Study.objects.create(slug="jobs", spec_json="{}"), []

    def make(inputs, out, progress):
        works[inputs["number"]](progress)
        return {}

    monkeypatch.setitem(sys.modules, "told", types.SimpleNamespace(make=make))
    monkeypatch.setitem(kinds.MAKERS, "told", "told")

    def job_that(work=lambda progress: None, **fields):
        works.append(work)
        number = len(works) - 1
        return study.jobs.create(key=str(number), kind="told", inputs={"number": number}, label="Job", **fields)

    return job_that


def raising(error):
    def work(progress):
        raise error

    return work


def run_out(*job_ids):
    queue = list(job_ids)
    while queue:
        queue += running.run_job(queue.pop(0))


def states():
    return list(Job.objects.order_by("pk").values_list("state", "attempts", "error"))


def ago(seconds):
    return timezone.now() - timedelta(seconds=seconds)


def test_a_crash_is_tried_three_times_and_a_mistake_once_while_the_rest_go_on(job_that):
    made = [job_that(raising(MemoryError("no\0 room"))), job_that(raising(StudyError("No such column."))), job_that()]
    run_out(*(job.pk for job in made))
    assert states() == [("failed", 3, "MemoryError: no room"), ("failed", 1, "No such column."), ("done", 1, "")]


def test_a_job_sent_to_many_workers_at_once_runs_once(job_that, transactional_db):
    runs, together = [], threading.Barrier(6)
    job = job_that(runs.append)

    def work(_):
        together.wait()
        running.run_job(job.pk)
        connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert (len(runs), states()) == (1, [("done", 1, "")])


def test_ctrl_c_gives_the_job_back_uncounted(job_that):
    with pytest.raises(KeyboardInterrupt):
        running.run_job(job_that(raising(KeyboardInterrupt())).pk)
    assert states() == [("waiting", 0, "")]


def test_a_cancelled_job_ends_where_it_next_reports_progress(job_that, transactional_db, monkeypatch):
    monkeypatch.setattr(running, "HEARTBEAT_SECONDS", 0.02)

    def endless(progress):
        Job.objects.all().delete()
        wait_for(lambda: progress(0.5), "the job to be cancelled")

    assert running.run_job(job_that(endless).pk) == []
    assert not Artifact.objects.exists()


def test_recovery_sends_again_only_what_was_lost(job_that):
    never_sent, lost, _queued = job_that(), job_that(sent_at=ago(60)), job_that(sent_at=ago(1))
    abandoned = job_that(state="running", attempts=1, seen_at=ago(60), sent_at=ago(1))
    long_but_alive = job_that(state="running", attempts=1, seen_at=ago(1), started_at=ago(9000), sent_at=ago(9000))
    deadly = job_that(state="running", attempts=3, seen_at=ago(60))
    assert running.recover() == [never_sent.pk, lost.pk, abandoned.pk]
    long_but_alive.refresh_from_db()
    deadly.refresh_from_db()
    assert (long_but_alive.state, deadly.state) == ("running", "failed")
    assert "out of memory" in deadly.error


def test_an_error_in_planning_fails_the_build_with_its_cause(db, monkeypatch):
    study = Study.objects.create(slug="unplannable", spec_json="{}", build_state="building")
    monkeypatch.setattr(builds, "advance", raising(FileNotFoundError("predictions/ab12")))
    running.recover()
    study.refresh_from_db()
    assert (study.build_state, study.build_error) == ("failed", "FileNotFoundError: predictions/ab12")


def test_a_worker_is_listed_from_its_start_to_its_stop_and_a_silent_one_is_not(transactional_db):
    Worker.objects.create(name="gone:1", device="cuda:0", seen_at=ago(60))
    assert workers.live_workers() == []
    stop = threading.Event()
    thread = threading.Thread(target=lambda: (workers.stay_present(stop), connection.close()))
    thread.start()
    try:
        assert [worker.device for worker in wait_for(workers.live_workers, "the worker")] == ["cpu"]
    finally:
        stop.set()
        thread.join()
    assert not Worker.objects.exists()


def test_a_command_that_lacks_its_device_claims_no_job(make_study, settings):
    study = make_study(build=False, seed=99)
    start_build(study)
    settings.XAISTUDY_DEVICE = "cuda:99"
    with pytest.raises(StudyError, match=r"'cuda:99' is not available.*when a worker starts"):
        builds.build_here(study)
    assert set(states()) == {("waiting", 0, "")}
