"""Nearest neighbours, exactly, without ever holding every score of every query."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastembed._core.nearest import Scan, keep_best
from fastembed.runtime.checks import all_finite, one_of, whole
from fastembed.runtime.resources import usable_cores

Floats = NDArray[np.float32]

FEW_QUERIES = 3  # up to so many, a scan each beats a matrix product
ITEM_BLOCK = 2048
QUERY_BLOCK = 512


def nearest(
    queries: ArrayLike, items: ArrayLike, topn: int = 10, metric: str = "cosine"
) -> tuple[NDArray[np.int64], Floats]:
    """For each row of `queries`, the indices and scores of the best rows of `items`, best first.

    Args:
        queries: a vector in each row.
        items: a vector in each row.
        topn: how many to find; fewer are returned if there are fewer items.
        metric: "cosine", in which a zero vector scores 0, or "dot".
    """
    cosine = one_of("metric", metric, ("cosine", "dot")) == "cosine"
    rows, wanted = as_rows("items", items), as_rows("queries", queries)
    if wanted.shape[1] != rows.shape[1]:
        raise ValueError(f"queries have {wanted.shape[1]} dimensions, and items {rows.shape[1]}")
    shape = len(wanted), min(whole("topn", topn, 0), len(rows))
    scores, indices = np.full(shape, -np.inf, np.float32), np.zeros(shape, np.int64)
    if scores.size:
        for part, first, block in _score_blocks(wanted, rows, cosine):
            keep_best(block, first, scores[part], indices[part])
    order = np.lexsort((indices, -scores))
    return np.take_along_axis(indices, order, 1), np.take_along_axis(scores, order, 1)


def _score_blocks(
    queries: Floats, items: Floats, cosine: bool
) -> Iterator[tuple[slice, int, Floats]]:
    if len(queries) <= FEW_QUERIES:
        for q, query in enumerate(queries):
            yield slice(q, q + 1), 0, scores_of(query, items, cosine)[None]
        return
    queries = unit(queries) if cosine else _finite(queries)
    for first in range(0, len(items), ITEM_BLOCK):
        block = items[first : first + ITEM_BLOCK]
        block = unit(block) if cosine else _finite(block)
        for q in range(0, len(queries), QUERY_BLOCK):
            part = slice(q, q + QUERY_BLOCK)
            scores = queries[part] @ block.T
            yield part, first, scores if cosine else _finite(scores)


def scores_of(query: Floats, items: Floats, cosine: bool = True) -> Floats:
    """The score of every item."""
    scan = Scan(items, np.ascontiguousarray(unit(query) if cosine else query), usable_cores())
    scan.run()
    dots, squares = _finite(scan.result)
    return np.asarray(dots / _norms(squares) if cosine else dots)


def unit(vectors: Floats) -> Floats:
    """Each vector at length 1; a zero vector stays zero."""
    squares = _finite(np.einsum("...i,...i->...", vectors, vectors))
    return np.asarray(vectors / _norms(squares)[..., None])


def _norms(squares: Floats) -> Floats:
    return np.asarray(np.sqrt(squares + (squares == 0)))


def _finite(values: Floats) -> Floats:
    if not all_finite(values):
        raise ValueError("a vector holds NaN or infinity, or is too long for float32")
    return values


def as_rows(name: str, vectors: ArrayLike) -> Floats:
    """As a float32 matrix whose rows are contiguous, copied only if need be."""
    rows = np.asarray(vectors, np.float32)
    if rows.ndim != 2:
        raise ValueError(f"{name} must have a vector in each row, not the shape {rows.shape}")
    return rows if rows.strides[1] == 4 and rows.flags.aligned else rows.copy()
