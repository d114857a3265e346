# distutils: sources = csrc/kernels/similarity.c
"""Scoring rows against a query, and keeping the best scores of many queries."""

from libc.stdint cimport int64_t

from fastembed._core.cpu cimport chosen_isa
from fastembed._core.job cimport Job

import numpy as np

cdef extern from "similarity.h" nogil:
    void fe_scan_rows(int isa, const float *rows, int64_t n, int64_t stride, int size,
                      const float *query, float *dots, float *squares)

cdef enum:
    CHUNK_FLOATS = 1 << 20


cdef class Scan(Job):
    """Each row's dot product with `query` and with itself. Rows may have gaps between them."""

    cdef const float[:, :] rows
    cdef const float[::1] query
    cdef float[:, ::1] sums
    cdef int isa
    cdef readonly object result

    def __init__(self, const float[:, :] rows not None, const float[::1] query not None, int workers):
        assert rows.shape[1] == query.shape[0] and (rows.strides[1] == 4 or rows.shape[1] <= 1 or not rows.shape[0])
        Job.__init__(self, 1 + rows.shape[0] * rows.shape[1] // CHUNK_FLOATS, workers)
        self.rows, self.query, self.isa = rows, query, chosen_isa()
        self.sums = self.result = np.empty((2, rows.shape[0]), np.float32)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t first = self.rows.shape[0] * chunk // self.chunks
        cdef int64_t end = self.rows.shape[0] * (chunk + 1) // self.chunks
        fe_scan_rows(self.isa, &self.rows[first, 0], end - first, self.rows.strides[0] // 4,
                     self.query.shape[0], &self.query[0], &self.sums[0, first], &self.sums[1, first])
        return 0


cdef inline bint worse(float score, int64_t index, float other, int64_t other_index) noexcept nogil:
    return score < other or (score == other and index > other_index)


cdef void replace_worst(float *scores, int64_t *indices, int64_t size, float score, int64_t index) noexcept nogil:
    cdef int64_t at = 0, child = 1
    while child < size:
        if child + 1 < size and worse(scores[child + 1], indices[child + 1], scores[child], indices[child]):
            child += 1
        if not worse(scores[child], indices[child], score, index):
            break
        scores[at], indices[at] = scores[child], indices[child]
        at, child = child, 2 * child + 1
    scores[at], indices[at] = score, index


def keep_best(const float[:, ::1] block not None, int64_t first, float[:, ::1] scores not None,
              int64_t[:, ::1] indices not None):
    """Merge the scores of items first, first + 1, ... into each query's heap, whose root is its worst."""
    assert block.shape[0] == scores.shape[0] == indices.shape[0] and scores.shape[1] == indices.shape[1] > 0
    cdef int64_t q, start, i, n = block.shape[1]
    cdef const float *row
    cdef float worst
    cdef int better
    with nogil:
        for q in range(block.shape[0]):
            row, worst = &block[q, 0], scores[q, 0]
            for start in range(0, n, 64):
                better = 0
                for i in range(start, min(start + 64, n)):  # vectorised, and nearly always enough
                    better |= row[i] > worst
                for i in range(start, min(start + 64, n) if better else 0):
                    if row[i] > worst:
                        replace_worst(&scores[q, 0], &indices[q, 0], scores.shape[1], row[i], first + i)
                        worst = scores[q, 0]
