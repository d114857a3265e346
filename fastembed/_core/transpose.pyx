"""The transpose of a CSR matrix whose indices are trusted."""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from fastembed._core.job cimport Job

import numpy as np

from fastembed._core.ids import deal_places

cdef extern from "compiler.h" nogil:
    void fe_prefetch_write(const void *address)

cdef enum:
    AHEAD = 24  # cells between fetching a place and writing to it
    SHORT = 1 << 16  # cells that are not worth a thread


cdef class Transpose(Job):
    """The first run counts cells and the second writes them, each part of the rows to its own places."""

    cdef const int64_t[::1] starts, cuts
    cdef const int32_t[::1] columns
    cdef const uint32_t[::1] values
    cdef int64_t[:, ::1] cursors
    cdef int32_t[::1] out_rows
    cdef uint32_t[::1] out_values
    cdef object dtype
    cdef bint wide, counted

    def __init__(self, starts, columns, values, int64_t width, int workers):
        assert values.itemsize in (4, 8) and len(values) == len(columns) == starts[len(starts) - 1]
        parts = max(1 + (len(columns) > SHORT), min(workers, len(columns) // (4 * width + SHORT)))
        Job.__init__(self, parts, workers)
        self.starts, self.columns, self.values = starts, columns, values.view(np.uint32)
        self.dtype, self.wide = values.dtype, values.itemsize == 8
        marks = len(columns) * np.arange(parts) // parts
        self.cuts = np.append(np.searchsorted(starts, marks), len(starts) - 1).astype(np.int64)
        self.cursors = np.zeros((parts, width), np.int64)

    def arrays(self):
        """The values, columns and starts of the result."""
        self.run()
        starts = deal_places(np.asarray(self.cursors))
        values, rows = np.empty(len(self.columns), self.dtype), np.empty(len(self.columns), np.int32)
        self.out_values, self.out_rows, self.counted = values.view(np.uint32), rows, True
        self.run()
        return values, rows, starts

    cdef int work(self, int64_t part, int thread) noexcept nogil:
        cdef int64_t *cursors = &self.cursors[part, 0]
        cdef const int32_t *columns = &self.columns[0]
        cdef const uint32_t *values = &self.values[0]
        cdef int32_t *out_rows
        cdef uint32_t *out_values
        cdef int64_t row, at, place, last = self.columns.shape[0] - 1
        cdef int wide = self.wide
        for row in range(self.cuts[part], self.cuts[part + 1]):
            if self.stopped:
                break
            if not self.counted:
                for at in range(self.starts[row], self.starts[row + 1]):
                    cursors[columns[at]] += 1
                continue
            out_rows, out_values = &self.out_rows[0], &self.out_values[0]
            for at in range(self.starts[row], self.starts[row + 1]):
                place = cursors[columns[min(at + AHEAD, last)]]
                fe_prefetch_write(out_rows + place)
                fe_prefetch_write(out_values + (place << wide))
                place = cursors[columns[at]]
                cursors[columns[at]] = place + 1
                out_rows[place] = <int32_t>row
                if wide:
                    (<uint64_t *>out_values)[place] = (<const uint64_t *>values)[at]
                else:
                    out_values[place] = values[at]
        return 0
