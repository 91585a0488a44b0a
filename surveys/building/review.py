"""What a researcher should know about the stimuli before anyone is paid."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from surveys.building.loading import load_dataset
from surveys.design import Cell, seeded
from surveys.models import Study
from surveys.schema import CONTROL_METHOD
from surveys.spec import StudySpec
from surveys.trials import ExplanationBlock, Item, View

BLANK_BELOW = 0.0005
"""Mean colour strength. One fully coloured pixel in a digit's five maps is about half of this."""


@dataclass(frozen=True)
class Flag:
    block: int
    item: str
    stimuli: tuple[str, ...]
    message: str


@dataclass(frozen=True)
class Giveaway:
    """How often picking the model with the more saturated pictures, and nothing else, finds the strong one."""

    block: int
    method: str
    found: int
    total: int


def flags(study: Study) -> list[Flag]:
    saturation, review = _saturations(study), study.artifact("review", "likeness")
    if not review:
        return []
    alike = {tuple(pair) for pair in review.summary["alike"]}
    found = []
    for place, block in study.spec.explanation_blocks.items():
        for item in study.items[place]:
            for view in _views(block, item).values():
                if view.method != CONTROL_METHOD and saturation[view.key] < BLANK_BELOW:
                    message = f"The {view.method} picture for {view.model} is blank, or nearly."
                    found.append(Flag(place, item.name, (view.key,), message))
            for one, other in _compared(block, item) if alike else ():
                if (one.key, other.key) in alike:
                    message = f"{one.method} for {one.model} and {other.method} for {other.model} look nearly the same."
                    found.append(Flag(place, item.name, (one.key, other.key), message))
    return found


def giveaways(study: Study) -> list[Giveaway]:
    """For the blocks that show two models side by side."""
    saturation, found = _saturations(study), []
    for place, block in study.spec.explanation_blocks.items() if saturation else ():
        for method in (method for method in block.methods if method != CONTROL_METHOD):
            wins = []
            for item in (item for item in study.items[place] if not item.practice):
                by_model = defaultdict(list)
                for view in block.views(item, method):
                    by_model[view.model].append(saturation[view.key])
                if len(by_model) == 2:
                    strong, weak = (fmean(by_model[model]) for model in block.models)
                    wins.append(strong > weak)
            if wins:
                found.append(Giveaway(place, method, sum(wins), len(wins)))
    return found


def example_names(study: Study, dataset: str) -> list[str]:
    """Of the held-out examples, as a dataset's `avoid` takes them."""
    return list(load_dataset(study.artifacts["dataset"][dataset]).held_out.names)


def compared_views(spec: StudySpec, items: Sequence[Sequence[Item]]) -> Iterator[tuple[View, View]]:
    for place, block in spec.explanation_blocks.items():
        for item in items[place]:
            yield from _compared(block, item)


def _compared(block: ExplanationBlock, item: Item) -> list[tuple[View, View]]:
    """Explanations of one example that share a page."""
    views = {key: view for key, view in _views(block, item).items() if view.method != CONTROL_METHOD}
    pages = (page for method in block.methods for page in block.questions([item], Cell(method, 0, 0), seeded()))
    pairs = {pair for page in pages for pair in combinations(sorted(views.keys() & page.stimuli), 2)}
    return [(views[one], views[other]) for one, other in sorted(pairs) if views[one].example == views[other].example]


def _views(block: ExplanationBlock, item: Item) -> dict[str, View]:
    return {view.key: view for method in block.methods for view in block.views(item, method)}


def _saturations(study: Study) -> dict[str, float]:
    return dict(study.stimuli.values_list("key", "figure__summary__saturation"))
