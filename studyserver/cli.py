import io
import sys

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe on Windows holds only the local code page.
    try:
        settings.INSTALLED_APPS  # noqa: B018 - loads the settings, whose errors Django would show as a traceback
    except ImproperlyConfigured as error:
        sys.exit(f"A setting is wrong: {error}")
    execute_from_command_line()
