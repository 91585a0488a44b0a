"""The Evaluate tab: the library's automatic evaluations, run by workers on a study's models."""

from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from analysis.output import Table
from analysis.output.findings import finding_tables
from explain.evaluation import EVALUATIONS
from explain.evaluation.results import evaluation_files
from surveys.admin.pages import confirm, download_zip, render_page, reporting, study_page, study_url
from surveys.errors import StudyError
from surveys.jobs.recipes import Recipe
from surveys.jobs.running import UNFINISHED
from surveys.jobs.workers import live_workers
from surveys.models import Job, Study
from surveys.workbench import evaluations
from surveys.workbench.built_models import built_models
from surveys.workbench.evaluations import EvaluationForm, as_typed, jobs_of, models_for, result_of

TEMPLATES = "admin/surveys/evaluations/"


@study_page("evaluate/", "evaluate", tab="Evaluate", order=80, needs_model=True)
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    models = built_models(study)
    kinds = [
        {"name": name, "title": kind.title, "description": kind.__doc__, "models": list(models_for(name, models))}
        | {"needs": f"a {kind.architecture} model" if kind.architecture else f"a model for {kind.modality}s"}
        for name, kind in EVALUATIONS.items()
    ]
    context = {"built": bool(models), "kinds": kinds} | _progress(study, list(jobs_of(study).order_by("-pk")))
    return render_page(request, study, TEMPLATES + "overview.html", context)


@study_page("evaluate/new/<slug:name>/", "new_evaluation")
def new(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    if name not in EVALUATIONS or not (models := models_for(name, built_models(study))):
        return redirect(study_url(study, "evaluate"))
    form = EvaluationForm(study, name, models, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            return redirect(study_url(study, "evaluation", evaluations.start(study, form.recipe).pk))
        except StudyError as error:
            form.add_error(None, str(error))
    return render_page(request, study, TEMPLATES + "new.html", {"form": form})


@study_page("evaluate/<int:number>/", "evaluation")
def show(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    job = get_object_or_404(jobs_of(study), pk=number)
    context = _progress(study, [job])
    if job.state == Job.State.DONE:
        result = result_of(job)
        context |= {"plots": result["plots"], "tables": [(table, *_aligned(table)) for table in finding_tables(result)]}
    return render_page(request, study, TEMPLATES + "result.html", context)


@study_page("evaluate/<int:number>/download/", "download_evaluation")
def download(request: HttpRequest, study: Study, number: int) -> FileResponse:
    """What `evaluate_explanations --out` writes."""
    result = result_of(get_object_or_404(jobs_of(study), pk=number, state=Job.State.DONE))
    return download_zip(f"{study.slug}-{result['name']}.zip", evaluation_files(result))


@study_page("evaluate/<int:number>/retry/", "retry_evaluation")
@require_POST
def retry(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    with reporting(request):
        if job := jobs_of(study).filter(pk=number).first():
            again = evaluations.start(study, Recipe(job.kind, job.inputs, job.label))
            return redirect(study_url(study, "evaluation", again.pk))
    return redirect(study_url(study, "evaluate"))


@study_page("evaluate/<int:number>/remove/", "remove_evaluation")
def remove(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    """A worker that is running it notices, and stops."""
    back, job = study_url(study, "evaluate"), jobs_of(study).filter(pk=number).first()
    if job and request.method != "POST":
        if job.state in UNFINISHED:
            return confirm(request, study, f"Cancel “{job.label}”?", "The work so far is lost.", "Cancel the run", back)
        return confirm(request, study, f"Remove “{job.label}”?", "Its results leave this study.", "Remove", back)
    if job:
        job.delete()
    return redirect(back)


def _progress(study: Study, jobs: list[Job]) -> dict[str, Any]:
    live, models = any(job.state in UNFINISHED for job in jobs), study.artifacts.get("model", {}).values()
    runs = [
        {
            "job": job,
            "options": {
                key.replace("_", " "): as_typed(value) for key, value in job.inputs["options"].items() if value
            },
            "outdated": job.inputs["model"] not in models,
        }
        for job in jobs
    ]
    return {"runs": runs, "live": live, "no_worker": live and not live_workers()}


def _aligned(table: Table) -> tuple[list[tuple[str, bool]], list[list[tuple[str, bool]]]]:
    """The header and the rows, each cell with whether its column holds numbers."""
    titles, numeric = [column.title for column in table.columns], [bool(column.show) for column in table.columns]
    header, *rows = (list(zip(cells, numeric, strict=True)) for cells in (titles, *table.texts()))
    return header, rows
