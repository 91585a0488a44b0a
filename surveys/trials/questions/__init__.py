"""The kinds of question. A module here that defines a Prompt with a `type` of its own is one."""

from surveys.schema import import_modules
from surveys.trials.questions.prompt import KINDS, Prompt

__all__ = ["KINDS", "Prompt"]

import_modules(__name__)
