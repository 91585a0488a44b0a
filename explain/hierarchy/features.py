"""Agglomeration of a table's features, which have no neighbours: any two groups may join."""

from explain.hierarchy.merging import merge
from explain.hierarchy.scores import Members, ScoreCache


def agglomerate(cache: ScoreCache) -> list[list[Members]]:
    """The groups of two or more features after each merge. The pair that interacts most is merged first."""
    features = [frozenset([feature]) for feature in range(cache.shape[0])]
    cache.fetch([(frozenset(), [])])
    empty = cache.score(frozenset())
    levels = merge(cache, features, lambda first, second, union: abs(union - first - second + empty))
    return [[group for group in level if len(group) > 1] for level in levels] or [features]
