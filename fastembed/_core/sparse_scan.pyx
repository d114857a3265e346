# distutils: sources = csrc/kernels/similarity.c
"""Searching the rows of a sparse matrix: by a scan for one dense query, or by postings for many."""

from libc.math cimport NAN, isnan
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from fastembed._core.cpu cimport chosen_isa
from fastembed._core.job cimport Job
from fastembed._core.similarity cimport fe_entry, fe_offer, fe_offer_all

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


cdef class Lists:
    """The arrays of a CSR or CSC matrix, whose indices are trusted."""

    cdef const int64_t[::1] starts
    cdef const int32_t[::1] indices
    cdef const float[::1] values

    def __init__(self, matrix):
        self.starts = np.ascontiguousarray(matrix.indptr, np.int64)
        self.indices = np.ascontiguousarray(matrix.indices, np.int32)
        self.values = np.ascontiguousarray(matrix.data, np.float32)


cdef class SparseSearch(Job):
    """Each query adds up the postings of its features: for each, the items that have it."""

    cdef Lists queries, postings
    cdef const float[::1] scales
    cdef float[:, ::1] dots
    cdef int isa
    cdef uint64_t[:, :, ::1] best
    cdef readonly object heaps

    def __init__(self, Lists queries not None, Lists postings not None, scales, int64_t topn, int workers):
        assert topn > 0
        self.queries, self.postings, self.scales, self.isa = queries, postings, scales, chosen_isa()
        Job.__init__(self, queries.starts.shape[0] - 1, workers)
        self.dots = np.zeros((self.threads, len(scales) + 16), np.float32)
        self.best = self.heaps = np.zeros((1, self.chunks, topn), np.uint64)

    cdef int work(self, int64_t query, int thread) noexcept nogil:
        cdef const int64_t *starts = &self.postings.starts[0]
        cdef const int32_t *items = &self.postings.indices[0]
        cdef const int32_t *features = &self.queries.indices[0]
        cdef const float *values = &self.postings.values[0]
        cdef float *dots = &self.dots[thread, 0]
        cdef uint64_t *heap = &self.best[0, query, 0]
        cdef int64_t first = self.queries.starts[query], end = self.queries.starts[query + 1]
        cdef int64_t f, i, touched = 0, n = self.scales.shape[0], topn = self.best.shape[2]
        cdef float weight
        for f in range(first, end):
            weight = self.queries.values[f]
            touched += starts[features[f] + 1] - starts[features[f]]
            for i in range(starts[features[f]], starts[features[f] + 1]):
                dots[items[i]] += weight * values[i]
        if 16 * touched > n:
            fe_offer_all(self.isa, heap, topn, dots, &self.scales[0], 0, n)
            memset(dots, 0, 4 * n)
            return 0
        # Few items share a feature with the query, so only they are visited. NaN marks them.
        for f in range(first, end):
            for i in range(starts[features[f]], starts[features[f] + 1]):
                if not isnan(dots[items[i]]):
                    fe_offer(heap, topn, dots[items[i]] * self.scales[items[i]], items[i])
                    dots[items[i]] = NAN
        i = 0
        while i < n and fe_entry(0, i) > heap[0]:
            if not isnan(dots[i]):
                fe_offer(heap, topn, 0, i)
            i += 1
        for f in range(first, end):
            for i in range(starts[features[f]], starts[features[f] + 1]):
                dots[items[i]] = 0
        return 0
