"""A dataset is read by a worker as soon as it is configured, as the build's first step done early."""

import copy
import json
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
    """With neither a summary nor an error, the reading is under way."""

    summary: dict[str, Any] | None = None
    error: str = ""

    @property
    def counts(self) -> list[tuple[str, dict[str, int]]]:
        summary = self.summary or {}
        return [(name, summary["counts"][name]) for name in summary["classes"][:MOST_CLASSES_SHOWN]]


def preview_of(study: Study, name: str) -> Preview:
    try:
        plan = _plan(study, name)
    except USER_ERRORS:
        return Preview(error="Upload the file to see what is in it.")
    if not plan.missing:
        return Preview(plan.built["dataset"][name].summary)
    recipe = plan.missing[0]
    fields = {"kind": recipe.kind, "inputs": recipe.inputs, "label": recipe.label}
    job, is_new = study.jobs.get_or_create(key=recipe.key, defaults=fields)
    if is_new:
        send_jobs([job.pk])
    return Preview(error=job.error if job.state == Job.State.FAILED else "")


def found_labels(study: Study, name: str) -> list[str]:
    """The labels in a dataset that does not rename them, once it has been read and if they are few."""
    try:
        artifact = _plan(study, name).built["dataset"].get(name)
    except USER_ERRORS:
        return []
    unnamed = not study.spec.datasets[name].classes
    labels = artifact.summary["classes"] if artifact and unnamed else []
    return labels if len(labels) <= MOST_LABELS_TO_NAME else []


def _plan(study: Study, name: str) -> Plan:
    """For this dataset alone, since another part's file may still be missing."""
    alone, spec = copy.copy(study), study.spec
    data = {"slug": spec.slug, "title": spec.title, "seed": spec.seed}
    alone.spec_json = json.dumps(data | {"datasets": {name: spec.datasets[name].model_dump(mode="json")}})
    return Plan(alone)
