"""A dataset is read by a worker as soon as it is configured, and its hub models are fetched to compare the labels."""

from dataclasses import dataclass
from typing import Any

from surveys.building.plan import Plan
from surveys.errors import USER_ERRORS
from surveys.jobs.tasks import send_jobs
from surveys.models import Job, Study

MOST_LABELS_TO_NAME = 30
MOST_CLASSES_SHOWN = 1000


@dataclass(frozen=True)
class Preview:
    summary: dict[str, Any] | None = None
    error: str = ""
    under_way: str = ""
    """The label of the job that the page is waiting for."""

    @property
    def counts(self) -> list[tuple[str, dict[str, int]]]:
        summary = self.summary or {}
        return [(name, summary["counts"][name]) for name in summary["classes"][:MOST_CLASSES_SHOWN]]


def preview_of(study: Study, name: str) -> Preview:
    try:
        plan = Plan(study, preview=name)
    except USER_ERRORS:
        return Preview(error="Upload the file to see what is in it.")
    summary = dataset.summary if (dataset := plan.built["dataset"].get(name)) else None
    if not plan.missing or (summary and study.state != Study.State.DRAFT):
        return Preview(summary)
    recipe = plan.missing[0]
    fields = {"kind": recipe.kind, "inputs": recipe.inputs, "label": recipe.label}
    job, is_new = study.jobs.get_or_create(key=recipe.key, defaults=fields)
    if is_new:
        send_jobs([job.pk])
    return Preview(summary, job.error) if job.state == Job.State.FAILED else Preview(summary, under_way=job.label)


def found_labels(study: Study, name: str) -> list[str]:
    """The labels in a dataset that does not rename them, once it has been read and if they are few."""
    try:
        artifact = Plan(study, preview=name).built["dataset"].get(name)
    except USER_ERRORS:
        return []
    unnamed = not study.spec.datasets[name].classes
    labels = artifact.summary["classes"] if artifact and unnamed else []
    return labels if len(labels) <= MOST_LABELS_TO_NAME else []
