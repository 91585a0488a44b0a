import io
import sys
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from surveys.errors import USER_ERRORS

INTERRUPTED = 130


class StudyCommand(BaseCommand):
    """Turns a user's mistake into one message and a non-zero exit."""

    requires_system_checks: list[str] = []  # They would import every page.
    prints_a_file = False  # A file is UTF-8, whatever the terminal's code page.

    def execute(self, *args: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A pipe on Windows holds only the local code page.
            sys.stdout.reconfigure(encoding="utf-8" if self.prints_a_file else None, errors="backslashreplace")
        try:
            return super().execute(*args, **options)
        except (*USER_ERRORS, OSError) as error:
            raise CommandError(error) from error
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}") from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=INTERRUPTED) from None


def prepare_database() -> None:
    """Create or update the tables, so that any command works in a fresh home."""
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        # Of commands that start together, the later ones find nothing left to do.
        with FileLock(settings.XAISTUDY_HOME / settings.CACHE_FOLDER / "migrating"):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
