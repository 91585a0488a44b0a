"""Questions that the researcher writes, and the form that asks them."""

import random
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from django import forms
from django.utils.translation import gettext, gettext_noop
from pydantic import Field, StringConstraints, model_validator

from surveys.schema import Line, Name, SpecModel, repeated

MAX_CHARACTERS = 5000
MAX_NUMBER = 1e12
AGREEMENT = (
    gettext_noop("Strongly disagree"),
    gettext_noop("Disagree"),
    gettext_noop("Neither agree nor disagree"),
    gettext_noop("Agree"),
    gettext_noop("Strongly agree"),
)
SETTINGS_BY_TYPE = {
    "likert": {"options", "scale", "reverse", "accept"},
    "choice": {"options", "multiple", "accept"},
    "number": {"minimum", "maximum", "accept_from", "accept_to"},
    "text": set(),
}

Wording = Annotated[str, StringConstraints(min_length=1, max_length=2000, strip_whitespace=True)]
Option = Annotated[str, StringConstraints(min_length=1, max_length=500, strip_whitespace=True)]


def check_options(options: Sequence[str], key: str, chosen: Sequence[str]) -> None:
    if twice := repeated(tuple(options)):
        raise ValueError(f"options: '{twice}' is listed twice")
    for option in chosen:
        if option not in options:
            raise ValueError(f"{key}: '{option}' is not one of the options ({', '.join(options)})")


class Question(SpecModel):
    name: Name
    """The question's column in the results. Participants do not see it."""
    type: Literal["likert", "choice", "number", "text"] = "likert"
    """A rating on a scale, a choice among options, a number or free text."""
    text: Wording
    """What participants read."""
    options: tuple[Option, ...] = Field((), max_length=300)
    """The choices, or a scale's points from low to high. A scale without any has five, from Strongly disagree up."""
    required: bool = True
    """Whether participants must answer before they can go on."""
    multiple: bool = False
    """For a choice: several options may be ticked."""
    scale: Line = ""
    """For a rating: ratings with the same scale name are averaged into one score."""
    reverse: bool = False
    """For a rating: it is worded against its scale, so it is scored from high to low."""
    minimum: float | None = Field(None, ge=-MAX_NUMBER, le=MAX_NUMBER)
    """For a number: anything lower is a typing mistake, and is asked for again."""
    maximum: float | None = Field(None, ge=-MAX_NUMBER, le=MAX_NUMBER)
    """For a number: anything higher is a typing mistake, and is asked for again."""
    accept: tuple[Option, ...] = ()
    """Screening: only those who pick one of these options go on."""
    accept_from: float | None = Field(None, ge=-MAX_NUMBER, le=MAX_NUMBER)
    """Screening: those who give a lower number do not go on."""
    accept_to: float | None = Field(None, ge=-MAX_NUMBER, le=MAX_NUMBER)
    """Screening: those who give a higher number do not go on."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for key in sorted(set().union(*SETTINGS_BY_TYPE.values()) - SETTINGS_BY_TYPE[self.type]):
            if getattr(self, key) != Question.model_fields[key].default:
                raise ValueError(f"{key} does not apply to a question of type {self.type}")
        if self.type in ("likert", "choice") and not self.labels[1:] and not (self.multiple and self.labels):
            raise ValueError("options: give at least two")
        check_options(self.labels, "accept", self.accept)
        low, high = self._accepted_range
        if low > high:
            raise ValueError("no number is both allowed and accepted: check the lower and upper limits")
        if self.screens and not self.required:
            raise ValueError("a question that screens people must be required")
        return self

    @property
    def labels(self) -> tuple[str, ...]:
        """The options, or the default scale's."""
        return self.options or (AGREEMENT if self.type == "likert" else ())

    @property
    def screens(self) -> bool:
        return bool(self.accept) or self.accept_from is not None or self.accept_to is not None

    @property
    def _accepted_range(self) -> tuple[float, float]:
        lows, highs = (-MAX_NUMBER, self.minimum, self.accept_from), (MAX_NUMBER, self.maximum, self.accept_to)
        return max(n for n in lows if n is not None), min(n for n in highs if n is not None)

    def accepts(self, value: Any) -> bool:
        if not self.screens:
            return True
        if self.type == "number":
            low, high = self._accepted_range
            return bool(low <= value <= high)
        return any(self.labels[number - 1] in self.accept for number in (value if self.multiple else [value]))

    def score(self, value: int) -> int:
        """A rating as it enters its scale."""
        return len(self.labels) + 1 - value if self.reverse else value

    def field(self) -> forms.Field:
        """Options are posted and stored as their numbers, from 1."""
        common: dict[str, Any] = {"label": self.text, "required": self.required}
        common["error_messages"] = {"required": gettext("Please answer this question.")}
        if self.type == "text":
            return LinesField(max_length=MAX_CHARACTERS, widget=forms.Textarea({"rows": 4}), **common)
        if self.type == "number":
            low, high = self.minimum, self.maximum
            return forms.FloatField(
                min_value=_plain(-MAX_NUMBER if low is None else low),
                max_value=_plain(MAX_NUMBER if high is None else high),
                **common,
            )
        choices = list(enumerate(self.options or map(gettext, self.labels), start=1))
        if self.multiple:
            return forms.TypedMultipleChoiceField(choices=choices, coerce=int, **common)
        return forms.TypedChoiceField(choices=choices, coerce=int, empty_value=None, **common)

    def simulate(self, rng: random.Random) -> Any:
        """An answer that passes the screening."""
        if self.type == "text":
            return "A simulated answer."
        if self.type == "number":
            low, high = self._accepted_range
            start = min(max(0, low), high)
            return min(high, start + rng.randrange(int(min(high - start, 50)) + 1))
        number = self.labels.index(rng.choice(self.accept or self.labels)) + 1
        return [number] if self.multiple else number


class LinesField(forms.CharField):
    def to_python(self, value: Any) -> str:
        """Browsers count a line break as one character and send it as two."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class QuestionsForm(forms.Form):
    """Fields are named by their place, since a question's own name could give something away."""

    def __init__(self, questions: Sequence[Question], order: Sequence[int], data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        self.questions = [questions[place] for place in order]
        self.fields = {field_name(place): questions[place].field() for place in order}

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for question, field in zip(self.questions, self, strict=True):
            posted = field.value() if isinstance(field.value(), list) else [field.value()]
            chosen = [int(value) for value in posted if value in map(str, range(len(question.labels) + 1))]
            rows.append({"field": field, "type": question.type, "multiple": question.multiple, "chosen": chosen})
        return rows


def field_name(place: int) -> str:
    return f"q{place + 1}"


def _plain(number: float) -> float:
    """18 rather than 18.0, for the messages."""
    return int(number) if number == int(number) else number
