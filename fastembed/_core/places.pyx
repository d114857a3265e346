"""An index of where each word occurs in a stretch of a corpus."""

from libc.stdint cimport int32_t, int64_t, uint32_t

from fastembed._core.job cimport Job

import numpy as np

from fastembed._core.ids import deal_places

cdef extern from "counts/tally.h":
    enum:
        FE_PLACES_AHEAD


cdef class Places(Job):
    """`index` makes `text`, `places` and `starts`, for tokens first..end.

    `text` has the row of each token that has one, -1 around documents, and the context that a cut
    through a document would lose. Row i is at places[starts[i]:starts[i + 1]] in it.
    """

    cdef const int32_t[::1] ids, rows
    cdef const int64_t[::1] offsets
    cdef int64_t[::1] cuts, documents, lows, highs
    cdef int32_t[::1] tokens
    cdef uint32_t[::1] sorted
    cdef uint32_t[:, ::1] cursors
    cdef int window
    cdef bint counted
    cdef readonly object text, places, starts

    def __init__(self, const int32_t[::1] ids not None, const int64_t[::1] offsets not None,
                 const int32_t[::1] rows not None, int64_t words, int window, int64_t first, int64_t end,
                 int workers):
        assert 0 <= first < end <= ids.shape[0] and end - first <= 1 << 30
        parts = max(2, min(workers, (end - first) // (8 * (words + window))))
        Job.__init__(self, parts, workers)
        self.ids, self.offsets, self.rows, self.window = ids, offsets, rows, window
        self.cuts = cuts = first + (end - first) * np.arange(parts + 1, dtype=np.int64) // parts
        self.documents = documents = np.searchsorted(offsets, cuts, "right").astype(np.int64) - 1
        sizes = np.diff(cuts) + np.minimum(np.diff(cuts), np.diff(documents)) + 2 * window + 2
        self.lows = np.cumsum(sizes) - sizes + window + 1
        self.highs = np.array(self.lows)
        self.tokens = self.text = np.empty(sizes.sum(), np.int32)
        self.cursors = np.zeros((parts, words), np.uint32)

    def index(self):
        self.run()
        self.starts = deal_places(np.asarray(self.cursors))
        self.sorted = self.places = np.zeros(self.starts[self.cursors.shape[1]] + FE_PLACES_AHEAD, np.uint32)
        self.counted = True
        self.run()

    cdef void add_context(self, int32_t *out, int64_t token, int64_t stop, int step) noexcept nogil:
        cdef int found = 0
        while token != stop and found < self.window:
            out[step * found] = self.rows[self.ids[token]]
            found += out[step * found] >= 0
            token += step
        out[step * found] = -1

    cdef void translate(self, int64_t part) noexcept nogil:
        cdef int64_t token = self.cuts[part], end = self.cuts[part + 1], document = self.documents[part]
        cdef int64_t at = self.lows[part], stop, i
        cdef int32_t *text = &self.tokens[0]
        cdef uint32_t *counts = &self.cursors[part, 0]
        cdef int32_t row
        self.add_context(text + at - 1, token - 1, self.offsets[document] - 1, -1)
        while token < end and not self.stopped:
            while self.offsets[document + 1] <= token:
                document += 1
            stop = min(end, self.offsets[document + 1], token + (1 << 20))
            for i in range(token, stop):
                row = self.rows[self.ids[i]]
                if row >= 0:
                    text[at] = row
                    counts[row] += 1
                    at += 1
            token = stop
            if token < end and token == self.offsets[document + 1]:
                text[at] = -1
                at += 1
        self.highs[part] = at
        self.add_context(text + at, token, self.offsets[document + 1], 1)

    cdef int work(self, int64_t part, int thread) noexcept nogil:
        if not self.counted:
            self.translate(part)
            return 0
        cdef uint32_t *cursors = &self.cursors[part, 0]
        cdef int64_t at
        cdef int32_t row
        for at in range(self.lows[part], self.highs[part]):
            row = self.tokens[at]
            if row >= 0:
                self.sorted[cursors[row]] = <uint32_t>at
                cursors[row] += 1
            if self.stopped:
                break
        return 0
