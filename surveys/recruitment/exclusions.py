"""Who counts in the results. An exclusion has a reason, frees the slot and deletes nothing."""

from surveys.errors import StudyError
from surveys.lifecycle import locked
from surveys.models import Participant, Study
from surveys.recruitment.admission import reseat
from surveys.recruitment.flags import rule_reason

MAX_REASON = 500


def exclude(participant: Participant, reason: str) -> None:
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= MAX_REASON or not reason.isprintable():
        raise StudyError(f"An exclusion needs a reason, in plain text of at most {MAX_REASON} characters.")
    _set_exclusion(participant, reason)


def reinstate(participant: Participant) -> None:
    _set_exclusion(participant, "")


def _set_exclusion(participant: Participant, reason: str) -> None:
    study = participant.study
    with locked(study):
        participant.refresh_from_db(from_queryset=Participant.objects.select_for_update(no_key=True))
        if declared := declared_reason(study, participant):
            raise StudyError(f"{participant} is excluded by a {declared}. The rules were frozen when the study opened.")
        participant.exclusion = reason
        if reason:
            participant.seat = None
        participant.save(update_fields=["exclusion", "seat"])
        # Someone under way takes a seat with their next answer.
        if participant.state == Participant.State.COMPLETED and participant.needs_seat:
            reseat(participant)


def declared_reason(study: Study, participant: Participant) -> str:
    """Why a rule that was frozen with the study excludes them. Empty if none does, though a researcher may have."""
    completed = participant.state == Participant.State.COMPLETED
    return rule_reason(study.spec.exclusions, participant.flags) if completed else ""
