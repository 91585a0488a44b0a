"""A smooth stand-in for a model's logit on subsets of the units, which lets SHAP and LIME do with fewer samples.

A subset is written as signs: 1 for a unit that is kept, and -1 for one that is removed. A subset and its complement
then give the logit's odd part, which is half their difference, and its even part, which is their mean.

Each part is fitted by a Gaussian process. Its covariance is the product over units of 1 + tanh(reach) * sign * sign,
so it holds interactions of every order, and most of all among the units with a large reach. A method's scores for the
stand-in are known exactly. The method adds its usual estimate for what the stand-in leaves over, so that a poor fit
cannot change the scores to which it converges.
"""

import math

import numpy as np

_MOST_FITTED = 1500
"""The fit takes time in proportion to the cube of the subsets that it uses."""
_TOTAL_REACH, _NOISE, _PLAIN_TERM = 2, 1e-3, 100


class Surrogate:
    def __init__(self, signs: np.ndarray, values: np.ndarray, estimate: np.ndarray, *, odd: bool) -> None:
        """`estimate` is a first guess at each unit's score, since important units tend to interact most."""
        known, size = signs[:_MOST_FITTED], np.abs(estimate)
        reach = size + 0.3 * (size.mean() or 1)
        reach *= _TOTAL_REACH / reach.sum()
        # The terms of odd degree in the product add up to a sinh, and those of even degree to a cosh.
        covariance = (np.sinh if odd else np.cosh)((signs * reach) @ known.T) / math.sinh(_TOTAL_REACH)
        # A linear or constant term with much room keeps the fit from shrinking the main effects.
        linear = _PLAIN_TERM / len(reach) * odd
        covariance += linear * signs @ known.T if odd else _PLAIN_TERM
        weights = np.linalg.solve(covariance[: len(known)] + _NOISE * np.eye(len(known)), values[: len(known)])
        self.fitted = covariance @ weights
        self._linear, self._terms, self._parity = linear * weights @ known, np.tanh(reach) * known, 1 if odd else -1
        self._weights = weights * np.cosh(reach).prod() / math.sinh(_TOTAL_REACH)

    def slopes(self, mean: float) -> np.ndarray:
        """For each unit, the expected change for a rise of 1 in its sign, when the others' signs have this mean."""
        here, opposite = (
            (self._weights * factors.prod(1)) @ (self._terms / factors)
            for factors in (1 + mean * self._terms, 1 - mean * self._terms)
        )
        return self._linear + (here + self._parity * opposite) / 2
