"""Transposing a sparse matrix on several threads. SciPy uses one, and is deaf to Ctrl-C."""

from typing import Any

import numpy as np
from scipy import sparse

from fastembed._core.transpose import Transpose


def transposed(csr: Any, threads: int) -> Any:
    """`csr.T.tocsr()`, for 4- or 8-byte cells. The caller has checked the indices."""
    if max(csr.shape) >= 2**31:
        raise ValueError(f"the matrix has shape {csr.shape}, and a side's limit is {2**31 - 1:,}")
    starts = np.ascontiguousarray(csr.indptr, np.int64)
    columns = np.ascontiguousarray(csr.indices[: csr.nnz], np.int32)
    job = Transpose(
        starts, columns, np.ascontiguousarray(csr.data[: csr.nnz]), csr.shape[1], threads
    )
    values, rows, starts = job.arrays()
    narrow = starts.astype(np.int32) if starts[-1] < 2**31 else starts
    return sparse.csr_array((values, rows, narrow), csr.shape[::-1])
