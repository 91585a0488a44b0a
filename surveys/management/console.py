"""A build's progress in the terminal."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from surveys.building.running import build_here
from surveys.jobs import recipes
from surveys.jobs.kinds import BULK
from surveys.jobs.running import UNFINISHED
from surveys.models import Job, Study


def build_with_progress(study: Study, console: Console) -> None:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:
        bar, stage = bars.add_task("", total=1), ""

        def show(job: Job | None) -> recipes.Progress | None:
            nonlocal stage
            label = job.label if job else "Waiting for a worker"
            bulk = study.jobs.filter(kind=job.kind, for_build=True) if job and job.kind in BULK else None
            if job and bulk is not None:
                label = f"{BULK[job.kind]} ({bulk.count():,})"
            if label != stage:
                stage = label
                console.print(label, markup=False, highlight=False)
                bars.reset(bar, description=label)
            if bulk is not None:
                bars.update(bar, completed=1 - bulk.filter(state__in=UNFINISHED).count() / bulk.count())
                return None
            return lambda share: bars.update(bar, completed=share)

        build_here(study, show)
