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
    """Trusts that `ids` index `rows`, and that `rows` index `vectors` and `weights` or are negative.

    Without `rows`, an id is its own row. `own` has one more vector for each document.
    """

    cdef const int32_t[::1] ids, rows
    cdef const int64_t[::1] offsets, cuts
    cdef const float[:, :] vectors, own
    cdef const float[::1] weights
    cdef float[:, ::1] means
    cdef int isa
    cdef readonly object result

    def __init__(self, ids, offsets, rows, vectors, weights, int workers, own=None):
        assert own is None or own.shape == (len(offsets) - 1, vectors.shape[1])
        self.ids, self.offsets, self.rows, self.vectors, self.weights = ids, offsets, rows, vectors, weights
        self.own, self.isa = own, chosen_isa()
        self.means = self.result = np.empty((len(offsets) - 1, vectors.shape[1]), np.float32)
        cdef int64_t documents = len(offsets) - 1, effort = self.offsets[documents] + 4 * documents
        cdef int64_t step = 1 + CHUNK_FLOATS // max(16, vectors.shape[1])
        if effort > step:
            starts = np.searchsorted(offsets + 4 * np.arange(documents + 1), np.arange(0, effort, step))
            self.cuts = np.append(starts, documents).astype(np.int64)
        Job.__init__(self, (effort + step - 1) // step, workers)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef double *total = <double *>calloc(self.means.shape[1] + 1, sizeof(double))
        cdef int64_t document, first = 0, end = self.means.shape[0]
        if total == NULL:
            return -1
        if self.chunks > 1:
            first, end = self.cuts[chunk], self.cuts[chunk + 1]
        for document in range(first, end):
            self.average(document, total)
        free(total)
        return 0

    cdef void average(self, int64_t document, double *total) noexcept nogil:
        cdef int64_t at = self.offsets[document], end = self.offsets[document + 1]
        cdef float *mean = &self.means[document, 0]
        cdef const float *rows[BATCH]
        cdef float weights[BATCH]
        cdef int k, n, size = self.means.shape[1]
        cdef int32_t row
        cdef double weight = 0, scale
        cdef bint weighted = self.weights is not None, mapped = self.rows is not None
        if self.own is not None:
            weight = 1
            for k in range(size):
                total[k] = self.own[document, k]
        while at < end and not self.stopped:
            n = 0
            while at < end and n < BATCH:
                row = self.rows[self.ids[at]] if mapped else self.ids[at]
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
