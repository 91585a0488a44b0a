"""The three ways in which people's data is erased."""

from django.db import transaction
from django.db.models import F, Q, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from surveys.cleanup import scrub_database
from surveys.errors import StudyError
from surveys.files import forget_reports
from surveys.lifecycle import locked
from surveys.models import Answer, Bonus, BonusPayment, Participant, Study
from surveys.recruitment.earnings import money

MB_REWRITTEN_ON_WITHDRAWAL = 50
"""Anyone can withdraw at any time, and rewriting a larger database would keep the other participants waiting."""


@transaction.atomic
def withdraw(participant: Participant) -> None:
    """Delete the answers and all that was derived from them. How the run ended and what it earned stay, for payment."""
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
    Answer.objects.filter(page__participant=participant).delete()
    forget_reports(participant.study_id)
    scrub_database(MB_REWRITTEN_ON_WITHDRAWAL)


def delete_participant(participant: Participant) -> None:
    """Leave no trace: the answers, the run and the recruitment id all go, and the person could start again."""
    with locked(study := participant.study):
        withdraw(participant)
        for known in study.recruitment_ids.filter(participant=participant):
            same = Q(participant_id=known.value.lower()) | Q(participant_id="", prolific_id=known.submission.lower())
            study.submissions.filter(same).delete()
        if participant.kind == Participant.Kind.REAL:
            study.last_deleted_number = max(study.last_deleted_number, participant.number)
            study.save(update_fields=["last_deleted_number"])
        Participant.objects.filter(pk=participant.pk).delete()
        scrub_database()


def purge_warning(study: Study) -> str:
    earned = study.recruitment_ids.aggregate(cents=Sum("participant__bonus_cents", default=0))["cents"]
    bonuses = Bonus.objects.filter(participant__recruitment_id__study=study, payment__state=BonusPayment.State.PAID)
    unpaid = earned - bonuses.aggregate(cents=Sum("cents", default=0))["cents"]
    owing = f"Bonuses of {money(unpaid)} are not recorded as paid. " if unpaid else ""
    return f"{owing}Pay everyone first: this cannot be undone."


def purge_ids(study: Study) -> int:
    """Delete every recruitment id, which makes the answers anonymous. Returns how many there were."""
    with locked(study):
        if study.state != Study.State.CLOSED:
            raise StudyError(f"Close the study {study.slug!r} first: its ids keep people from taking part twice.")
        minutes = study.spec.recruitment.idle_minutes
        if study.recruitment_ids.filter(
            participant__state="active", participant__seen_at__gte=study.idle_since
        ).exists():
            raise StudyError(f"Someone has answered in the last {minutes} minutes, and needs their id to be paid.")
        count = study.recruitment_ids.all().delete()[0]
        study.submissions.all().delete()
        study.ids_purged |= count > 0
        study.save(update_fields=["ids_purged"])
        scrub_database()
    return count
