"""A participant's own link. It always shows the current page, which only the server decides."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone, translation
from django.views.decorators.http import require_safe

from surveys.models import Answer, Participant, RecruitmentId, Trial
from surveys.participant.answering import complete_page
from surveys.participant.endings import end_screen
from surveys.participant.padding import padded_picture
from surveys.participant.queries import picture_names, read_run
from surveys.participant.rendering import participant_view, refuse, refuse_oversized, see_other, show
from surveys.participant.screens import memory_key, panels_of, screen
from surveys.recruitment.erasure import withdraw
from surveys.trials import ExplanationBlock
from surveys.trials.base import PageKind

LONGEST_SECONDS = 1e7
JUST_FINISHED_SECONDS = 15


class PageForm(forms.Form):
    """What every page posts beside its answer. The script fills in all but the page."""

    page = forms.IntegerField(min_value=0)
    seconds = forms.FloatField(required=False, min_value=0, max_value=LONGEST_SECONDS)
    hidden_seconds = forms.FloatField(required=False, min_value=0, max_value=LONGEST_SECONDS)
    pictures_failed = forms.IntegerField(required=False, min_value=0, max_value=100)
    pasted = forms.BooleanField(required=False)


@participant_view
def run(request: HttpRequest, token: str) -> HttpResponse:
    participant, trials = read_run(token)
    with translation.override(participant.study.spec.language):
        if request.method == "POST":
            return _take_post(request, participant, trials)
        asked = request.GET.get("page", "")
        if asked != _page_number(participant):
            return see_other(page_address(participant, "back" if asked else ""))
        if participant.state != Participant.State.ACTIVE:
            return _show_end(request, participant)
        return _show_page(request, participant, trials)


def page_address(participant: Participant, notice: str = "") -> str:
    """Each page has its own address, so that a browser never fills one in with what it remembers of another."""
    number = _page_number(participant)
    query = "&".join(filter(None, [number and f"page={number}", notice]))
    return participant.get_absolute_url() + (query and f"?{query}")


def _page_number(participant: Participant) -> str:
    """The last page has none: its address is the participant's link itself."""
    return str(participant.position + 1) if participant.state == Participant.State.ACTIVE else ""


@participant_view
def withdrawal(request: HttpRequest, token: str) -> HttpResponse:
    participant, _ = read_run(token)
    link = participant.get_absolute_url()
    if participant.state == Participant.State.WITHDRAWN:
        return see_other(link)
    if request.method != "POST":
        context = {"link": link, "state": participant.state, "recruited": bool(_recruitment_id(participant))}
        return show(request, participant.study, "surveys/participant/withdraw.html", context)
    if refusal := refuse_oversized(request, participant.study):
        return refusal
    if "withdraw" not in request.POST:
        return refuse(request, participant.study)
    withdraw(participant)
    return see_other(link)


@require_safe
def picture(request: HttpRequest, token: str, position: int, place: int) -> HttpResponse:
    """Named by where it stands in one participant's run, and sent with no date or tag, so that it says nothing else."""
    names = picture_names(token, position)
    if not (name := next(iter(names[place:]), "")):
        raise Http404
    content = padded_picture(name, names)
    return HttpResponse(content, "image/png", headers={"Cache-Control": "private, max-age=86400, immutable"})


def _take_post(request: HttpRequest, participant: Participant, trials: list[Trial]) -> HttpResponse:
    study, posted = participant.study, PageForm(request.POST)
    if not posted.is_valid() or posted.cleaned_data["page"] > min(participant.position, participant.length - 1):
        return refuse(request, study)
    details = {name: value for name, value in posted.cleaned_data.items() if value is not None}
    position = details.pop("page")
    trial = trials[0] if position == participant.position else participant.trials.get(position=position)
    if trial.block is None or not trial.page.takes_answer:
        if refusal := refuse_oversized(request, study):
            return refusal
        complete_page(participant, trial, None)
        return see_other(page_address(participant))
    form = study.spec.blocks[trial.block].form(trial.page, request.POST)
    characters = sum(getattr(field, "max_length", 0) or 0 for field in form.fields.values())
    if refusal := refuse_oversized(request, study, characters):
        return refusal
    if form.is_valid():
        answer = Answer(trial=trial, value=form.cleaned_data, **({"seconds": _waited(participant)} | details))
        if complete_page(participant, trial, answer):
            return see_other(page_address(participant))
    elif trial.position == participant.position and participant.state == Participant.State.ACTIVE:
        return _show_page(request, participant, trials, form, details)
    # A double click or a post sent again repeats the stored answer, and needs no remark.
    stored = Answer.objects.filter(trial=trial).values_list("value", flat=True).first()
    return see_other(page_address(participant, "" if stored in (None, form.cleaned_data) else "repeated"))


def _waited(participant: Participant) -> float | None:
    """Stands in for the script's clock. After a break it would say nothing about the question."""
    seconds = (timezone.now() - participant.seen_at).total_seconds()
    return round(seconds, 3) if 0 <= seconds < 60 * participant.study.spec.recruitment.idle_minutes else None


def _show_page(
    request: HttpRequest,
    participant: Participant,
    trials: list[Trial],
    invalid: forms.Form | None = None,
    details: dict[str, Any] | None = None,
) -> HttpResponse:
    study, position = participant.study, participant.position
    trial, *following = trials
    practised = None
    if trial.kind == PageKind.FEEDBACK:
        answers = Answer.objects.filter(trial__participant=participant, trial__position=position - 1)
        practised = answers.values_list("value", flat=True).first()
    panels = panels_of(study, trial.stimuli, lambda place, _: f"{request.path}{position}/{place}.png")
    template, context = screen(study, trial.block, trial.page, panels, invalid, practised)
    context |= _status(request, participant) | {
        "position": position,
        "length": participant.length,
        "details": details,
        "prefetch": [
            f"{request.path}{position + 1}/{place}.png"
            for upcoming in following
            if _shows_pictures(participant, upcoming)
            for place in range(len(upcoming.stimuli))
        ],
    }
    if trial.kind == PageKind.WELCOME:
        context["own_link"] = settings.PUBLIC_URL + request.path
        if participant.kind == Participant.Kind.REAL:
            context["remember"] = memory_key(study, _recruitment_id(participant))
    return show(request, study, template, context, status=422 if invalid else 200)


def _shows_pictures(participant: Participant, trial: Trial) -> bool:
    block = None if trial.block is None else participant.study.spec.blocks[trial.block]
    return isinstance(block, ExplanationBlock) and participant.study.legends[block.models[0]]["modality"] == "image"


def _show_end(request: HttpRequest, participant: Participant) -> HttpResponse:
    study, recruitment_id = participant.study, _recruitment_id(participant)
    template, context = end_screen(study, participant.state, participant.earned_state, recruitment_id)
    context |= _status(request, participant) | {"forget": memory_key(study, recruitment_id)}
    # Someone who comes back, to read the debrief or to withdraw, is not sent away again.
    since = timezone.now() - (participant.finished_at or participant.seen_at)
    if participant.kind != Participant.Kind.REAL or since.total_seconds() > JUST_FINISHED_SECONDS:
        context["leave_after"] = None
    return show(request, study, template, context)


def _recruitment_id(participant: Participant) -> str:
    return RecruitmentId.objects.filter(participant=participant).values_list("value", flat=True).first() or ""


def _status(request: HttpRequest, participant: Participant) -> dict[str, Any]:
    status: dict[str, Any] = {"preview": participant.kind == Participant.Kind.PREVIEW}
    if participant.state != Participant.State.WITHDRAWN:
        status["withdraw_url"] = f"{request.path}withdraw/"
        status |= {notice: notice in request.GET and request.method != "POST" for notice in ("repeated", "back")}
    return status
