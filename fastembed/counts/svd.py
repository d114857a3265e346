"""The truncated SVD, by randomized subspace iteration (Halko, Martinsson and Tropp 2011)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from fastembed._core.product import Product
from fastembed.counts.tall import tall_algebra
from fastembed.counts.transpose import transposed
from fastembed.runtime.checks import check_sparse, whole
from fastembed.runtime.progress import Report
from fastembed.runtime.resources import require_memory, worker_count

SAFE_EXPONENT = 16  # larger or smaller cells are scaled first, since the iteration squares them


class _Rows:
    """A sparse matrix, checked and in the kernel's types."""

    def __init__(self, matrix: Any, dtype: type[np.floating[Any]], threads: int) -> None:
        csr = matrix.tocsr()
        if (width := csr.shape[1]) >= 2**31:
            raise ValueError(f"the matrix has {width:,} columns, and the limit is {2**31 - 1:,}")
        check_sparse(csr)
        self._starts = np.ascontiguousarray(csr.indptr, np.int64)
        self._columns = np.ascontiguousarray(csr.indices[: csr.nnz], np.int32)
        self._values, self._threads = np.ascontiguousarray(csr.data, dtype), threads

    def __call__(self, dense: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        dense = np.ascontiguousarray(dense, self._values.dtype)
        if out is None:
            out = np.empty((len(self._starts) - 1, dense.shape[1]), dense.dtype)
        Product(self._starts, self._columns, self._values, dense, out, self._threads).run()
        return out


def _float_type(*arrays: Any) -> type[np.floating[Any]]:
    dtype = np.result_type(*(array.dtype for array in arrays))
    if dtype.kind not in "biuf":
        raise TypeError(f"expected a matrix of real numbers, not of {dtype}")
    return np.float32 if dtype == np.float32 else np.float64


def sparse_product(csr: Any, dense: np.ndarray, workers: int | None) -> np.ndarray:
    """`csr @ dense` on several threads: float32 if both are, and float64 otherwise.

    A row of the result depends only on that row of `csr`, whatever the number of workers.
    """
    dense = np.asarray(dense)
    if csr.ndim != 2 or dense.ndim != 2 or csr.shape[1] != len(dense):
        raise ValueError(f"cannot multiply matrices of shapes {csr.shape} and {dense.shape}")
    return _Rows(csr, _float_type(csr, dense), worker_count(workers))(dense)


def _moderate(matrix: Any) -> tuple[Any, int]:
    """The matrix divided by a power of two, such that its squares are in range; and the power."""
    is_sparse = sparse.issparse(matrix)
    cells = matrix.data if is_sparse else matrix
    largest = max(cells.max(initial=0), -cells.min(initial=0))
    if not np.isfinite(largest):
        raise ValueError("the matrix holds NaN or infinity")
    exponent = int(np.frexp(largest)[1])
    if abs(exponent) <= SAFE_EXPONENT:
        return matrix, 0
    cells = np.ldexp(cells, -exponent)
    if is_sparse:
        return sparse.csr_array((cells, matrix.indices, matrix.indptr), matrix.shape), exponent
    return cells, exponent


def _bytes_needed(matrix: Any, rank: int, width: int, with_u: bool) -> int:
    """For a basis on each side and a copy of the shorter, the result, and a sparse transpose."""
    rows, columns = matrix.shape
    numbers = width * (rows + columns + min(rows, columns)) + rank * (with_u * rows + columns)
    cells = matrix.nnz if sparse.issparse(matrix) else 0
    return int(matrix.dtype.itemsize * (numbers + cells) + 4 * cells)


def truncated_svd(
    matrix: Any,
    rank: int,
    *,
    seed: int | np.random.Generator | None,
    workers: int | None,
    n_iter: int = 5,
    oversamples: int = 10,
    with_u: bool = True,
    remedy: str = "ask for fewer dimensions",
    report: Report | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """u, s and vt, such that `u * s @ vt` is close to the best approximation of that rank.

    They are float32 if the matrix is, and float64 otherwise. `u` and `vt.T` are C-contiguous, and
    the largest entry of each row of `vt` is positive.

    Args:
        matrix: SciPy sparse, or dense.
        rank: how many singular values; at most the shorter side of the matrix.
        seed: a seed gives the same result for any number of workers.
        workers: threads; None for every usable core.
        n_iter: power iterations, as in scikit-learn.
        oversamples: directions that are followed beyond `rank`, as in scikit-learn.
        with_u: if false, `u` has no rows, which saves its time and memory.
        remedy: what to advise if there is too little memory.
        report: is told the fraction that is done.
    """
    matrix = matrix if sparse.issparse(matrix) else np.asarray(matrix)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise ValueError(f"expected a matrix with rows and columns, not shape {matrix.shape}")
    short, dtype, threads = min(matrix.shape), _float_type(matrix), worker_count(workers)
    rank, n_iter = whole("rank", rank, 1, short), whole("n_iter", n_iter, 0)
    width = min(short, rank + whole("oversamples", oversamples, 0))
    matrix = matrix.tocsr() if sparse.issparse(matrix) else matrix
    matrix, exponent = _moderate(matrix.astype(dtype, copy=False))
    is_wide = matrix.shape[0] == short
    require_memory(
        _bytes_needed(matrix, rank, width, with_u),
        f"{rank:,} dimensions for a matrix of {matrix.shape[0]:,} × {matrix.shape[1]:,}",
        remedy,
    )

    with tall_algebra(threads) as tall:
        products: list[Callable[..., np.ndarray]]
        if sparse.issparse(matrix):
            products = [_Rows(matrix, dtype, threads)]  # first, as it checks the indices
            products.append(_Rows(transposed(matrix, threads), dtype, threads))
        else:
            products = [partial(tall.times, side) for side in (matrix, matrix.T)]
        to_short, to_long = products if is_wide else products[::-1]
        basis = tall.normal(np.random.default_rng(seed), np.empty((short, width), dtype))
        long = to_long(basis)
        for done in range(n_iter):
            # The short side alone is enough: QR keeps the weak directions in columns of their own.
            basis = tall.orthonormalize(to_short(long, out=basis), slack=1e3)
            to_long(basis, out=long)
            if report is not None:
                report((done + 1) / (n_iter + 1))
        long = tall.orthonormalize(long)
        image = to_short(long, out=basis)
        basis = tall.orthonormalize(image.copy())
        left, values, right = np.linalg.svd(tall.inner(basis, image))
        sides = (basis, left[:, :rank]), (long, right[:rank].T)
        (u_basis, u_turn), v_side = sides if is_wide else sides[::-1]
        v = tall.times(*v_side)
        u = tall.times(u_basis if with_u else u_basis[:0], u_turn * tall.turn_upright(v))

    if report is not None:
        report(1.0)
    return u, np.ldexp(values[:rank], exponent).astype(dtype), v.T
