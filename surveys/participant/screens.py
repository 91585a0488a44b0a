"""The template and context for each page of a sequence. What is put here is all that a participant can learn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.utils.crypto import salted_hmac

from surveys.models import Stimulus, Study
from surveys.participant.queries import stimuli_of
from surveys.sequence import expected_minutes
from surveys.trials import ExplanationBlock, Page
from surveys.trials.base import PageKind, Value


@dataclass(frozen=True)
class Panel:
    """A stimulus without the names of its model and method."""

    html: str
    url: str
    width: int
    height: int
    prediction: str


def panels_of(study: Study, keys: Sequence[str], url_of: Callable[[int, Stimulus], str]) -> list[Panel]:
    return [
        Panel(each.html, url_of(place, each) if each.picture else "", each.width, each.height, each.prediction)
        for place, each in enumerate(stimuli_of(study, keys))
    ]


def consent_screen(study: Study) -> tuple[str, dict[str, Any]]:
    spec = study.spec
    return "surveys/participant/consent.html", {
        "consent": spec.consent,
        "minutes": expected_minutes(spec, study.items),
        "recruited": bool(spec.recruitment.parameter),
    }


def memory_key(study: Study, recruitment_id: str) -> str:
    """Under which a browser remembers the link of an unfinished run, to offer it to the same person again."""
    return salted_hmac("memory", f"{study.revision}/{recruitment_id}", algorithm="sha256").hexdigest()[:16]


def screen(
    study: Study,
    place: int | None,
    page: Page,
    panels: list[Panel],
    form: forms.Form | None = None,
    practised: Value | None = None,
) -> tuple[str, dict[str, Any]]:
    """`place` is the block's, `form` one with errors to show, and `practised` the answer that feedback is about."""
    spec, parts = study.spec, list(study.spec.explanation_blocks)
    if place is None:
        return "surveys/participant/welcome.html", {"instructions": spec.instructions, "parts": len(parts)}
    block = spec.blocks[place]
    context: dict[str, Any] = {"heading": block.title, "instructions": block.instructions}
    if isinstance(block, ExplanationBlock):
        context |= {"part": parts.index(place) + 1, "parts": len(parts)}
        context["legend"] = block.legend(page, study.legends[block.models[0]])
    if page.kind == PageKind.INSTRUCTIONS:
        return block.instructions_template, context | block.context(page)
    context |= {"panels": panels, "practice": page.kind == PageKind.PRACTICE, **block.context(page)}
    if page.takes_answer:
        context["form"] = form or block.form(page, None)
    elif practised is not None:
        context["feedback"] = block.feedback(page, practised)
    return block.template, context
