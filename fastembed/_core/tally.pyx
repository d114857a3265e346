"""Making the rows of a sparse matrix of sums: from windows of text, or from other such matrices."""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from fastembed._core.job cimport Job

import numpy as np

cdef extern from "counts/tally.h" nogil:
    ctypedef struct fe_tally:
        pass
    ctypedef struct fe_windows:
        const int32_t *text
        const double *weights
        int window
        bint symmetric
    int64_t fe_tally_words(int64_t width)
    fe_tally fe_tally_in(void *room, int32_t width)
    void fe_tally_add(fe_tally *tally, int32_t column, double value)
    void fe_tally_windows(fe_tally *tally, const fe_windows *windows, int32_t row, const uint32_t *places,
                          int64_t n)
    int64_t fe_tally_flush(fe_tally *tally, double unit, int32_t *columns, double *values)


cdef class RowSums(Job):
    """Subclasses write `add_row`. Each sum is divided by `unit`."""

    cdef uint64_t[:, ::1] rooms
    cdef const int64_t[::1] cuts, firsts
    cdef int64_t[::1] ends, sizes
    cdef int32_t[::1] columns
    cdef double[::1] values
    cdef double unit
    cdef int words, workers
    cdef readonly object lengths

    def __init__(self, int32_t words, double unit, int workers, rows=None):
        self.rooms = np.zeros((workers, fe_tally_words(words)), np.uint64)
        self.sizes = self.lengths = np.zeros(words if rows is None else rows, np.int64)
        self.words, self.unit, self.workers = words, unit, workers

    def prepare(self, cuts, firsts, columns, values):
        """Chunk k is rows cuts[k]..cuts[k + 1], and has room for them from cell firsts[k] on."""
        Job.__init__(self, len(cuts) - 1, self.workers)
        self.cuts, self.firsts, self.columns, self.values = cuts, firsts, columns, values
        self.ends = ends = np.array(firsts[:self.chunks])
        return ends

    cdef void add_row(self, fe_tally *tally, int32_t row) noexcept nogil:
        pass

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef fe_tally tally = fe_tally_in(&self.rooms[thread, 0], self.words)
        cdef int64_t row, at = self.firsts[chunk]
        for row in range(self.cuts[chunk], self.cuts[chunk + 1]):
            self.add_row(&tally, row)
            self.sizes[row] = fe_tally_flush(&tally, self.unit, &self.columns[at], &self.values[at])
            at += self.sizes[row]
        self.ends[chunk] = at
        return 0


cdef class WindowSums(RowSums):
    """`weights[d]` is what a pair at distance d adds.

    Row i sums the neighbours of word spans[i, 0] at the places spans[i, 1]..spans[i, 2] of `index`.
    """

    cdef fe_windows windows
    cdef const int32_t[::1] text, part_columns
    cdef const double[::1] weights, part_values
    cdef const uint32_t[::1] places
    cdef const int64_t[:, ::1] spans
    cdef const int64_t[::1] parts, part_starts, part_ends

    def __init__(self, index, spans, weights, bint symmetric, double unit, int workers):
        RowSums.__init__(self, len(index.starts) - 1, unit, workers, len(spans))
        self.text, self.places, self.spans, self.weights = index.text, index.places, spans, weights
        self.windows = fe_windows(&self.text[0], &self.weights[0], len(weights) - 1, symmetric)
        self.parts = np.zeros(len(spans) + 1, np.int64)

    def use_parts(self, parts, starts, ends, columns, values):
        """Row i is instead the sum of cells starts[k]..ends[k], for k in parts[i]..parts[i + 1], if any."""
        self.parts, self.part_starts, self.part_ends = parts, starts, ends
        self.part_columns, self.part_values = columns, values

    cdef void add_row(self, fe_tally *tally, int32_t row) noexcept nogil:
        cdef int64_t part, cell, at = self.spans[row, 1], end = self.spans[row, 2]
        for part in range(self.parts[row], self.parts[row + 1]):
            at = end
            for cell in range(self.part_starts[part], self.part_ends[part]):
                fe_tally_add(tally, self.part_columns[cell], self.part_values[cell])
        while at < end and not self.stopped:
            fe_tally_windows(tally, &self.windows, <int32_t>self.spans[row, 0], &self.places[at], min(256, end - at))
            at += 256


cdef class RunSums(RowSums):
    """Adds up matrices, of which `hold` gives some rows at a time."""

    cdef const int64_t[:, ::1] starts
    cdef const int32_t[::1] run_columns
    cdef const double[::1] run_values
    cdef int64_t first

    def hold(self, int64_t first, starts, columns, values):
        """Row first + i of matrix k is cells starts[k, i]..starts[k, i + 1]."""
        self.first, self.starts, self.run_columns, self.run_values = first, starts, columns, values

    cdef void add_row(self, fe_tally *tally, int32_t row) noexcept nogil:
        cdef int64_t run, at, i = row - self.first
        for run in range(self.starts.shape[0]):
            for at in range(self.starts[run, i], self.starts[run, i + 1]):
                fe_tally_add(tally, self.run_columns[at], self.run_values[at])
