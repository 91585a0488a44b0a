"""Prolific's rules on screening. They are checked apart from the spec, so that a study opened earlier still loads."""

from surveys.errors import StudyError
from surveys.spec.study import StudySpec


def screening_places(spec: StudySpec) -> list[int]:
    """The places of the blocks that can screen someone out."""
    return [place for place, block in spec.questionnaires.items() if any(each.screens for each in block.questions)]


def broken_rules(spec: StudySpec) -> list[str]:
    if spec.recruitment.source != "prolific":
        return []
    places = screening_places(spec)
    broken = [
        f"Block {place + 1} screens people out, which Prolific allows only at the very start. Move it there."
        for rank, place in enumerate(places)
        if place > rank
    ]
    if places and not spec.recruitment.exit_for("screened_out"):
        broken.append("On Prolific, people who are screened out must be paid. Add a 'screened_out' exit with a code.")
    return broken


def require_rules_kept(spec: StudySpec, opened_with: StudySpec | None = None) -> None:
    """An open study cannot move its blocks, so what it broke when it opened is let pass."""
    excused = broken_rules(opened_with) if opened_with else []
    if broken := [rule for rule in broken_rules(spec) if rule not in excused]:
        raise StudyError("\n".join(broken))
