"""Merging groups pair by pair until one is left."""

from collections.abc import Callable

import numpy as np

from explain.hierarchy.scores import Members, ScoreCache

Gain = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""How good it is to merge some pairs, from the scores of their first groups, their second groups and their unions."""


def merge(cache: ScoreCache, start: list[Members], gain: Gain) -> list[list[Members]]:
    """The groups after each merge, in the order of their first units. Of pairs that tie, the oldest is merged."""
    if (count := len(start)) < 2:
        return []
    groups = sorted(start, key=len, reverse=True)
    cache.fetch((group, []) for group in groups)
    unions, alive = cache.unions(groups), {number: min(group) for number, group in enumerate(groups)}
    scores = np.array([cache.score(group) for group in groups] + [0.0] * count)
    # Pairs are numbered in the order in which they arise. The spare last number stands for no pair.
    gains, rows = np.full(count**2, -np.inf), np.empty((count**2, cache.width))
    pairs, numbers = np.empty((2, count**2), int), np.full((2 * count, 2 * count), -1)
    new, known, levels = np.stack(np.triu_indices(count, 1)), 0, []
    while len(alive) > 1:
        added = np.arange(known, known := known + new.shape[1])
        pairs[:, added], rows[added] = new, unions.rows(new)
        numbers[new[0], new[1]] = numbers[new[1], new[0]] = added
        gains[added] = cache.denoised(gain(scores[new[0]], scores[new[1]], cache.scores(rows[added])))
        best = gains[:known].argmax()
        first, second = pairs[:, best].tolist()
        gains[numbers[[first, second]]] = -np.inf
        unions.merge(first, second)
        groups.append(merged := groups[first] | groups[second])
        cache.keep(merged, rows[best])
        scores[len(groups) - 1] = cache.score(merged)
        lowest = min(alive.pop(first), alive.pop(second))
        new = np.stack([np.full(len(alive), len(groups) - 1), np.fromiter(alive, int)])
        alive[len(groups) - 1] = lowest
        levels.append([groups[number] for number in sorted(alive, key=alive.__getitem__)])
    return levels
