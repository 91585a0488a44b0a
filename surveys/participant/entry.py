"""The study's public link: consent, then a run of one's own. Nothing is stored before consent."""

import re
import secrets
from urllib.parse import urlencode

from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.crypto import salted_hmac

from surveys.models import Participant, Study
from surveys.participant.endings import turned_away
from surveys.participant.rendering import participant_view, refuse, refuse_oversized, see_other, show
from surveys.participant.run import page_address
from surveys.participant.screens import consent_screen, memory_key
from surveys.recruitment.admission import NotAdmitting, earlier_run, enrol, require_room
from surveys.recruitment.arrival import Arrival, BadLink, arrival_of

PREVIEW_SECONDS = 7 * 24 * 3600
RANDOM_HEX = re.compile("[0-9a-f]{32}")
STATUS = {"placeholder": 400, "no_id": 400, "long_id": 400, "crowded": 429}


def preview_link(study: Study, slot: int | None = None) -> str:
    """Takes the study as a participant would, in any state once it is built, without a seat or a place in results."""
    query = {"preview": signing.dumps(study.pk, salt="preview")} | ({} if slot is None else {"slot": str(slot)})
    return f"{reverse('entry', args=[study.slug])}?{urlencode(query)}"


@participant_view
def entry(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    preview = _is_preview(request, study)
    if study.state == Study.State.DRAFT and not (preview and study.build_state == Study.Build.READY):
        raise Http404
    arrival = Arrival()
    try:
        if not preview:
            arrival = arrival_of(request, study)
        if request.method != "POST":
            return _ask_consent(request, study, arrival, preview)
        if refusal := refuse_oversized(request, study):
            return refusal
        if not RANDOM_HEX.fullmatch(visit := request.POST.get("visit", "")):
            return refuse(request, study)
        # The form's random value decides the token, so a double click or a repeated post leads to the same run.
        seed = f"{study.pk}/{preview}/{visit}/{arrival.recruitment_id}"
        token = salted_hmac("run", seed, algorithm="sha256").hexdigest()[:32]
        # The script sends the token of a run that another tab of this browser has started.
        remembered = request.POST.get("resume", "")
        if RANDOM_HEX.fullmatch(remembered) and study.participants.filter(token=remembered).exists():
            token = remembered
        if "decline" not in request.POST:
            kind = Participant.Kind.PREVIEW if preview else Participant.Kind.REAL
            slot = int(asked) if preview and re.fullmatch("[0-9]{1,6}", asked := request.GET.get("slot", "")) else None
            return see_other(page_address(enrol(study, token, kind, arrival, slot)))
        # Someone who consented earlier has a run, and must not be told that nothing is stored.
        if participant := study.participants.filter(token=token).first() or earlier_run(study, arrival):
            return see_other(reverse("withdraw", args=[participant.token]))
        reason = "declined"
    except (BadLink, NotAdmitting) as error:
        reason = str(error)
    template, context = turned_away(study, reason, arrival.recruitment_id)
    context |= {"preview": preview, "memory": "" if preview else memory_key(study, arrival.recruitment_id)}
    return show(request, study, template, context, STATUS.get(reason, 200))


def _ask_consent(request: HttpRequest, study: Study, arrival: Arrival, preview: bool) -> HttpResponse:
    if participant := earlier_run(study, arrival):
        return see_other(page_address(participant))
    if not preview:
        require_room(study)
    template, context = consent_screen(study)
    query = request.GET.copy()
    query["consent"] = "1"
    context |= {
        "visit": secrets.token_hex(16),
        "query": query.urlencode(),
        "preview": preview,
        "memory": "" if preview else memory_key(study, arrival.recruitment_id),
    }
    response = show(request, study, template, context)
    # Back then shows this very form, whose `visit` leads to the run that it started, while a new visitor gets a new
    # one. The form posts to another address because a post drops the browser's copy of its own.
    response["Cache-Control"] = "private, no-cache"
    return response


def _is_preview(request: HttpRequest, study: Study) -> bool:
    if "preview" not in request.GET:
        return False
    try:
        if signing.loads(request.GET["preview"], salt="preview", max_age=PREVIEW_SECONDS) == study.pk:
            return True
    except signing.BadSignature:
        pass
    raise Http404  # Rather than let a researcher's trial run count as a real one.
