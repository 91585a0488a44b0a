"""The three ways in which people's data is erased."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Coalesce
from django.utils import timezone

from surveys.errors import StudyError
from surveys.lifecycle import locked
from surveys.models import Answer, Participant, Study


@transaction.atomic
def withdraw(participant: Participant) -> None:
    """Delete the answers and all that was derived from them. How the run ended stays, for payment."""
    # The update comes first: once it holds the row, no further answer can be stored.
    Participant.objects.filter(pk=participant.pk).exclude(state=Participant.State.WITHDRAWN).update(
        withdrew_from=F("state"),
        state=Participant.State.WITHDRAWN,
        finished_at=Coalesce("finished_at", timezone.now()),
        seat=None,
        exclusion="",
        flags=[],
        failed_checks=0,
    )
    Answer.objects.filter(trial__participant=participant).delete()


def delete_participant(participant: Participant) -> None:
    """Leave no trace: the answers, the run and the recruitment id all go, and the person could start again."""
    with locked(participant.study):
        withdraw(participant)
        Participant.objects.filter(pk=participant.pk).delete()


def purge_ids(study: Study) -> int:
    """Delete every recruitment id, which makes the answers anonymous. Returns how many there were."""
    with locked(study):
        if study.state != Study.State.CLOSED:
            raise StudyError(f"Close the study {study.slug!r} first: its ids keep people from taking part twice.")
        minutes = study.spec.recruitment.idle_minutes
        since = timezone.now() - timedelta(minutes=minutes)
        if study.recruitment_ids.filter(participant__state="active", participant__seen_at__gte=since).exists():
            raise StudyError(f"Someone has answered in the last {minutes} minutes, and needs their id to be paid.")
        return study.recruitment_ids.all().delete()[0]
