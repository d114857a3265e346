"""Nearest neighbours, exactly, without ever holding every score of every query."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastembed._core.nearest import Search, heap_of, read_heaps
from fastembed._core.sketch import Sketch
from fastembed._core.sparse_scan import Lists, SparseScan, SparseSearch
from fastembed.runtime.checks import check_sparse, one_of, whole
from fastembed.runtime.resources import worker_count
from fastembed.vectors.arrays import Floats, Indices, as_rows, check_rows, finite, run_checked, unit

Heaps = NDArray[np.uint64]
Searcher = Callable[[Any], Heaps]
"""Gives the heaps of best items for some queries."""

MOST_ITEMS = 2**31 - 1
BATCH_FLOATS = 1 << 19  # queries, with their heaps, that are searched for at once
FEW_SPARSE_QUERIES = 5  # up to so many, a scan each beats indexing the items by column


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
    count, size = items.shape
    if queries.shape[1] != size or not size:
        raise ValueError(f"queries have {queries.shape[1]} dimensions, and items {size}")
    if max(count, size) > MOST_ITEMS:
        raise ValueError(f"items may have up to {MOST_ITEMS:,} rows and columns, not {items.shape}")
    chosen = None if allow is None else distinct_rows(allow, count)
    topn = whole("topn", topn, 0)
    if are_sparse:
        indices, scores = _search_sparse(
            queries, items if chosen is None else items[chosen], cosine, topn, threads
        )
        indices = indices if chosen is None else chosen[indices]
    else:
        indices, scores = search_dense(queries, items, topn, cosine, chosen, threads)
    return indices, scores if cosine else finite(scores)


def search_dense(
    queries: Any,
    items: Floats,
    topn: int,
    cosine: bool,
    chosen: Indices | None,
    threads: int,
    sketch: Sketch | None = None,
) -> tuple[Indices, Floats]:
    """`nearest`, for arguments that have been checked. `sketch` is of `items`, as they are now."""
    topn = min(topn, len(items if chosen is None else chosen))

    def search(some: Any) -> Heaps:
        rows = some.toarray() if _is_sparse(some) else some
        units = unit(rows)  # which refuses NaN under either metric
        given = units if cosine else np.ascontiguousarray(rows)
        return run_checked(Search(given, items, chosen, cosine, topn, threads, sketch)).heaps

    indices, scores = _in_batches(search, queries, topn, items.shape[1])
    return indices if chosen is None else chosen[indices], scores


def best_of(scores: Floats, topn: int) -> tuple[Indices, Floats]:
    """As `nearest` gives them for one query, whose scores are known."""
    topn = min(topn, len(scores))
    return _in_batches(lambda one: heap_of(one[0], topn), scores[None], topn, 0)


def _in_batches(search: Searcher, queries: Any, topn: int, size: int) -> tuple[Indices, Floats]:
    """`size` is the floats that a query takes while it is searched for."""
    count, step = queries.shape[0], 64 * (1 + BATCH_FLOATS // (64 * (1 + 2 * topn + size)))
    indices, scores = np.empty((count, topn), np.int64), np.empty((count, topn), np.float32)
    for start in range(0, count if topn else 0, step):
        part = slice(start, start + step)
        read_heaps(search(queries[part]), indices[part], scores[part])
    return indices, scores


def distinct_rows(allow: ArrayLike, count: int) -> Indices:
    """Row numbers or a mask, as row numbers that are distinct and in order."""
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


def _search_sparse(
    queries: Any, items: Any, cosine: bool, topn: int, threads: int
) -> tuple[Indices, Floats]:
    topn = min(topn, items.shape[0])

    def scan(rows: Any, query: Floats) -> tuple[Floats, Floats]:
        """The dot products, and what they are multiplied by."""
        job = SparseScan(rows, query, threads)
        job.run()
        dots, squares = finite(job.result)
        return dots, 1 / np.sqrt(squares + (squares == 0)) if cosine else np.ones_like(squares)

    def scales_of(rows: Any) -> Floats:
        return scan(rows, np.zeros(rows.shape[1], np.float32))[1]

    @cache
    def by_column() -> tuple[Lists, Floats]:
        return Lists(items.tocsc()), scales_of(items)

    def search_one(query: Floats) -> Heaps:
        return heap_of(np.multiply(*scan(items, unit(query) if cosine else query)), topn)

    def search(some: Any) -> Heaps:
        if some.shape[0] <= FEW_SPARSE_QUERIES:
            return np.hstack(
                [search_one(some[q : q + 1].toarray()[0]) for q in range(some.shape[0])]
            )
        rows = some.copy()
        rows.data *= np.repeat(scales_of(rows), np.diff(rows.indptr))
        job = SparseSearch(Lists(rows), *by_column(), topn, threads)
        job.run()
        return job.heaps

    return _in_batches(search, queries, topn, 0)


def _is_sparse(matrix: object) -> bool:
    return hasattr(matrix, "tocsr")


def _as_csr(name: str, matrix: Any) -> Any:
    from scipy.sparse import csr_array

    rows = csr_array(matrix if _is_sparse(matrix) else as_rows(name, matrix))
    check_rows(name, rows.shape)
    check_sparse(rows)
    return csr_array(
        (rows.data.astype(np.float32, copy=False), rows.indices, rows.indptr), rows.shape
    )
