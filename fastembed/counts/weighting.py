"""Term frequency, inverse document frequency, and the length of a row."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastembed._core.weighting import Weigher
from fastembed.runtime.checks import one_of

NORMS = {None: 0, "l1": 1, "l2": 2}
IDF_FORMULAS: dict[str, Callable[[int, NDArray[np.float64]], NDArray[np.float64]]] = {
    "sklearn": lambda n, df: np.log(n / np.maximum(df, 1)) + 1,
    "log(N/df)": lambda n, df: np.log(n / np.maximum(df, 1)),
    "log(N/(1+df))": lambda n, df: np.log(n / (1 + df)),
}


def inverse_frequencies(
    frequencies: ArrayLike, n_documents: int, formula: str = "sklearn", smooth: bool = True
) -> NDArray[np.float64]:
    """The IDF of terms that occur in so many documents each.

    `smooth` belongs to scikit-learn's formula, and adds a document that holds every term. Where a
    formula would divide by zero, a term that was never seen weighs as one seen once.
    """
    extra = int(one_of("idf", formula, IDF_FORMULAS) == "sklearn" and smooth)
    return IDF_FORMULAS[formula](n_documents + extra, np.asarray(frequencies, np.float64) + extra)


def weigh(
    matrix: Any,
    idf: NDArray[np.floating[Any]] | None,
    *,
    norm: str | None = "l2",
    sublinear: bool = False,
    relative: bool = False,
    workers: int = 1,
) -> None:
    """Turn a CSR matrix of float32 or float64 counts, made by this package, into weights, in place.

    Args:
        idf: a factor for each column.
        norm: scale each row to an "l1" or "l2" length of 1.
        sublinear: take 1 + log(count).
        relative: divide each count by the sum of its row.
    """
    data, factors = matrix.data, None
    if data.dtype.char not in "fd":
        raise TypeError(f"only float32 and float64 counts can be weighted, not {data.dtype}")
    if idf is not None:
        if idf.shape != matrix.shape[1:]:
            raise ValueError(f"{matrix.shape[1]:,} terms, but an IDF of shape {idf.shape}")
        factors = np.ascontiguousarray(idf, data.dtype)
    indptr = matrix.indptr.astype(np.int64, copy=False)
    rule = sublinear, relative, NORMS[one_of("norm", norm, NORMS)]
    Weigher(data, matrix.indices, indptr, factors, *rule, workers).run()
