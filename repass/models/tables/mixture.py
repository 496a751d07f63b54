"""A combined feature as a function of the tables' weights, and the weights that fit dev best."""

from dataclasses import dataclass

import numpy as np

from repass.data.arrays import Floats, Ints

_BOUND = 7.0  # on log weights: no table weighs under a millionth of another, so no score is zero
_TINY = 1e-300


@dataclass(frozen=True)
class Mixture:
    """Each pair's value is a product of factors, and a factor is a mean of ratios.

    Ratio r is `above[r] @ weights / below[r] @ weights`. Interpolation divides probabilities by
    ones; the mode `counts` divides joint counts by marginal counts. A phrase probability is one
    ratio. A lexical weight has a factor for each word, and a ratio for each link.
    """

    above: Floats  # [ratios, tables]
    below: Floats
    factor_of: Ints  # for each ratio
    pair_of: Ints  # for each factor
    pairs: int

    @classmethod
    def of_ratios(cls, above: Floats, below: Floats) -> "Mixture":
        own = np.arange(len(above))
        return cls(above, below, own, own, len(above))

    def values(self, weights: Floats) -> Floats:
        ratios = self.above @ weights / (self.below @ weights)
        factors = np.bincount(self.factor_of, ratios) / np.bincount(self.factor_of)
        values = np.ones(self.pairs)
        np.multiply.at(values, self.pair_of, factors)
        return values

    def cross_entropy(self, weights: Floats, counts: Floats) -> tuple[float, Floats]:
        """In bits a pair, with its gradient by the log weights.

        A pair that every table scores zero is left out, as no weights can help it.
        """
        possible = self.values(np.ones(len(weights))) > 0
        total = max(float(counts @ possible), _TINY)
        shares = (counts * possible / total)[self.pair_of] / np.log(2)
        below = self.below @ weights
        ratios = self.above @ weights / below
        sums = np.maximum(np.bincount(self.factor_of, ratios), _TINY)
        pull = (shares / sums)[self.factor_of] / below
        gradient = weights * ((pull * ratios) @ self.below - pull @ self.above)
        return float(shares @ np.log(np.bincount(self.factor_of) / sums)), gradient

    def fit(self, counts: Floats) -> Floats:
        """The weights, summing to one, of the lowest cross-entropy that L-BFGS finds.

        With weighted counts there can be several minima, so it starts from uniform weights and
        from near each table. It never ends above the first.
        """
        from scipy.optimize import minimize  # slow to import

        tables = self.above.shape[1]
        results = [
            minimize(
                lambda logs: self.cross_entropy(np.exp(logs), counts),
                start,
                method="L-BFGS-B",
                jac=True,
                bounds=[(-_BOUND, _BOUND)] * tables,
                options={"ftol": 1e-12, "gtol": 1e-8},
            )
            for start in (np.zeros(tables), *3 * np.eye(tables))
        ]
        lowest = min(result.fun for result in results)
        # Of equals the first, so that weights stay uniform where dev says nothing about them.
        weights = np.exp(next(result.x for result in results if result.fun < lowest + 1e-9))
        return np.asarray(weights / weights.sum())
