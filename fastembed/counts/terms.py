"""Document-term matrices: how often each term occurs in each document."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_matrix

from fastembed._core.terms import DocumentCounter, RowCounter
from fastembed.runtime.resources import require_memory, worker_count
from fastembed.text.corpus import Corpus

CsrParts = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The data, column indices and row offsets of a CSR matrix."""

WIDE = 2**31  # cells or rows from which SciPy needs 64-bit indices


def term_matrix(
    corpus: Corpus,
    columns: NDArray[np.int32],
    n_columns: int,
    workers: int | None = None,
    dtype: DTypeLike = np.int64,
) -> csr_matrix:
    """A row of counts for each document, with sorted indices.

    `columns` has the column of each id of the corpus, or -1. Ids may share a column.
    """
    keys, ids, offsets = corpus.encoded
    columns = np.ascontiguousarray(columns, np.int32)
    if columns.shape != (len(keys),) or columns.max(initial=-1) >= n_columns:
        raise ValueError(f"expected a column below {n_columns:,} for each of {len(keys):,} keys")
    counter = RowCounter(ids, offsets, columns, n_columns, worker_count(workers))
    return as_csr(cells_of(counter.measure(), np.dtype(dtype)), n_columns)


def cells_of(rows: RowCounter, dtype: np.dtype) -> CsrParts:
    """Of rows that have been measured. Their ids need no longer be held."""
    index = np.dtype(np.int64 if max(rows.cells, rows.rows) >= WIDE else np.int32)
    require_memory(
        rows.cells * (dtype.itemsize + index.itemsize),
        f"a matrix of {rows.cells:,} cells",
        "raise min_df, choose a smaller dtype, or transform the documents in parts",
    )
    return rows.fill(dtype, index)


def document_frequencies(corpus: Corpus, workers: int | None = None) -> NDArray[np.int64]:
    """In how many documents each id of the corpus occurs."""
    keys, ids, offsets = corpus.encoded
    return DocumentCounter(ids, offsets, len(keys), worker_count(workers)).count()


def as_csr(cells: CsrParts, width: int, kind: Any = csr_matrix) -> Any:
    """Wrap sound, sorted cells. SciPy's own checks take longer than counting a short text does."""
    matrix = object.__new__(kind)
    matrix.__dict__ = _blank(kind, len(cells[2]) - 1, width).copy()
    matrix.data, matrix.indices, matrix.indptr = cells
    return matrix


@lru_cache(maxsize=256)
def _blank(kind: Any, rows: int, width: int) -> dict[str, Any]:
    """All that a matrix holds but its arrays."""
    matrix = kind((rows, width))
    matrix.has_canonical_format = True
    return dict(vars(matrix)) | {"indptr": None}
