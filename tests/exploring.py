"""A researcher in the admin, with the worker's part played in the test's own process."""

from django.urls import reverse

from surveys.jobs.running import recover, run_job
from surveys.models import Artifact, Job
from tests.studies import IMAGE_MODELS, TEXT_MODELS

BLOCKS = [
    {"ask": "choose_model", "models": models, "methods": ["cd"], "items": 1} for models in (TEXT_MODELS, IMAGE_MODELS)
]
SENTENCE = "not a bad film , but too long"


def work():
    recover()
    while job := Job.objects.filter(state="waiting").order_by("pk").first():
        run_job(job.pk)


def url(study, name, *args):
    return reverse(f"admin:study_{name}", args=[study.pk, *args])


def ask(client, study, dataset="sentences", **fields):
    model = {"sentences": "lstm", "digits": "cnn"}[dataset]
    return client.post(f"{url(study, 'explore')}?dataset={dataset}", {"model": model, "methods": ["cd"]} | fields)


def results(study, kind):
    """Those of the latest exploration."""
    steps = study.explorations.latest("pk").steps
    return [Artifact.objects.get(key=step["key"]).summary for step in steps if step["kind"] == f"explore_{kind}"]
