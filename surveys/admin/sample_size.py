"""The Sample size page."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from analysis.output.power import advice, assumptions, draw_power, power_tables
from analysis.output.report import svg_url
from analysis.planning.power import TARGET
from surveys.admin.pages import render_page, study_page
from surveys.errors import USER_ERRORS
from surveys.models import Participant, Study
from surveys.results.planning import (
    find_target,
    plannable,
    plannable_effects,
    plannable_measures,
    scenario_for,
    study_pilot,
)
from surveys.results.sample_size import plan_study
from surveys.results.study_answers import StudyAnswers

MAX_SIZES = 12
MAX_ANSWERS = 400_000  # in the largest simulated study, so that the page answers within seconds


class SizesField(forms.RegexField):
    def __init__(self, **options: Any) -> None:
        message = f"Give up to {MAX_SIZES} whole numbers with spaces between them, such as 20 40 80."
        pattern = rf"^\d{{1,6}}(,? +\d{{1,6}}){{0,{MAX_SIZES - 1}}}$"
        super().__init__(pattern, required=False, strip=True, error_messages={"invalid": message}, **options)

    def clean(self, value: Any) -> list[int]:
        return [int(size) for size in super().clean(value).replace(",", " ").split()]


class PlanForm(forms.Form):
    block = forms.ChoiceField(label="Plan for", help_text="A hypothesis, or a block of questions.")
    measure = forms.ChoiceField(required=False, help_text="For a block: what is compared.")
    factor = forms.ChoiceField(required=False, help_text="For a block: a main effect or an interaction.")
    pilot = forms.ChoiceField(
        label="Variation",
        required=False,
        choices=[
            ("", "Assumed"),
            (Participant.Kind.REAL, "From the answers so far"),
            (Participant.Kind.SIMULATED, "From the simulated participants"),
        ],
        help_text="How much participants and items differ.",
    )
    effect = forms.FloatField(required=False, help_text="The smallest that would matter; 0.1 is ten points.")
    noise = forms.FloatField(
        label="Standard deviation",
        required=False,
        help_text="Of one person's answers, for a rating, number or time with no pilot.",
    )
    participants = SizesField(help_text="Totals to try, such as 20 40 80.")
    items = SizesField(help_text="Numbers of items to try.")


@study_page("sample-size/", "sample_size", tab="Sample size", order=60)
def sample_size(request: HttpRequest, study: Study) -> HttpResponse:
    context: dict[str, Any] = {}
    if blocks := plannable(study):
        context["form"] = form = PlanForm(request.GET or None, label_suffix="")
        fields: Any = form.fields
        fields["block"].choices = [(name, f"{name}. {label}") for name, label in blocks.items()]
        for name, own in (("measure", plannable_measures(study)), ("factor", plannable_effects(study))):
            fields[name].choices = [("", "The main one"), *((each, each.replace(":", " × ")) for each in own)]
            if len(own) < 2:
                del fields[name]
        try:
            context |= _plan(study, **form.cleaned_data) if form.is_valid() else {}
        except USER_ERRORS as error:
            form.add_error(None, str(error))
    return render_page(request, study, "admin/surveys/sample_size.html", context)


def _plan(
    study: Study,
    block: str,
    pilot: str,
    effect: float | None,
    noise: float | None,
    measure: str = "",
    factor: str = "",
    **sizes: Any,
) -> dict[str, Any]:
    target = find_target(study, block, measure, factor)
    answers = study_pilot(StudyAnswers(study, pilot == Participant.Kind.SIMULATED), target) if pilot else None
    found = plan_study(
        study, target, scenario_for(study, target, answers, effect, noise), **sizes, max_answers=MAX_ANSWERS
    )
    picture = draw_power(found, ["svg"])
    return {
        "advice": advice(found),
        "assumptions": assumptions(found),
        "plot": svg_url(picture),
        "caption": picture.caption,
        "tables": [
            {
                "title": table.caption(simulated=True),
                "columns": [column.title for column in table.columns],
                "rows": [(size, [(f"{each:.0%}", each >= TARGET) for each in powers]) for size, *powers in table.rows],
            }
            for table in power_tables(found).values()
        ],
    }
