"""The HTML of the explorer's results. Each slot is a place in the page that one step fills when it is done."""

from collections.abc import Mapping
from typing import Any

from django.template.loader import render_to_string

from surveys.jobs.workers import live_workers
from surveys.models import Exploration, Job
from surveys.workbench.explorer import KINDS, LAYERS, METHOD, NGRAMS, OUTPUT, ExplorationStep

TEMPLATES = "admin/surveys/explorer/"
Steps = Mapping[int, ExplorationStep]


def slots_of(exploration: Exploration, steps: Steps) -> dict[tuple[int, str], str]:
    """By the step's place and the slot's template."""
    slots: dict[tuple[int, str], str] = {}
    for place, step in steps.items():
        templates = [step.kind.removeprefix("explore_")] + ["picker"] * (place == 0)
        for template in templates + ["hierarchy"] * (step.method in exploration.settings["hierarchies"]):
            context: dict[str, Any] = {"id": f"{step.key[:16]}-{step.model}-{step.method}-{template}", "step": step}
            context |= {"result": step.result, "truth": exploration.truth}
            if template == "picker" and step.result:
                picked, words = set(exploration.group.get("units", ())), step.result.get("words")
                context["units"] = [(n, words and words[n], n in picked) for n in range(step.result["units"])]
                context["unknown"] = set(step.result.get("unknown", ()))
            slots[place, template] = render_to_string(f"{TEMPLATES}slots/{template}.html", context)
    return slots


def sections_of(exploration: Exploration, steps: Steps) -> dict[str, Any]:
    """All the slots, arranged as the page shows them."""
    slots = slots_of(exploration, steps)

    def row(kind: str, method: str = "") -> list[str]:
        places = [place for place, step in steps.items() if (step.kind, step.method) == (kind, method)]
        return [slots[place, kind.removeprefix("explore_")] for place in places]

    return {
        "outputs": row(OUTPUT),
        "methods": {method: row(METHOD, method) for method in exploration.settings["methods"]},
        "ngrams": row(NGRAMS),
        "hierarchies": [slot for (_, template), slot in slots.items() if template == "hierarchy"],
        "picker": slots[0, "picker"],
        "layers": row(LAYERS),
    }


def notice_of(steps: Steps) -> str:
    """Why nothing is happening, if that is so."""
    pending = [step for step in steps.values() if step.pending]
    if pending and not live_workers():
        return render_to_string("admin/surveys/no_worker.html")
    others = Job.objects.filter(state=Job.State.RUNNING).exclude(kind__in=KINDS)
    if pending and all(step.state == Job.State.WAITING for step in pending) and others.exists():
        return render_to_string(TEMPLATES + "busy.html")
    return ""
