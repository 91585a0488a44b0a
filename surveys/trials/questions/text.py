from typing import Any

from django import forms

from surveys.trials.questions.prompt import Guess, Prompt

MAX_CHARACTERS = 5000


class FreeTextField(forms.CharField):
    def to_python(self, value: Any) -> str:
        """Browsers count a line break as one character and send it as two."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class FreeText(Prompt):
    type = "text"
    seconds = 30

    def fields(self) -> dict[str, forms.Field]:
        return {self.field: FreeTextField(max_length=MAX_CHARACTERS, widget=forms.Textarea({"rows": 4}), **self.common)}

    def simulate(self, guess: Guess) -> dict[str, Any]:
        return {self.field: "A simulated answer."}
