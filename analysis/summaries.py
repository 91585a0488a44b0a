"""What is said of each method, of each item, and of things that should not matter."""

from dataclasses import replace

import numpy as np

from analysis.contrasts import t_test
from analysis.responses import Task
from analysis.results import BiasCheck, Friedman, ItemSummary, MethodSummary, Seconds
from analysis.stats.estimates import Estimate, one_sample
from analysis.stats.pairing import Sample
from analysis.stats.ranks import friedman

MAX_SIDES = 40


def summarize_method(task: Task, method: str, rows: np.ndarray) -> MethodSummary:
    means = _answered(_participant_means(task, rows))
    sd = ci95 = versus_chance = seconds = None
    chance_reason = ci95_reason = "there is only one participant" if len(means) < 2 else None
    if len(means) > 1:
        estimate = one_sample(means)
        sd, ci95 = float(np.sqrt(estimate.variance * len(means))), estimate.ci95(task.bounds)
        if np.isnan(task.chance[rows]).any():
            chance_reason = "the task has no chance level"
        else:
            chance = _answered(_participant_means(task, rows, task.chance))
            above = one_sample(means - chance)
            # The interval is for the mean itself, as beside it; only the statistic is measured from chance.
            if test := t_test("one_sample_t", above):
                interval = Estimate(estimate.mean, above.variance, above.df).ci95(task.bounds)
                versus_chance = replace(test, ci95=interval, estimate=float(estimate.mean))
            else:
                chance_reason = "every participant has the same mean, so there is no variance"
    if len(timed := _answered(task.seconds[rows])):
        low, median, high = np.percentile(timed, [25, 50, 75]).tolist()
        seconds = Seconds(median, (low, high))
    return MethodSummary(
        method=method,
        n_answers=len(rows),
        n_participants=len(means),
        mean=float(means.mean()),
        sd=sd,
        ci95=ci95,
        ci95_reason=ci95_reason,
        versus_chance=versus_chance,
        versus_chance_reason=chance_reason,
        seconds=seconds,
        participant_means=means,
    )


def friedman_test(task: Task, rows: dict[str, np.ndarray]) -> tuple[Friedman | None, str | None]:
    if task.kind != "rank":
        return None, "the task does not hold ranks"
    means = np.stack([_participant_means(task, each) for each in rows.values()], axis=1)
    means = means[~np.isnan(means).any(axis=1)]
    participants, methods = means.shape
    if participants < 2 or methods < 2:
        return None, "it needs two methods, and two participants who ranked every method"
    if not (found := friedman(means)):
        return None, "every participant's mean ranks are all tied"
    chi2, p = found
    return Friedman(chi2, methods - 1, p, chi2 / (participants * (methods - 1)), participants), None


def summarize_items(task: Task, rows: dict[str, np.ndarray]) -> tuple[ItemSummary, ...]:
    items = task.item
    means = {method: _means(items.codes[own], task.value[own], len(items.names)) for method, own in rows.items()}
    return tuple(
        ItemSummary(name, count, {method: float(each[n]) for method, each in means.items() if not np.isnan(each[n])})
        for n, (name, count) in enumerate(zip(items.names, np.bincount(items.codes).tolist(), strict=True))
    )


def check_bias(task: Task) -> tuple[BiasCheck, ...]:
    """Side: where the right answer, or the ranked panel, stood. Order: each participant's first and second half."""
    factors = {}
    if len(task.side.names) <= MAX_SIDES:
        factors["side"] = {name: task.side.codes == code for code, name in enumerate(task.side.names)}
    # Every ranking has the same mean, so the order of rankings cannot move it.
    if task.kind != "rank":
        placed = np.flatnonzero(~np.isnan(task.position))
        middle = _participant_means(task, placed, task.position)[task.participant.codes]
        factors["order"] = {"first half": task.position < middle, "second half": task.position > middle}
    checks = (_bias(task, factor, levels) for factor, levels in factors.items())
    return tuple(check for check in checks if check)


def _bias(task: Task, factor: str, levels: dict[str, np.ndarray]) -> BiasCheck | None:
    means = {name: _participant_means(task, np.flatnonzero(mask)) for name, mask in levels.items() if mask.any()}
    if len(means) < 2:
        return None
    first, *_, last = means.values()
    both = ~np.isnan(first - last)
    if not both.any():
        return None
    sample = Sample(first[both], last[both], between=False)
    test = t_test("paired_t", sample.estimate(), span=np.ptp(task.bounds)) if both.sum() > 1 else None
    overall = {name: float(np.nanmean(each)) for name, each in means.items()}
    return BiasCheck(factor, overall, float(sample.differences.mean()), test)


def _participant_means(task: Task, rows: np.ndarray, column: np.ndarray | None = None) -> np.ndarray:
    values = task.value if column is None else column
    return _means(task.participant.codes[rows], values[rows], len(task.participant.names))


def _means(codes: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    counts = np.bincount(codes, minlength=size)
    return np.bincount(codes, values, size) / np.where(counts, counts, np.nan)


def _answered(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]
