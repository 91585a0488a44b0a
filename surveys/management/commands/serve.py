from argparse import ArgumentParser
from typing import Any

from surveys.errors import StudyError
from surveys.management.base import StudyCommand
from surveys.management.serving import MOST_DEFAULT_PROCESSES, add_address_arguments, serve


class Command(StudyCommand):
    help = "Migrate, then run the web server, and a local worker when there is no REDIS_URL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)
        parser.add_argument(
            "--processes", type=int, help=f"of the web server (default: one a core, up to {MOST_DEFAULT_PROCESSES})"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["processes"] is not None and options["processes"] < 1:
            raise StudyError("--processes must be at least 1.")
        serve(options["host"], options["port"], self.stdout, options["processes"])
