"""The one description of a study. The YAML file and the admin's forms both produce it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from django.conf.locale import LANG_INFO
from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationError, field_validator, model_validator

from surveys.errors import StudyError
from surveys.schema import CONTROL_METHOD, PATTERN_HINTS, Holds, Line, Markdown, Name, SpecModel, repeated
from surveys.spec.analysis import AnalysisSpec
from surveys.spec.recruitment import Exclusions, Recruitment
from surveys.spec.sources import BUILT_IN_METHODS, STORED, DatasetSpec, DrawSpec, MethodSpec, ModelSpec
from surveys.trials import Block, ExplanationBlock, parse_block
from surveys.trials.checks import ComprehensionCheck
from surveys.trials.protocols.explained import CONTROLS, NO_MODEL
from surveys.trials.questionnaire import Questionnaire

_WORDING = {
    "extra_forbidden": "there is no such key",
    "missing": "this key is required",
    "too_short": "give at least {min_length}",
    "too_long": "give at most {max_length}",
    "tuple_type": "give a list, such as [a, b]",
    "model_type": "give keys and values, such as {{key: value}}",
}


class StudySpec(SpecModel):
    slug: Name
    """The study's name in its link and in commands. Participants see it, so it should not name a method."""
    title: Line = Field(min_length=1)
    """The heading that participants see."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Fixes the data split, the training, the weakening and every participant's sequence."""
    language: Line = "en"
    """The language of the participants' pages, as a code such as en or de."""
    consent: Markdown = ""
    """What participants agree to. A general text is shown when this is empty."""
    instructions: Markdown = ""
    """Shown once, after consent. Each block has instructions of its own as well."""
    debrief: Markdown = ""
    """Shown at the end."""
    datasets: dict[Name, DatasetSpec] = Field({}, max_length=50)
    models: dict[Name, ModelSpec] = Field({}, max_length=100)
    methods: dict[Name, MethodSpec] = Field({}, max_length=100)
    draw: DrawSpec = DrawSpec()
    """How explanations of images are drawn."""
    blocks: tuple[SerializeAsAny[Annotated[Block, BeforeValidator(parse_block)]], ...] = Field((), max_length=100)
    recruitment: Recruitment = Recruitment()
    exclusions: Exclusions = Exclusions()
    analysis: AnalysisSpec = AnalysisSpec()

    @field_validator("language")
    @classmethod
    def _is_a_language(cls, code: str) -> str:
        if code not in LANG_INFO:
            raise ValueError(f"'{code}' is not a language code that Django knows, such as en, de or pt-br")
        return code

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        for name, model in self.models.items():
            if model.weaken:
                originals = [other for other, spec in self.models.items() if not spec.weaken]
                _require(f"models.{name}.weaken", "unweakened model", model.weaken, originals)
            else:
                _require(f"models.{name}.dataset", "dataset", model.dataset, self.datasets)
        if taken := CONTROLS & self.methods.keys():
            raise ValueError(f"methods.{min(taken)}: this name stands for showing no explanation")
        for place, block in self.explanation_blocks.items():
            for name in block.models:
                _require(f"blocks.{place + 1}.models", "model", name, self.models)
            for name in block.methods:
                _require(f"blocks.{place + 1}.methods", "method", name, self.method_names)
            if len({self.dataset_of(name) for name in block.models}) > 1:
                raise ValueError(f"blocks.{place + 1}.models: the models must classify the same dataset")
        for key, names in ("datasets", self.datasets), ("methods", self.methods_in_use):
            if twice := repeated([name.lower() for name in names]):
                raise ValueError(f"{key}: two are named '{twice}' but for letter case, which the results ignore")
        if self.analysis.reference:
            _require("analysis.reference", "method in use", self.analysis.reference, self.methods_in_use)
        return self

    @model_validator(mode="after")
    def _own_questions_fit_together(self) -> Self:
        names, points = set[str](), dict[str, int]()
        for place, block in enumerate(self.blocks):
            late = place > min(self.explanation_blocks, default=place)
            if late and isinstance(block, ComprehensionCheck) and self.recruitment.source == "prolific":
                raise ValueError(f"blocks.{place + 1}: on Prolific a comprehension check must come before the tasks")
            for question in block.questions if isinstance(block, Questionnaire) else ():
                if question.name in names:
                    raise ValueError(f"blocks.{place + 1}.questions: another question is named '{question.name}' too")
                names.add(question.name)
                if question.scale and points.setdefault(question.scale, len(question.labels)) != len(question.labels):
                    raise ValueError(f"blocks.{place + 1}.questions: the ratings of '{question.scale}' differ in range")
        return self

    @property
    def explanation_blocks(self) -> dict[int, ExplanationBlock]:
        """The blocks that show stimuli, by their place in `blocks`."""
        return {place: block for place, block in enumerate(self.blocks) if isinstance(block, ExplanationBlock)}

    @property
    def method_names(self) -> list[str]:
        return list(dict.fromkeys([*BUILT_IN_METHODS, CONTROL_METHOD, NO_MODEL, *self.methods]))

    @property
    def methods_in_use(self) -> list[str]:
        return list(dict.fromkeys(name for block in self.explanation_blocks.values() for name in block.methods))

    @property
    def file_paths(self) -> list[str]:
        """Every file or folder that the study names."""
        return self.values_holding(Holds.FILE)

    def values_holding(self, kind: Holds) -> list[str]:
        parts = [*self.datasets.values(), *self.models.values(), *self.methods.values()]
        return list(dict.fromkeys(value for part in parts for value in part.holding(kind).values()))

    def dataset_of(self, model: str) -> str:
        return self.models[self.models[model].weaken or model].dataset

    def dataset_labels(self) -> dict[int, str]:
        """Each block's `dataset` in the results, numbered where two blocks ask the same of one dataset."""
        labels, seen = {}, Counter[tuple[str, str]]()
        for place, block in self.explanation_blocks.items():
            dataset = self.dataset_of(block.models[0])
            seen[dataset, block.ask] += 1
            labels[place] = dataset if seen[dataset, block.ask] == 1 else f"{dataset} ({seen[dataset, block.ask]})"
        return labels

    def as_data(self, *, defaults: bool = True) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=not defaults)


def parse_spec(data: Any, *, stored: bool = False) -> StudySpec:
    """Validate a study's description. Blocks are counted from 1 in the errors."""
    try:
        return StudySpec.model_validate(data, context=STORED if stored else None)
    except ValidationError as error:
        raise StudyError("\n".join(map(_describe, _real_problems(error)))) from None


def _real_problems(error: ValidationError) -> list[Any]:
    """Pydantic drops a faulty entry from its list and then finds the list too short. Only the entry is reported."""
    parents = {problem["loc"][:depth] for problem in error.errors() for depth in range(len(problem["loc"]))}
    return [problem for problem in error.errors() if problem["type"] != "too_short" or problem["loc"] not in parents]


def problem_message(problem: Mapping[str, Any]) -> str:
    """One of pydantic's errors in a researcher's words."""
    if problem["type"] == "string_pattern_mismatch":
        return PATTERN_HINTS.get(problem["ctx"]["pattern"], problem["msg"])
    wording = _WORDING.get(problem["type"])
    return wording.format(**problem.get("ctx", {})) if wording else problem["msg"].removeprefix("Value error, ")


def _describe(problem: Mapping[str, Any]) -> str:
    key = ".".join(str(step + 1 if isinstance(step, int) else step) for step in problem["loc"] if step != "[key]")
    return f"{key}: {problem_message(problem)}" if key else problem_message(problem)


def _require(key: str, kind: str, name: str, known: Iterable[str]) -> None:
    if name not in known:
        raise ValueError(f"{key}: there is no {kind} '{name}' (there are: {', '.join(known) or 'none'})")
