"""The Results page."""

import io
import zipfile
from collections.abc import Callable, Sequence
from functools import wraps

from csp.constants import NONE, SELF, UNSAFE_INLINE
from csp.decorators import csp
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.clickjacking import xframe_options_sameorigin

from surveys.admin.pages import StudyView, render_page, study_page
from surveys.errors import StudyError
from surveys.models import Participant, Study
from surveys.results.export import export_files
from surveys.results.report import report_page, study_report
from surveys.results.roster import Entry, roster
from surveys.results.sources import kind_of, plain_errors, why_no_results

# The report is one file with its own styles and pictures, and no script.
REPORT_POLICY = {"default-src": [NONE], "style-src": [UNSAFE_INLINE], "img-src": ["data:"], "frame-ancestors": [SELF]}


def _kind(request: HttpRequest) -> Participant.Kind:
    return kind_of(bool(request.GET.get("simulated")))


@study_page("results/", "results", tab="Results", order=50)
def results(request: HttpRequest, study: Study) -> HttpResponse:
    kind = _kind(request)
    entries = roster(study, kind)
    context = {
        "simulated": kind == Participant.Kind.SIMULATED,
        "has_simulated": study.participants.filter(kind=Participant.Kind.SIMULATED).exists(),
        "has_participants": bool(entries),
        "reason": why_no_results(study, kind, entries),
    }
    return render_page(request, study, "admin/surveys/results.html", context)


def _from_answers(view: Callable[[Study, Participant.Kind, Sequence[Entry]], HttpResponseBase]) -> StudyView:
    """Gives the view the participants asked for, and answers in plain words when there is nothing to show."""

    @wraps(view)
    def wrapped(request: HttpRequest, study: Study) -> HttpResponseBase:
        try:
            with plain_errors():
                return view(study, _kind(request), roster(study, _kind(request)))
        except StudyError as error:
            return HttpResponse(str(error), content_type="text/plain; charset=utf-8", status=404)

    return wrapped


@study_page("results/report.html", "report")
@xframe_options_sameorigin
@csp(REPORT_POLICY)
@_from_answers
def report(study: Study, kind: Participant.Kind, entries: Sequence[Entry]) -> HttpResponse:
    return HttpResponse(report_page(study, kind, entries))


@study_page("results/report.zip", "report_files")
@_from_answers
def report_files(study: Study, kind: Participant.Kind, entries: Sequence[Entry]) -> FileResponse:
    return _download(study, kind, "report", study_report(study, kind, entries).files())


@study_page("results/data.zip", "export")
@_from_answers
def export(study: Study, kind: Participant.Kind, entries: Sequence[Entry]) -> FileResponse:
    return _download(study, kind, "data", export_files(study, kind, entries))


def _download(study: Study, kind: Participant.Kind, what: str, files: dict[str, bytes]) -> FileResponse:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    out.seek(0)
    name = f"{study.slug}{'-simulated' * (kind == Participant.Kind.SIMULATED)}-{what}.zip"
    return FileResponse(out, as_attachment=True, filename=name)
