"""Every screen of a study in one file, for an ethics board to read or print."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import translation

from explain import render
from surveys import files
from surveys.errors import StudyError
from surveys.models import Participant, Stimulus, Study
from surveys.participant.endings import end_screen, turned_away
from surveys.participant.screens import consent_screen, inline_picture, screen
from surveys.sequence import assignment_of, describe_levels, first_slots, sequence_for
from surveys.spec.prolific_rules import screening_places
from surveys.trials.checks import AttentionCheck, ComprehensionCheck
from surveys.trials.rehearsal import Rehearsed, rehearse

Screen = tuple[str, dict[str, Any]]
State = Participant.State
REFUSALS = {
    "declined": "After declining",
    "full": "When the study is full",
    "paused": "When the study is paused",
    "closed": "When the study is closed",
    "crowded": "When one network has started too many runs",
}


def printable_copy(study: Study) -> str:
    if study.build_state != Study.Build.READY:
        raise StudyError(f"The study {study.slug!r} has no screens before its stimuli are built.")
    spec, sheets = study.spec, []
    with translation.override(spec.language):
        for caption, (template, context) in [*_run(study), *_endings(study)]:
            context = {"title": spec.title, "sheet": True} | context
            if context.get("code"):  # The copy is passed around, and a code is worth money.
                context["code"] = "XXXXXXXX"
            if context.get("exit_url"):
                context["exit_url"] = "#"
            sheets.append((caption, render_to_string(template, context)))
        direction = "rtl" if translation.get_language_bidi() else "ltr"
    styles = [Path(str(finders.find(f"surveys/{name}.css"))).read_text("utf-8") for name in ("participant", "printed")]
    context = {"study": study, "sheets": sheets, "styles": "\n".join([render.STYLESHEET, *styles]), "dir": direction}
    return render_to_string("surveys/participant/printed.html", context)


def _run(study: Study) -> Iterator[tuple[str, Screen]]:
    """The first participant's pages, and then each block again for every further condition that changes it."""
    spec, shown = study.spec, set()
    yield "Consent", consent_screen(study)
    for slot in sorted(first_slots(spec).values()):
        assignment, sequence = assignment_of(spec, slot), sequence_for(spec, study.items, slot)
        numbered = ((place, position, page) for position, (place, page) in enumerate(sequence))
        for place, run in groupby(numbered, key=itemgetter(0)):
            _, positions, pages = zip(*run, strict=True)
            caption, rehearsed = "Welcome", [Rehearsed(0, pages[0], [])]
            if place is not None:
                block = spec.blocks[place]
                levels = {name: level for name, level in assignment.levels.items() if name in block.factors}
                condition = ", ".join(filter(None, [describe_levels(levels), block.arm(assignment)]))
                caption = f"Block {place + 1}: {block.label}" + f" (condition: {condition})" * bool(condition)
                rehearsed = rehearse(block, pages)
            for number, page, earlier in rehearsed if caption not in shown else ():
                template, context = screen(study, place, page, _inline, earlier)
                context |= {"position": positions[number], "length": len(sequence), "withdraw_url": "#"}
                context["own_link"] = f"{settings.PUBLIC_URL}/p/…/"
                context["wait"] = 0 if place is None else spec.blocks[place].wait(page)
                yield caption, (template, context)
            shown.add(caption)


def _endings(study: Study) -> Iterator[tuple[str, Screen]]:
    spec, recruited = study.spec, bool(study.spec.recruitment.parameter)
    reachable = {
        State.COMPLETED: True,
        State.SCREENED_OUT: bool(screening_places(spec)),
        State.FAILED_COMPREHENSION: any(isinstance(block, ComprehensionCheck) for block in spec.blocks),
        State.FAILED_ATTENTION: (
            0 < spec.exclusions.stop_after_failures <= sum(isinstance(block, AttentionCheck) for block in spec.blocks)
        ),
    }
    for state in filter(reachable.get, reachable):
        template, context = end_screen(study, state, state, "")
        yield f"Ending: {str(state.label).lower()}", (template, context | {"withdraw_url": "#"})
    yield "Withdrawing", ("surveys/participant/withdraw.html", {"state": State.ACTIVE, "recruited": recruited})
    yield "After withdrawing", end_screen(study, State.WITHDRAWN, State.ACTIVE, "")
    refusals = REFUSALS | ({"no_id": "When the link has no id"} if recruited else {})
    if recruited:
        refusals["started"] = "When the id has been used"
    for reason, caption in refusals.items():
        yield caption, turned_away(study, reason, "")


def _inline(place: int, stimulus: Stimulus) -> str:
    return inline_picture(files.read(str(stimulus.picture)))
