"""The Evaluate tab: the library's automatic evaluations, run by workers on a study's models."""

import io
import json
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from explain.errors import ExplainError
from explain.evaluation import EVALUATIONS, Evaluation
from explain.evaluation.catalog import Kind, Option
from explain.evaluation.results import Table
from explain.methods import METHODS
from surveys import files
from surveys.admin.pages import render_page, reporting, study_page, study_url
from surveys.errors import StudyError
from surveys.jobs.recipes import Recipe, request_jobs
from surveys.jobs.running import UNFINISHED
from surveys.jobs.tasks import send_jobs
from surveys.jobs.workers import live_workers
from surveys.lifecycle import locked
from surveys.models import Artifact, Job, Study
from surveys.workbench.built_models import architecture_of, built_models

KIND = "evaluation"
MOST_UNFINISHED = 6
"""For each study, since builds wait in the same queue."""


class EvaluationForm(forms.Form):
    """A model, and a field for each of the evaluation's options."""

    def __init__(self, kind: Kind, models: list[str], data: Any) -> None:
        super().__init__(data)
        self.kind = kind
        self.fields["model"] = forms.ChoiceField(choices=[(name, name) for name in models])
        self.fields |= {option.name: _field(option) for option in kind.options}

    def clean(self) -> None:
        self.options = {}
        for option in self.kind.options:
            try:
                self.options[option.name] = option.parse(self.cleaned_data.get(option.name))
            except ExplainError as error:
                self.add_error(option.name, str(error))


def _field(option: Option) -> forms.Field:
    choices = [(choice, choice) for choice in option.choices]
    if not choices:
        return forms.CharField(required=False, initial=option.text, help_text=option.help, max_length=1000)
    if isinstance(option.default, tuple):
        widget = forms.CheckboxSelectMultiple(attrs={"class": "choices"})
        return forms.MultipleChoiceField(choices=choices, initial=option.default, help_text=option.help, widget=widget)
    return forms.ChoiceField(choices=choices, initial=option.default, help_text=option.help)


@study_page("evaluate/", "evaluate", tab="Evaluate", order=80)
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    jobs = list(_jobs(study).order_by("-pk"))
    context = {
        "built": bool(built_models(study)),
        "kinds": [(kind, _models_for(study, kind)) for kind in EVALUATIONS.values()],
    }
    return render_page(request, study, "admin/surveys/evaluations/overview.html", context | _progress(study, jobs))


@study_page("evaluate/new/<slug:name>/", "new_evaluation")
def new(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    if not (kind := EVALUATIONS.get(name)) or not (models := _models_for(study, kind)):
        return redirect(study_url(study, "evaluate"))
    form = EvaluationForm(kind, models, request.POST if request.method == "POST" else None)
    if form.is_valid():
        model = form.cleaned_data["model"]
        inputs = {
            "name": name,
            "model": study.artifacts["model"][model],
            "dataset": study.artifacts["dataset"][study.spec.dataset_of(model)],
            "seed": study.spec.seed,
            "options": form.options,
            "version": {name: method.version for name, method in METHODS.items()},
        }
        try:
            return _start(study, Recipe(KIND, inputs, f"{kind.title}: {model}"))
        except StudyError as error:
            form.add_error(None, str(error))
    return render_page(request, study, "admin/surveys/evaluations/new.html", {"form": form})


@study_page("evaluate/<int:number>/", "evaluation")
def show(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    job = get_object_or_404(_jobs(study), pk=number)
    context = _progress(study, [job])
    if job.state == Job.State.DONE:
        evaluation = _result(job)
        context |= {"evaluation": evaluation, "tables": [(table, *_aligned(table)) for table in evaluation.tables]}
    return render_page(request, study, "admin/surveys/evaluations/result.html", context)


@study_page("evaluate/<int:number>/download/", "download_evaluation")
def download(request: HttpRequest, study: Study, number: int) -> FileResponse:
    """What `evaluate_explanations --out` writes, and each table as CSV."""
    from analysis.output.table import write_csv

    evaluation, out = _result(get_object_or_404(_jobs(study), pk=number, state=Job.State.DONE)), io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        evaluation.save(Path(folder))
        for path in sorted(Path(folder).iterdir()):
            archive.write(path, path.name)
        for place, table in enumerate(evaluation.tables, 1):
            write_csv(text := io.StringIO(), [table.columns, *table.rows])
            archive.writestr(f"{evaluation.name}-{place}.csv", text.getvalue().encode("utf-8-sig"))
    out.seek(0)
    return FileResponse(out, as_attachment=True, filename=f"{study.slug}-{evaluation.name}.zip")


@study_page("evaluate/<int:number>/retry/", "retry_evaluation")
@require_POST
def retry(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    with reporting(request):
        if job := _jobs(study).filter(pk=number).first():
            return _start(study, Recipe(job.kind, job.inputs, job.label))
    return redirect(study_url(study, "evaluate"))


@study_page("evaluate/<int:number>/remove/", "remove_evaluation")
@require_POST
def remove(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    """A worker that is running it notices, and stops."""
    _jobs(study).filter(pk=number).delete()
    return redirect(study_url(study, "evaluate"))


def _jobs(study: Study) -> QuerySet[Job]:
    return study.jobs.filter(kind=KIND)


def _models_for(study: Study, kind: Kind) -> list[str]:
    modalities = Artifact.objects.filter(key__in=study.artifacts.get("dataset", {}).values())
    modality = dict(modalities.values_list("key", "summary__modality"))
    return [
        name
        for name in built_models(study)
        if kind.modality in (None, modality[study.artifacts["dataset"][study.spec.dataset_of(name)]])
        and kind.architecture in (None, architecture_of(study, name))
    ]


def _start(study: Study, recipe: Recipe) -> HttpResponse:
    with locked(study):
        if _jobs(study).filter(state__in=UNFINISHED).exclude(key=recipe.key).count() >= MOST_UNFINISHED:
            raise StudyError(f"{MOST_UNFINISHED} evaluations are under way. Wait for one to end, or cancel one.")
        send_jobs(request_jobs(study, [recipe]))
        return redirect(study_url(study, "evaluation", study.jobs.get(key=recipe.key).pk))


def _progress(study: Study, jobs: list[Job]) -> dict[str, Any]:
    live, models = any(job.state in UNFINISHED for job in jobs), study.artifacts.get("model", {}).values()
    runs = [
        {"job": job, "options": _as_typed(job.inputs["options"]), "outdated": job.inputs["model"] not in models}
        for job in jobs
    ]
    return {"runs": runs, "live": live, "no_worker": live and not live_workers()}


def _as_typed(options: dict[str, Any]) -> dict[str, str]:
    return {
        name.replace("_", " "): ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in options.items()
        if value
    }


def _result(job: Job) -> Evaluation:
    return Evaluation.from_json(json.loads(files.read(str(Artifact.objects.get(key=job.key).file))))


def _aligned(table: Table) -> tuple[list[tuple[str, bool]], list[list[tuple[str, bool]]]]:
    """The header and the rows, each cell with whether its column holds numbers."""
    numeric = [not any(isinstance(row[place], str) for row in table.rows) for place in range(len(table.columns))]
    header, *rows = (list(zip(cells, numeric, strict=True)) for cells in (table.columns, *table.cells))
    return header, rows
