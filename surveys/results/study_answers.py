"""A study's answers, read from the database once for the export, the report and a pilot alike."""

from collections import Counter
from functools import cached_property

from analysis.responses import Responses, parse_responses
from analysis.trials import TrialData
from surveys.errors import StudyError
from surveys.models import Participant, Study
from surveys.results.questionnaires import Replies, replies_of
from surveys.results.responses import tidy_table
from surveys.results.roster import roster
from surveys.results.trial_measures import comparison_rows, protocol_blocks, questionnaire_block, trial_blocks
from surveys.results.trial_table import Columns, trial_table


class StudyAnswers:
    """Those of the real participants, or of the simulated ones. Each table is read when it is first needed."""

    def __init__(self, study: Study, simulated: bool = False) -> None:
        self.study, self.simulated = study, simulated
        self.kind = Participant.Kind.SIMULATED if simulated else Participant.Kind.REAL
        self.entries = roster(study, self.kind)
        self.counted = sum(entry.counts for entry in self.entries)

    @cached_property
    def trials(self) -> Columns:
        return trial_table(self.study, self.kind, self.entries)

    @cached_property
    def replies(self) -> Replies:
        return replies_of(self.study, self.kind)

    @cached_property
    def tidy(self) -> Columns:
        return tidy_table(self.study, self.kind, self.entries, comparison_rows(self.study.spec, self.trials))

    def for_analysis(self) -> tuple[Responses | None, TrialData]:
        """The protocols' responses, and the measures of the trials and the questionnaires."""
        study, spec = self.study, self.study.spec
        responses = parse_responses(self.tidy, source=f"Study {study.slug!r}") if self.tidy["value"] else None
        blocks = (
            *(protocol_blocks(spec, self.entries, responses) if responses else ()),
            *trial_blocks(study, self.trials),
            *questionnaire_block(spec, self.entries, self.replies),
        )
        return responses, TrialData(blocks, self.simulated, spec.analysis.reference)

    @property
    def why_no_results(self) -> str:
        """Empty when someone counts."""
        if self.counted:
            return ""
        lead = f"The study {self.study.slug!r} has no answers{' from simulated participants' * self.simulated}"
        if not self.entries:
            return f"{lead} yet."
        outcomes = ", ".join(f"{count} {each}" for each, count in Counter(e.outcome for e in self.entries).items())
        return (
            f"{lead} that count yet ({outcomes}). A participant counts once they complete it, unless they are excluded."
        )

    def require_results(self) -> None:
        """For commands, which can also point to the option that would give results."""
        if not (reason := self.why_no_results):
            return
        if self.simulated:
            reason += f" Make some with: simulate_participants {self.study.slug}"
        elif self.study.participants.filter(kind=Participant.Kind.SIMULATED).exists():
            reason += " Add --simulated for its simulated participants."
        raise StudyError(reason)
