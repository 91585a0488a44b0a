"""What Celery's own command takes as its --app."""

from typing import Any

from celery.signals import setup_logging

from surveys.jobs.app import app

__all__ = ["app"]


@setup_logging.connect
def _keep_logging_settings(**_: Any) -> None:
    """Celery replaces the handlers in Django's LOGGING unless this signal has a receiver."""
