"""Which figures get a deletion score, for the report to set beside what people did with them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from surveys.design import seeded
from surveys.jobs.recipes import Recipe
from surveys.models import Artifact
from surveys.schema import CONTROL_METHOD
from surveys.spec import StudySpec
from surveys.trials import Item, View

MOST_FIGURES = 100
"""For each block, model and method."""


def deletion_recipes(
    spec: StudySpec, items: Sequence[Sequence[Item]], figures: Mapping[View, Artifact]
) -> dict[str, Recipe]:
    """One for each block, model and method. The examples have one random order, so the first few are alike in all."""
    cells = defaultdict(list)
    for place, block in spec.explanation_blocks.items():
        scored = [item for item in items[place] if not item.practice]
        for method in block.methods:
            views = dict.fromkeys(view for item in scored for view in block.views(item, method))
            for view in sorted(views, key=lambda view: seeded(spec.seed, "deletion", view.example).random()):
                # A finished picture has no scores to rank by.
                if view.method != CONTROL_METHOD and figures[view].summary["explanation"]:
                    cells[place, view.model, view.method].append(figures[view].key)
    return {
        f"{place}/{model}/{method}": Recipe(
            "deletion",
            {"block": place, "model": model, "method": method, "figures": keys[:MOST_FIGURES]},
            "Computing deletion scores",
        )
        for (place, model, method), keys in cells.items()
    }
