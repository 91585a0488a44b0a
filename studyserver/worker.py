"""One Celery worker, as `serve` and `worker` start it."""

import os
import warnings

from celery.beat import EmbeddedService
from celery.exceptions import SecurityWarning
from django.conf import settings

from studyserver.celery import app
from surveys.management.processes import stop_with_parent

if __name__ == "__main__":
    stop_with_parent()
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # They would import every page.
    # It advises an option that our commands lack, against pickles, which these workers do not accept.
    warnings.simplefilter("ignore", SecurityWarning)
    if not settings.REDIS_URL:
        app.loader.import_default_modules()
        # Left to itself, this would keep its schedule in files in the current folder.
        EmbeddedService(app, thread=True, scheduler_cls=settings.CELERY_BEAT_SCHEDULER).start()
    app.worker_main(["--quiet", "worker"])
