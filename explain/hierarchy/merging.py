"""Merging groups pair by pair until one is left."""

from collections.abc import Callable

import numpy as np

from explain.hierarchy.scores import Members, ScoreCache

Gain = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""How good it is to merge some pairs, from the scores of their first groups, their second groups and their unions."""


def merge(cache: ScoreCache, start: list[Members], gain: Gain) -> list[list[Members]]:
    """The groups after each merge, in the order of their first units. Of pairs that tie, the oldest is merged."""
    groups = sorted(start, key=len, reverse=True)
    cache.fetch((group, []) for group in groups)
    scores, alive = [cache.score(group) for group in groups], {number: min(g) for number, g in enumerate(groups)}
    new = np.stack(np.triu_indices(len(groups), 1))
    pairs, gains, rows = new[:, :0], np.empty(0), cache.rows_of_unions(groups, new[:, :0])
    levels = []
    while len(alive) > 1:
        found, own = cache.rows_of_unions(groups, new), np.array(scores)[new]
        gains = np.concatenate([gains, cache.denoised(gain(own[0], own[1], cache.scores(found)))])
        pairs, rows = np.concatenate([pairs, new], 1), np.concatenate([rows, found])
        best = gains.argmax()
        first, second = pairs[:, best].tolist()
        groups.append(merged := groups[first] | groups[second])
        cache.keep(merged, rows[best])
        scores.append(cache.score(merged))
        lowest = min(alive.pop(first), alive.pop(second))
        left = ((pairs != first) & (pairs != second)).all(0)
        pairs, gains, rows = pairs[:, left], gains[left], rows[left]
        new = np.stack([np.full(len(alive), len(groups) - 1), np.fromiter(alive, int)])
        alive[len(groups) - 1] = lowest
        levels.append([groups[number] for number in sorted(alive, key=alive.__getitem__)])
    return levels
