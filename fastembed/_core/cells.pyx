"""Passes over a square CSR matrix. If it is `half`, a cell below the diagonal stands for two."""

from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t

from fastembed._core.job cimport Job

import numpy as np

from fastembed._core.ids import deal_places


def add_totals(int64_t first, const int64_t[::1] starts not None, const int32_t[::1] columns not None,
               const double[::1] values not None, bint half, double[:, ::1] totals not None):
    """Add the rows from `first` on to the row and column totals. False if a cell is invalid."""
    cdef int64_t i, row, at, column, before
    cdef double total
    for i in range(starts.shape[0] - 1):
        row, before, total = first + i, -1, 0
        for at in range(starts[i], starts[i + 1]):
            column = columns[at]
            if not (before < column <= (row if half else totals.shape[1] - 1) and 0 < values[at] < INFINITY):
                return False
            before = column
            total += values[at]
            if not half or column != row:
                totals[1, column] += values[at]
        totals[0, row] += total
    return True


cdef class Unfold(Job):
    """Makes the whole matrix. With `scales`, a cell x at (i, j) becomes
    log(x * scales[0, i] * scales[1, j]), and is kept only if that is positive.

    The first run counts cells and the second writes them, each part of the rows to its own places.
    """

    cdef const int64_t[::1] starts, cuts
    cdef const int32_t[::1] columns
    cdef const double[::1] values
    cdef const double[:, ::1] scales
    cdef int64_t[:, ::1] cursors  # for a row's own cells, and then for those that each part mirrors
    cdef int32_t[::1] out_columns
    cdef void *out_values
    cdef bint half, scaled, counted, doubles

    def __init__(self, starts, columns, values, bint half, scales, int workers):
        words = len(starts) - 1
        parts = max(2, min(workers, len(columns) // (8 * words)))
        Job.__init__(self, parts, workers)
        self.starts, self.columns, self.values, self.half = starts, columns, values, half
        self.scales, self.scaled = scales, scales is not None
        marks = len(columns) * np.arange(parts) // parts
        self.cuts = np.append(np.searchsorted(starts, marks), words).astype(np.int64)
        self.cursors = np.zeros((1 + parts, words), np.int64)

    def arrays(self, dtype):
        """The values, columns and starts of the result."""
        assert dtype in (np.float32, np.float64)
        self.run()
        starts = deal_places(np.asarray(self.cursors))
        self.out_columns = columns = np.empty(starts[len(starts) - 1], np.int32)
        values = np.empty(len(columns), dtype)
        self.out_values, self.doubles = <void *><size_t>values.ctypes.data, dtype == np.float64
        self.counted = True
        self.run()
        return values, columns, starts

    cdef int work(self, int64_t part, int thread) noexcept nogil:
        cdef int64_t row, at, column
        for row in range(self.cuts[part], self.cuts[part + 1]):
            for at in range(self.starts[row], self.starts[row + 1]):
                column = self.columns[at]
                put(self, &self.cursors[0, row], row, column, self.values[at])
                if self.half and column != row:
                    put(self, &self.cursors[1 + part, column], column, row, self.values[at])
            if self.stopped:
                break
        return 0


cdef inline void put(Unfold job, int64_t *cursor, int64_t row, int64_t column, double value) noexcept nogil:
    if job.scaled:
        value *= job.scales[0, row] * job.scales[1, column]
    cdef bint kept = not job.scaled or value > 1 + 1e-12  # not a PMI of 0 that was rounded up
    if job.counted and kept:
        job.out_columns[cursor[0]] = column
        value = log(value) if job.scaled else value
        if job.doubles:
            (<double *>job.out_values)[cursor[0]] = value
        else:
            (<float *>job.out_values)[cursor[0]] = value
    cursor[0] += kept
