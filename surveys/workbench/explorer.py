"""The explorer's jobs: one for each part of its page, so that the parts appear as they are done.

Their results lie in the artifacts' summaries and not in files, so that deleting a row leaves nothing behind.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from surveys.errors import StudyError
from surveys.jobs.recipes import Recipe, request_jobs
from surveys.lifecycle import locked
from surveys.models import Artifact, Exploration, Job
from surveys.workbench.built_models import built_models
from surveys.workbench.methods import method_inputs, methods_of

KEPT = 20
"""Explorations for each researcher and study."""
KINDS = OUTPUT, METHOD, NGRAMS, LAYERS = "explore_output", "explore_method", "explore_ngrams", "explore_layers"
VERSION = 1
"""Raise it when a step gives another result for the same inputs."""


@dataclass(frozen=True)
class ExplorationStep:
    kind: str
    model: str
    method: str
    key: str
    state: str
    """Its job's, or empty if that was withdrawn."""
    error: str
    result: dict[str, Any] | None

    @property
    def pending(self) -> bool:
        return self.state in (Job.State.WAITING, Job.State.RUNNING)


def explore(exploration: Exploration) -> list[int]:
    """Save it, and return the ids of its new jobs. It takes the place of the researcher's other waiting work."""
    study = exploration.study
    with locked(study):
        if study.revision != exploration.revision:
            raise StudyError("The study has just been edited. Build it again, then explore.")
        steps = list(_steps(exploration))
        exploration.steps = [
            {"kind": recipe.kind, "model": model, "method": method, "key": recipe.key}
            for model, method, recipe in steps
        ]
        exploration.save()
        _withdraw_others(exploration)
        _forget_old(exploration)
        return request_jobs(study, [recipe for _, _, recipe in steps])


def steps_of(exploration: Exploration, places: Sequence[int]) -> dict[int, ExplorationStep]:
    """The steps at these places, as they stand."""
    asked = {place: exploration.steps[place] for place in places}
    jobs = Job.objects.filter(study_id=exploration.study_id, key__in=[step["key"] for step in asked.values()])
    states = {key: (state, error) for key, state, error in jobs.values_list("key", "state", "error")}
    done = [key for key, (state, _) in states.items() if state == Job.State.DONE]
    results = dict(Artifact.objects.filter(key__in=done).values_list("key", "summary"))
    return {
        place: ExplorationStep(
            step["kind"], step["model"], step["method"], key, *states.get(key, ("", "")), results.get(key)
        )
        for place, step in asked.items()
        for key in [step["key"]]
    }


def _steps(exploration: Exploration) -> Iterator[tuple[str, str, Recipe]]:
    """Quick ones first."""
    study, settings = exploration.study, exploration.settings
    built = built_models(study)
    methods = methods_of(study, built[settings["model"]].modality)

    def step(kind: str, model: str, method: str = "", /, **more: Any) -> tuple[str, str, Recipe]:
        inputs = {"model": study.artifacts["model"][model], "input": exploration.sha256, "version": VERSION}
        if kind != OUTPUT:
            inputs["targets"] = settings["targets"][model]
        return model, method, Recipe(kind, inputs | more, f"Exploring {model} {method}".strip())

    models = settings["models"]
    yield from (step(OUTPUT, model) for model in models)
    yield from (step(NGRAMS, model) for model in models if built[model].architecture == "textcnn")
    yield from (step(LAYERS, model, group=exploration.group) for model in models if exploration.group)
    for name in sorted(
        settings["methods"], key=lambda name: (methods[name].declared.slow, methods[name].declared.hierarchical)
    ):
        method = method_inputs(methods[name])
        yield from (step(METHOD, model, name, **method) for model in models)


def _keys(explorations: QuerySet[Exploration]) -> set[str]:
    return {step["key"] for steps in explorations.values_list("steps", flat=True) for step in steps}


def _withdraw_others(exploration: Exploration) -> None:
    """So that a build never waits for more than one exploration a researcher. A job that has begun may finish."""
    theirs = Exploration.objects.filter(researcher_id=exploration.researcher_id)
    waiting = Job.objects.filter(kind__in=KINDS, state=Job.State.WAITING, study__in=theirs.values("study"))
    needed = {step["key"] for step in exploration.steps}
    unwanted = _keys(theirs) - needed
    waiting.filter(pk__in=[pk for pk, key in waiting.values_list("pk", "key") if key in unwanted]).delete()


def _forget_old(exploration: Exploration) -> None:
    study = exploration.study
    study.explorations.exclude(revision=study.revision).delete()
    theirs = study.explorations.filter(researcher_id=exploration.researcher_id).order_by("-pk")
    study.explorations.filter(pk__in=list(theirs.values_list("pk", flat=True)[KEPT:])).delete()
    jobs = study.jobs.filter(kind__in=KINDS).exclude(state=Job.State.RUNNING)
    jobs.exclude(key__in=_keys(study.explorations.all())).delete()
    wanted = Job.objects.filter(kind__in=KINDS).values("key")
    Artifact.objects.filter(kind__in=KINDS).exclude(key__in=wanted).only("key").delete()
