"""Rows of counts under a Dirichlet prior: their likelihood, and the prior that raises it."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, gammaln

from fastembed._core.gibbs import Tally

Doubles = NDArray[np.float64]

LEAST_PRIOR, MOST_PRIOR = 1e-6, 1e4
STEPS = 10


class Counts:
    """All that matters of a matrix of counts: which counts each column has, and how often."""

    def __init__(self, rows: NDArray[np.int32], lengths: NDArray[np.int64], workers: int) -> None:
        tally = Tally(rows, lengths, workers)
        tally.run()
        self.columns, self.values, self.times = tally.result()

    def _cells(self, function: np.ufunc, prior: Doubles | float) -> Doubles:
        each = prior[self.columns] if isinstance(prior, np.ndarray) else prior
        return np.asarray(self.times * (function(self.values + each) - function(each)))

    def log_likelihood(self, prior: Doubles | float, mass: float, sizes: "Sizes") -> float:
        """Of draws in a given order. `mass` is the sum of the prior over one distribution."""
        return float(self._cells(gammaln, prior).sum()) - sizes.total(gammaln, mass)

    def prior_by_column(self, prior: Doubles, sizes: "Sizes") -> Doubles:
        """Minka's fixed-point steps, where each row is a distribution."""
        for _ in range(STEPS):
            gain = np.bincount(self.columns, self._cells(digamma, prior), len(prior))
            prior = prior * gain / sizes.total(digamma, prior.sum())
            prior = prior.clip(LEAST_PRIOR, MOST_PRIOR)
        return prior

    def symmetric_prior(self, prior: float, outcomes: int, sizes: "Sizes") -> float:
        """The same for one value, where each column is a distribution over `outcomes` rows."""
        for _ in range(STEPS):
            gain = float(self._cells(digamma, prior).sum())
            prior *= gain / (outcomes * sizes.total(digamma, outcomes * prior))
            prior = min(max(prior, LEAST_PRIOR), MOST_PRIOR)
        return prior


class Sizes:
    """How many draws each distribution has."""

    def __init__(self, sizes: NDArray[np.int64]) -> None:
        self.values, self.times = np.unique(sizes[sizes > 0], return_counts=True)

    def total(self, function: np.ufunc, mass: float) -> float:
        return float((self.times * (function(self.values + mass) - function(mass))).sum())
