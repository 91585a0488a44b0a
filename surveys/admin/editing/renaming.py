"""Renaming a factor, a level, an explanation or an item set, together with everything in the study that names it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from surveys.design.factors import EXPLANATION
from surveys.items.sets import parse_item_set
from surveys.trials.questions import KINDS

Data = dict[str, Any]
Names = Mapping[str, str]
"""The new name for each old one."""


def renamed_keys(mapping: Data, names: Names) -> Data:
    """In the same order, on which the conditions' order depends."""
    return {names.get(key, key): value for key, value in mapping.items()}


def rename_item_set(data: Data, old: str, new: str) -> None:
    for block in _trials_on(data, old):
        block["items"] = new


def rename_factor(data: Data, old: str, new: str) -> None:
    for part in _conditioned([data["blocks"], data["recruitment"]]):
        part["when"] = renamed_keys(part["when"], {old: new})
    analysis = data["analysis"]
    for hypothesis in analysis["hypotheses"]:
        hypothesis["factor"] = new if hypothesis["factor"] == old else hypothesis["factor"]
        hypothesis |= {key: renamed_keys(hypothesis[key], {old: new}) for key in ("at", "versus")}
    analysis["model"] = re.sub(rf"\b{re.escape(old)}\b", new, analysis["model"])


def rename_levels(data: Data, factor: str, names: Names) -> None:
    """Call it while the factor still has its old levels."""
    for part in _conditioned([data["blocks"], data["recruitment"]]):
        if factor in part["when"]:
            part["when"][factor] = [names.get(level, level) for level in part["when"][factor]]
    levels = {name: {*each["between"], *each["within"]} for name, each in data["factors"].items()}
    own, analysis = levels.pop(factor), data["analysis"]
    if not any(analysis["reference"] in others for others in levels.values()):
        analysis["reference"] = names.get(analysis["reference"], analysis["reference"])
    for hypothesis in analysis["hypotheses"]:
        if hypothesis["factor"] in ("", factor) and {*hypothesis["compare"]} <= own:
            hypothesis["compare"] = [names.get(level, level) for level in hypothesis["compare"]]
        for held in (held for held in (hypothesis["at"], hypothesis["versus"]) if factor in held):
            held[factor] = names.get(held[factor], held[factor])


def rename_explanations(data: Data, item_set: str, names: Names) -> None:
    """A level keeps its name where another set has an explanation of that name too."""
    for step in (step for block in _trials_on(data, item_set) for step in block["steps"]):
        rename_shown(step, names)
        for question in (each for each in step["questions"] if KINDS[each["type"]].compares):
            question["options"] = [names.get(option, option) for option in question["options"]]
    others = [parse_item_set(each) for name, each in data["items"].items() if name != item_set]
    names = {old: new for old, new in names.items() if not any(old in each.explanation_names for each in others)}
    if factor := data["factors"].get(EXPLANATION):
        rename_levels(data, EXPLANATION, names)
        factor |= {kind: [names.get(level, level) for level in levels] for kind, levels in factor.items()}


def rename_shown(step: Data, names: Names) -> None:
    for shown in (shown for shown in step["show"] if shown.get("part") in names):
        shown["part"] = names[shown["part"]]


def _trials_on(data: Data, item_set: str) -> list[Data]:
    return [block for block in data["blocks"] if "steps" in block and block["items"] == item_set]


def _conditioned(value: Any) -> Iterator[Data]:
    """Every part that has a `when` of factors. An exit's `when` is a word."""
    if isinstance(value, dict) and isinstance(value.get("when"), dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _conditioned(inner)
