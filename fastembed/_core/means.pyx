# distutils: sources = csrc/kernels/means.c
"""The mean vector of each document."""

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport calloc, free

from fastembed._core.cpu cimport chosen_isa
from fastembed._core.job cimport Job

import numpy as np

cdef extern from "means.h" nogil:
    void fe_sum_rows(int isa, const float **rows, const float *weights, int n, int size, float *sum)

cdef enum:
    BATCH = 256  # tokens summed in float32; a long document adds its batches in float64
    CHUNK_FLOATS = 1 << 23


cdef class Means(Job):
    """Trusts that `ids` index `rows`, and that `rows` index `vectors` and `weights` or are negative."""

    cdef const int32_t[::1] ids, rows
    cdef const int64_t[::1] offsets, cuts
    cdef const float[:, :] vectors
    cdef const float[::1] weights
    cdef float[:, ::1] means
    cdef int isa
    cdef readonly object result

    def __init__(self, ids, offsets, rows, vectors, weights, int workers):
        self.ids, self.offsets, self.rows, self.vectors, self.weights = ids, offsets, rows, vectors, weights
        self.isa = chosen_isa()
        self.means = self.result = np.empty((len(offsets) - 1, vectors.shape[1]), np.float32)
        effort = offsets + 4 * np.arange(len(offsets))
        marks = np.arange(0, effort[len(offsets) - 1], 1 + CHUNK_FLOATS // max(16, vectors.shape[1]))
        self.cuts = np.append(np.searchsorted(effort, marks), len(offsets) - 1).astype(np.int64)
        Job.__init__(self, len(marks), workers)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef double *total = <double *>calloc(self.means.shape[1] + 1, sizeof(double))
        cdef int64_t document
        if total == NULL:
            return -1
        for document in range(self.cuts[chunk], self.cuts[chunk + 1]):
            self.average(self.offsets[document], self.offsets[document + 1], total, &self.means[document, 0])
        free(total)
        return 0

    cdef void average(self, int64_t at, int64_t end, double *total, float *mean) noexcept nogil:
        cdef const float *rows[BATCH]
        cdef float weights[BATCH]
        cdef int k, n, size = self.means.shape[1]
        cdef int32_t row
        cdef double weight = 0, scale
        cdef bint weighted = self.weights is not None
        while at < end and not self.stopped:
            n = 0
            while at < end and n < BATCH:
                row = self.rows[self.ids[at]]
                at += 1
                if row >= 0:
                    rows[n] = &self.vectors[row, 0]
                    weights[n] = self.weights[row] if weighted else 1
                    weight += fabs(weights[n])
                    n += 1
            fe_sum_rows(self.isa, rows, weights, n, size, mean)
            for k in range(size):
                total[k] += mean[k]
        scale = 1 / weight if weight else 0
        for k in range(size):
            mean[k] = <float>(total[k] * scale)
            total[k] = 0
