import re

from django.db.models import Q

from surveys.errors import StudyError
from surveys.models import Participant, Study


def find_participant(study: Study, name: str) -> Participant:
    """By their code in the exports, such as P0012, or by their recruitment id."""
    name = name.strip()
    wanted = Q(recruitment_id__value__iexact=name)
    if code := re.fullmatch(r"P(\d{1,9})", name, re.IGNORECASE):
        wanted |= Q(number=int(code[1]))
    found = list(study.participants.filter(wanted, kind=Participant.Kind.REAL)) if name.isprintable() else []
    if not found:
        raise StudyError(f"The study {study.slug!r} has no participant with the code or recruitment id {name!r}.")
    if len(found) > 1:
        raise StudyError(f"{name!r} is one participant's code and another's recruitment id. Use the admin instead.")
    return found[0]
