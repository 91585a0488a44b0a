"""The Explore tab. Workers compute; these views only say what to, and show what has arrived."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.db.models.functions import Left
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from surveys.admin.pages import render_page, reporting, study_page, study_url
from surveys.errors import StudyError
from surveys.jobs.tasks import send_jobs
from surveys.jobs.workers import live_workers
from surveys.models import Exploration, Job, Study
from surveys.workbench import explorer
from surveys.workbench.examples import browse
from surveys.workbench.explore_form import ExploreForm, models_by_dataset
from surveys.workbench.explorer import LAYERS, METHOD, NGRAMS, OUTPUT

TEMPLATES = "admin/surveys/explorer/"
GLIMPSE = 200


@study_page("explore/", "explore", tab="Explore", order=70)
def start(request: HttpRequest, study: Study) -> HttpResponse:
    datasets = models_by_dataset(study)
    if not datasets:
        return render_page(request, study, TEMPLATES + "start.html", {})
    dataset = request.GET.get("dataset") or next(iter(datasets))
    if dataset not in datasets:
        raise Http404
    form = _form(request, study, dataset, None)
    if form.is_valid():
        return _explore(request, form.exploration(request.user))
    recent = _current(study).filter(researcher=request.user.pk, dataset=dataset).order_by("-pk")
    context = {
        "datasets": datasets,
        "form": form,
        "recent": recent.values("pk", "name", "settings", glimpse=Left("content", GLIMPSE)),
    }
    context |= browse(study, dataset, datasets[dataset], request.GET)
    return render_page(request, study, TEMPLATES + "start.html", context)


@study_page("explore/<int:number>/", "exploration")
def show(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    if not (exploration := _current(study).filter(pk=number).first()):
        messages.info(
            request, f"That exploration is gone. Your last {explorer.KEPT} are kept until the study is edited."
        )
        return redirect(study_url(study, "explore"))
    form = _form(request, study, exploration.dataset, exploration)
    if form.is_valid():
        return _explore(request, form.exploration(request.user))
    steps = explorer.steps_of(exploration, range(len(exploration.steps)))
    slots = _slots(exploration, steps)

    def row(kind: str, method: str = "") -> list[str]:
        return [slots[str(at)] for at, step in steps.items() if (step.kind, step.method) == (kind, method)]

    methods = exploration.settings["methods"]
    context = {
        "exploration": exploration,
        "form": form,
        "outputs": row(OUTPUT),
        "methods": {method: row(METHOD, method) for method in methods},
        "ngrams": row(NGRAMS),
        "hierarchies": [slot for name, slot in slots.items() if name.endswith("-hierarchy")],
        "picker": slots["0-picker"],
        "layers": row(LAYERS),
        "pending": any(step.pending for step in steps.values()),
        "notice": _notice(list(steps.values())),
    }
    return render_page(request, study, TEMPLATES + "exploration.html", context)


@study_page("explore/<int:number>/news/", "exploration_news")
def news(request: HttpRequest, study: Study, number: int) -> JsonResponse:
    """The slots of the steps that the page is still waiting for."""
    exploration = get_object_or_404(_current(study).defer("content"), pk=number)
    asked = request.GET.getlist("step")
    steps = explorer.steps_of(exploration, [at for at, step in enumerate(exploration.steps) if step["key"] in asked])
    return JsonResponse({"slots": list(_slots(exploration, steps).values()), "notice": _notice(list(steps.values()))})


@study_page("explore/<int:number>/group/", "exploration_group")
@require_POST
def pick_group(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    exploration = get_object_or_404(_current(study), pk=number)
    with reporting(request):
        count = (explorer.steps_of(exploration, [0])[0].result or {}).get("units", 0)
        picked = set(request.POST.getlist("units"))
        if not (units := [unit for unit in range(count) if str(unit) in picked]):
            raise StudyError("Mark at least one word or block for the group.")
        if exploration.researcher != request.user:
            exploration.pk, exploration.researcher_id = None, request.user.pk  # type: ignore[assignment]
        exploration.group = {"units": units, "of": count}
        return _explore(request, exploration, "#layers")
    return redirect(study_url(study, "exploration", number))


def _current(study: Study) -> QuerySet[Exploration]:
    return study.explorations.filter(revision=study.revision)


def _form(request: HttpRequest, study: Study, dataset: str, source: Exploration | None) -> ExploreForm:
    return ExploreForm(study, dataset, source, *((request.POST, request.FILES) if request.method == "POST" else ()))


def _explore(request: HttpRequest, exploration: Exploration, anchor: str = "") -> HttpResponse:
    with reporting(request):
        send_jobs(explorer.explore(exploration))
        return redirect(study_url(exploration.study, "exploration", exploration.pk) + anchor)
    return redirect(study_url(exploration.study, "explore"))


def _slots(exploration: Exploration, steps: dict[int, explorer.ExplorationStep]) -> dict[str, str]:
    """The HTML of each place in the page that these steps fill."""
    slots: dict[str, str] = {}
    for at, step in steps.items():
        parts = {"": step.kind.removeprefix("explore_")}
        if at == 0:
            parts["-picker"] = "picker"
        if step.method in exploration.settings["hierarchies"]:
            parts["-hierarchy"] = "hierarchy"
        for suffix, part in parts.items():
            context: dict[str, Any] = {"id": f"{step.key[:16]}-{step.model}-{step.method}-{part}", "step": step}
            context |= {"result": step.result, "truth": exploration.truth}
            if part == "picker" and step.result:
                picked, words = set(exploration.group.get("units", ())), step.result.get("words")
                context["units"] = [(n, words and words[n], n in picked) for n in range(step.result["units"])]
            slots[f"{at}{suffix}"] = render_to_string(f"{TEMPLATES}slots/{part}.html", context)
    return slots


def _notice(steps: Sequence[explorer.ExplorationStep]) -> str:
    pending = [step for step in steps if step.pending]
    if pending and not live_workers():
        return render_to_string("admin/surveys/no_worker.html")
    others = Job.objects.filter(state=Job.State.RUNNING).exclude(kind__in=explorer.KINDS)
    if pending and all(step.state == Job.State.WAITING for step in pending) and others.exists():
        return render_to_string(TEMPLATES + "busy.html")
    return ""
