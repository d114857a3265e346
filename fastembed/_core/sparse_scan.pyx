"""Scoring the rows of a sparse matrix against one dense query."""

from libc.stdint cimport int32_t, int64_t

from fastembed._core.job cimport Job

import numpy as np

cdef enum:
    CHUNK_VALUES = 1 << 15


cdef class SparseScan(Job):
    """Each row's dot product with `query` and with itself, for a CSR matrix with trusted indices."""

    cdef const int64_t[::1] starts
    cdef const int32_t[::1] columns
    cdef const float[::1] values, query
    cdef float[:, ::1] sums, cells
    cdef readonly object result

    def __init__(self, matrix, const float[::1] query not None, int workers):
        assert matrix.shape[1] == query.shape[0]
        Job.__init__(self, 1 + len(matrix.data) // CHUNK_VALUES, workers, brief=True)
        self.starts = np.ascontiguousarray(matrix.indptr, np.int64)
        self.columns = np.ascontiguousarray(matrix.indices, np.int32)
        self.values, self.query = np.ascontiguousarray(matrix.data, np.float32), query
        self.cells = np.zeros((self.threads, query.shape[0]), np.float32)
        self.sums = self.result = np.empty((2, matrix.shape[0]), np.float32)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef const int32_t *columns = &self.columns[0]
        cdef const float *values = &self.values[0]
        cdef const float *query = &self.query[0]
        cdef float *cells = &self.cells[thread, 0]  # SciPy lets a row store a cell in several parts
        cdef int64_t row, i, rows = self.sums.shape[1]
        cdef double dot, square
        for row in range(rows * chunk // self.chunks, rows * (chunk + 1) // self.chunks):
            dot = square = 0
            for i in range(self.starts[row], self.starts[row + 1]):
                dot += values[i] * query[columns[i]]
                cells[columns[i]] += values[i]
            for i in range(self.starts[row], self.starts[row + 1]):
                square += cells[columns[i]] * cells[columns[i]]
                cells[columns[i]] = 0
            self.sums[0, row], self.sums[1, row] = <float>dot, <float>square
        return 0
