"""The explorer's jobs: one for each part of its page, so that the parts appear as they are done.

Their results lie in the artifacts' summaries and not in files, so that deleting a row leaves nothing behind.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from surveys.errors import StudyError
from surveys.jobs.recipes import Recipe, request_jobs
from surveys.jobs.running import UNFINISHED
from surveys.lifecycle import locked
from surveys.models import Artifact, Exploration, Job, Study
from surveys.workbench.built_models import built_models
from surveys.workbench.methods import method_inputs, methods_of

KEPT = 20
"""Explorations for each researcher and study."""
KINDS = OUTPUT, METHOD, NGRAMS, LAYERS = "explore_output", "explore_method", "explore_ngrams", "explore_layers"
VERSION = 2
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
        return self.state in UNFINISHED


def explore(exploration: Exploration) -> list[int]:
    """Save it, and return the ids of its new jobs. It takes the place of the researcher's other unfinished work."""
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


def explorations_of(study: Study) -> QuerySet[Exploration]:
    """One that has no steps only holds an upload while the form's mistake is mended."""
    return study.explorations.filter(revision=study.revision).exclude(steps=[])


def with_group(exploration: Exploration, picked: Collection[str], researcher: Any) -> Exploration:
    """The exploration with a group to follow through the layers. Another researcher's is copied."""
    count = (steps_of(exploration, [0])[0].result or {}).get("units", 0)
    if not (units := [unit for unit in range(count) if str(unit) in picked]):
        raise StudyError("Mark at least one word, block or feature for the group.")
    if exploration.researcher != researcher:
        exploration.pk, exploration.researcher = None, researcher
    exploration.group = {"units": units, "of": count}
    return exploration


def stop(exploration: Exploration) -> None:
    """What is done is kept. A worker notices that its job has gone, and drops it."""
    _withdraw(Job.objects.filter(study_id=exploration.study_id), {step["key"] for step in exploration.steps})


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
    """So that a build never waits for more than one exploration a researcher."""
    theirs = Exploration.objects.filter(researcher_id=exploration.researcher_id)
    needed = {step["key"] for step in exploration.steps}
    _withdraw(Job.objects.filter(study__in=theirs.values("study")), _keys(theirs) - needed)


def _withdraw(jobs: QuerySet[Job], keys: set[str]) -> None:
    unfinished = jobs.filter(kind__in=KINDS, state__in=UNFINISHED)
    unfinished.filter(pk__in=[pk for pk, key in unfinished.values_list("pk", "key") if key in keys]).delete()


def _forget_old(exploration: Exploration) -> None:
    study = exploration.study
    study.explorations.exclude(revision=study.revision).delete()
    theirs = study.explorations.filter(researcher_id=exploration.researcher_id).order_by("-pk")
    study.explorations.filter(pk__in=list(theirs.values_list("pk", flat=True)[KEPT:])).delete()
    jobs = study.jobs.filter(kind__in=KINDS).exclude(state=Job.State.RUNNING)
    jobs.exclude(key__in=_keys(study.explorations.all())).delete()
    wanted = Job.objects.filter(kind__in=KINDS).values("key")
    Artifact.objects.filter(kind__in=KINDS).exclude(key__in=wanted).only("key").delete()
