"""Who took part, and who of them counts in the results."""

from dataclasses import dataclass

from surveys.models import Participant, Study
from surveys.recruitment.flags import FLAGS

UNDER_WAY = "under way"
DROPPED_OUT = "dropped out"
COUNTED = "counted"
EXCLUDED = "excluded"
FIELDS = (
    "study",
    "number",
    "slot",
    "condition",
    "state",
    "exclusion",
    "flags",
    "position",
    "length",
    "started_at",
    "seen_at",
    "finished_at",
)


@dataclass(frozen=True)
class Entry:
    code: str
    condition: str
    outcome: str
    """Counted, or else why not, in words that cannot identify anyone."""
    exclusion: str
    flags: tuple[str, ...]
    progress: float
    minutes: float | None
    """From consent to the end, for people who completed."""
    slot: int = 0

    @property
    def counts(self) -> bool:
        return self.outcome == COUNTED

    @property
    def why_left_out(self) -> str:
        return "" if self.counts else self.outcome


def roster(study: Study, kind: Participant.Kind) -> list[Entry]:
    """Only those who completed and are not excluded count: the design is balanced on them."""
    entries, idle_since = [], study.idle_since
    for participant in study.participants.filter(kind=kind).order_by("number").only(*FIELDS):
        minutes = None
        if participant.state == Participant.State.COMPLETED:
            outcome = EXCLUDED if participant.exclusion else COUNTED
            if participant.finished_at and kind != Participant.Kind.SIMULATED:
                minutes = round((participant.finished_at - participant.started_at).total_seconds() / 60, 2)
        elif participant.state == Participant.State.ACTIVE:
            outcome = DROPPED_OUT if participant.seen_at < idle_since else UNDER_WAY
        else:
            outcome = str(Participant.State(participant.state).label).lower()
        progress = round(min(1, participant.position / max(1, participant.length)), 3)
        code = Participant.code_for(kind, participant.number)
        flags = tuple(FLAGS[flag] for flag in participant.flags)
        entries.append(
            Entry(
                code, participant.condition, outcome, participant.exclusion, flags, progress, minutes, participant.slot
            )
        )
    return entries
