import io
import sys
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import OperationalError

from surveys.database import prepare_database
from surveys.errors import USER_ERRORS

INTERRUPTED = 130


class StudyCommand(BaseCommand):
    """Turns a user's mistake into one message and a non-zero exit."""

    requires_system_checks: list[str] = []  # They would import every page.
    needs_database = True  # Its tables are created or updated first.
    prints_a_file = False  # A file is UTF-8, whatever the terminal's code page.

    def execute(self, *args: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A pipe on Windows holds only the local code page.
            sys.stdout.reconfigure(encoding="utf-8" if self.prints_a_file else None, errors="backslashreplace")
        try:
            if self.needs_database:
                prepare_database()
            return super().execute(*args, **options)
        except (*USER_ERRORS, OSError) as error:
            raise CommandError(error) from error
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}") from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=INTERRUPTED) from None
