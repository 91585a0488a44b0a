from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from surveys.errors import StudyError
from surveys.jobs.workers import live_workers_here
from surveys.management.base import StudyCommand
from surveys.management.serving import work


class Command(StudyCommand):
    help = "Run Celery workers: one process a GPU, or one on the CPU. A process that dies is started again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--device",
            action="append",
            type=str.lower,
            help="auto, cpu or cuda:N; repeat it for more processes (default: XAISTUDY_DEVICE)",
        )
        parser.add_argument("--check", action="store_true", help="list this machine's live workers; fail if none")

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["check"]:
            work(options["device"] or [settings.XAISTUDY_DEVICE], self.stdout)
        elif workers := live_workers_here():
            self.stdout.write("\n".join(map(str, workers)))
        else:
            raise StudyError("No worker is alive on this machine.")
