"""Nearest neighbours, exactly, without ever holding every score of every query."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastembed._core.lookup import NOT_FINITE
from fastembed._core.lookup import unit as unit
from fastembed._core.nearest import Lists, Scan, Search, SparseSearch, read_heaps
from fastembed._core.sparse_scan import SparseScan
from fastembed.runtime.checks import all_finite, one_of, whole
from fastembed.runtime.resources import worker_count

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]
Searcher = Callable[[Any], NDArray[np.uint64]]
"""Gives the heaps of best items for some queries."""

MOST_ITEMS = 2**31 - 1
BATCH_FLOATS = 1 << 19  # queries, with their heaps, that are searched for at once
FEW_SPARSE_QUERIES = 5  # up to so many, a scan each beats indexing the items by column
SMALL = 1 << 16


def nearest(
    queries: Any,
    items: Any,
    topn: int = 10,
    metric: str = "cosine",
    allow: ArrayLike | None = None,
    *,
    workers: int | None = None,
) -> tuple[Indices, Floats]:
    """For each row of `queries`, the indices and scores of the best rows of `items`, best first.

    Args:
        queries: a vector in each row, as an array or a SciPy sparse matrix.
        items: the same.
        topn: how many to find; fewer are returned if there are fewer items.
        metric: "cosine", in which a zero vector scores 0, or "dot".
        allow: search only these rows of `items`, given as indices or as a mask.
        workers: threads; by default, every usable core.
    """
    cosine = one_of("metric", metric, ("cosine", "dot")) == "cosine"
    threads, are_sparse = worker_count(workers), _is_sparse(items)
    items = _as_csr("items", items) if are_sparse else as_rows("items", items)
    queries = (_as_csr if are_sparse or _is_sparse(queries) else as_rows)("queries", queries)
    (count, size), wanted = items.shape, queries.shape[0]
    if queries.shape[1] != size or not size:
        raise ValueError(f"queries have {queries.shape[1]} dimensions, and items {size}")
    if max(count, size) > MOST_ITEMS:
        raise ValueError(f"items may have up to {MOST_ITEMS:,} rows and columns, not {items.shape}")
    chosen = None if allow is None else _chosen(allow, count)
    topn = min(whole("topn", topn, 0), count if chosen is None else len(chosen))
    indices, scores = np.empty((wanted, topn), np.int64), np.empty((wanted, topn), np.float32)
    if not scores.size:
        return indices, scores
    search = (_sparse_searcher if are_sparse else _searcher)(items, chosen, cosine, topn, threads)
    step = 64 * (1 + BATCH_FLOATS // (64 * (2 * topn + (0 if are_sparse else size))))
    for start in range(0, wanted, step):
        part = slice(start, start + step)
        read_heaps(search(queries[part]), indices[part], scores[part])
    return indices if chosen is None else chosen[indices], scores if cosine else finite(scores)


def _chosen(allow: ArrayLike, count: int) -> Indices:
    """Distinct and in order."""
    given = np.asarray(list(allow) if isinstance(allow, set | frozenset) else allow)
    if given.dtype != bool:
        if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
            raise TypeError("allow must be a list of row numbers, or a mask of booleans")
        if given.size and not 0 <= given.min() <= given.max() < count:
            raise ValueError(f"allow names rows outside 0 to {count - 1:,}")
        rows, given = given.astype(np.int64), np.zeros(count, bool)
        given[rows] = True
    if given.shape != (count,):
        raise ValueError(f"there are {count:,} items, but allow is a mask of shape {given.shape}")
    return np.flatnonzero(given).astype(np.int64, copy=False)


def _searcher(
    items: Floats, chosen: Indices | None, cosine: bool, topn: int, threads: int
) -> Searcher:
    def search(queries: Any) -> NDArray[np.uint64]:
        rows = as_rows("queries", queries.toarray()) if _is_sparse(queries) else queries
        units = unit(rows)  # which refuses NaN under either metric
        job = Search(
            np.ascontiguousarray(units if cosine else rows), items, chosen, cosine, topn, threads
        )
        job.run()
        if job.not_finite:
            raise ValueError(NOT_FINITE)
        return job.heaps

    return search


def _sparse_searcher(
    items: Any, chosen: Indices | None, cosine: bool, topn: int, threads: int
) -> Searcher:
    items = items if chosen is None else items[chosen]

    def scales_of(rows: Any) -> Floats:
        squares = _scan(np.zeros(rows.shape[1], np.float32), rows, threads)[1]
        return np.reciprocal(_norms(squares)) if cosine else np.ones_like(squares)

    @cache
    def by_column() -> tuple[Lists, Floats]:
        return Lists(items.tocsc()), scales_of(items)

    def scan(query: Any) -> NDArray[np.uint64]:
        scores = scores_of(query.toarray()[0], items, cosine, threads)
        return _searcher(scores[:, None], None, False, topn, 1)(np.ones((1, 1), np.float32))

    def search(queries: Any) -> NDArray[np.uint64]:
        if queries.shape[0] <= FEW_SPARSE_QUERIES:
            return np.hstack([scan(queries[q : q + 1]) for q in range(queries.shape[0])])
        rows = queries.copy()
        rows.data *= np.repeat(scales_of(rows), np.diff(rows.indptr))
        job = SparseSearch(Lists(rows), *by_column(), topn, threads)
        job.run()
        return job.heaps

    return search


def _is_sparse(matrix: object) -> bool:
    return hasattr(matrix, "tocsr")


def _as_csr(name: str, matrix: Any) -> Any:
    from scipy.sparse import csr_array

    rows = csr_array(matrix if _is_sparse(matrix) else as_rows(name, matrix))
    _check_rows(name, rows.shape)
    rows.check_format()  # the kernel trusts the indices
    return csr_array(
        (rows.data.astype(np.float32, copy=False), rows.indices, rows.indptr), rows.shape
    )


def scores_of(query: Floats, items: Any, cosine: bool = True, workers: int | None = None) -> Floats:
    """The score of every item."""
    dots, squares = _scan(unit(query) if cosine else query, items, workers)
    return np.asarray(dots / _norms(squares) if cosine else dots)


def lengths(items: Floats) -> Floats:
    """The length of every row."""
    return np.asarray(np.sqrt(_scan(np.zeros(items.shape[1], np.float32), items)[1]))


def _scan(query: Floats, items: Any, workers: int | None = None) -> Floats:
    kind = SparseScan if _is_sparse(items) else Scan
    scan = kind(items, np.ascontiguousarray(query), worker_count(workers))
    scan.run()
    return finite(scan.result)


def _norms(squares: Floats) -> Floats:
    return np.asarray(np.sqrt(squares + (squares == 0)))


def finite(values: Floats) -> Floats:
    if not (np.isfinite(values).all() if values.size < SMALL else all_finite(values)):
        raise ValueError(NOT_FINITE)
    return values


def _check_rows(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(f"{name} must have a vector in each row, not the shape {shape}")


def as_rows(name: str, vectors: ArrayLike) -> Floats:
    """As a float32 matrix whose rows are contiguous, copied only if need be."""
    rows = np.asarray(vectors, np.float32)
    _check_rows(name, rows.shape)
    return rows if rows.strides[1] == 4 and rows.flags.aligned else rows.copy()
