"""Topic coherence: how often a topic's top words share a document."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Doubles = NDArray[np.float64]


def _npmi(both: Doubles, higher: Doubles, lower: Doubles, n: int) -> Doubles:
    """Bouma 2009: -1 for words that never meet, 0 for independent ones, 1 if never apart."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.log(both * n / (higher * lower)) / np.log(n / both)
    # Words that are in every document say nothing about each other.
    return np.where(both == 0, -1.0, np.where(both == n, 0.0, scores))


def _umass(both: Doubles, higher: Doubles, lower: Doubles, n: int) -> Doubles:
    """Mimno et al. 2011. A word that never occurs gets the worst score, not the best."""
    return np.asarray(np.log((both + 1) / np.where((higher > 0) & (lower > 0), higher, n)))


MEASURES: dict[str, Callable[[Doubles, Doubles, Doubles, int], Doubles]] = {
    "npmi": _npmi,
    "umass": _umass,
}


def coherences(matrix: Any, top_words: NDArray[np.intp], measure: str) -> Doubles:
    """For each row of columns, best first, the mean score of its pairs."""
    used, places = np.unique(top_words, return_inverse=True)
    present = (sparse.csc_array(matrix[:, used]) != 0).astype(np.float64)
    if not present.nnz:
        raise ValueError("none of the topics' top words occurs in these documents")
    higher, lower = np.triu_indices(top_words.shape[1], 1)
    scores = []
    for words in places.reshape(top_words.shape):
        columns = present[:, words]
        both = (columns.T @ columns).toarray()
        alone = both.diagonal()
        pairs = MEASURES[measure](both[higher, lower], alone[higher], alone[lower], matrix.shape[0])
        scores.append(pairs.mean())
    return np.array(scores)
