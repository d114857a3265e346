# distutils: sources = csrc/kernels/similarity.c
"""Scoring rows against a query, and keeping the best scores of many queries."""

from libc.math cimport sqrtf
from libc.stdint cimport int64_t, uint32_t, uint64_t

from fastembed._core.cpu cimport chosen_isa
from fastembed._core.job cimport Job
from fastembed._core.similarity cimport (
    FE_PANEL, fe_bar, fe_entry_score, fe_items, fe_offer, fe_offer_all, fe_replace_worst, fe_scales,
    fe_scan_rows, fe_search_panel,
)
from fastembed._core.sketch cimport FE_GROUP, Sketch

import numpy as np

cdef enum:
    CHUNK_FLOATS = 1 << 18
    BLOCK = 384  # items that stay in cache while every query meets them; whole groups of a sketch
    FEW_QUERIES = 6  # up to so many, a scan each beats a panel


cdef class Scan(Job):
    """Each query's dot product with each row, over the row's length if `cosine`.

    With no queries, the lengths of the rows. Rows may have gaps between them.
    """

    cdef const float[:, :] rows
    cdef const float[:, ::1] queries
    cdef float[:, ::1] scores
    cdef int isa
    cdef bint cosine, lengths
    cdef readonly bint not_finite
    cdef readonly object result

    def __init__(self, const float[:, :] rows not None, queries, bint cosine, int workers):
        self.lengths = queries is None
        self.queries = np.zeros((1, rows.shape[1]), np.float32) if self.lengths else queries
        assert rows.shape[1] == self.queries.shape[1] and (rows.strides[1] == 4 or rows.shape[1] <= 1 or not rows.shape[0])
        Job.__init__(self, 1 + rows.shape[0] * rows.shape[1] // CHUNK_FLOATS, workers, True)
        self.rows, self.cosine, self.isa = rows, cosine, chosen_isa()
        self.scores = self.result = np.empty((self.queries.shape[0], rows.shape[0]), np.float32)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t first = self.rows.shape[0] * chunk // self.chunks
        cdef int64_t end = self.rows.shape[0] * (chunk + 1) // self.chunks
        while first < end:
            self.scan(first, min(<int64_t>BLOCK, end - first))
            first += BLOCK
        return 0

    cdef void scan(self, int64_t first, int n) noexcept nogil:
        cdef float squares[BLOCK]
        cdef float scales[BLOCK]
        cdef float *scores
        cdef int i, q, flawed = 0
        for q in range(self.queries.shape[0]):
            scores = &self.scores[q, first]
            fe_scan_rows(self.isa, &self.rows[first, 0], n, self.rows.strides[0] // 4,
                         self.rows.shape[1], &self.queries[q, 0], scores, squares)
            if not q:
                flawed = not fe_scales(self.isa, squares, n, self.cosine, scales)
            if self.lengths:
                for i in range(n):
                    scores[i] = sqrtf(squares[i])
            else:
                for i in range(n):
                    scores[i] *= scales[i]
                    flawed |= scores[i] - scores[i] != 0
        if flawed:
            self.not_finite = True


cdef object panels_of(queries):
    """The queries, FE_PANEL at a time and transposed, starting on a cache line."""
    count, size = -(-len(queries) // <object>FE_PANEL), queries.shape[1]
    room = np.zeros(count * size * FE_PANEL + 16, np.float32)
    panels = room[-room.ctypes.data % 64 // 4:][:count * size * FE_PANEL].reshape(count, size, FE_PANEL)
    for i in range(count):
        part = queries[i * FE_PANEL:(i + 1) * FE_PANEL]
        panels[i, :, :len(part)] = part.T
    return panels


cdef class Search(Job):
    """Each thread keeps a heap for each query, over its share of the items.

    With `chosen`, whose values are trusted, item i is row chosen[i]. A `sketch` must be of the
    rows, or of rows that start with them.
    """

    cdef const float[:, :] rows
    cdef const int64_t[::1] chosen
    cdef const float[:, ::1] queries
    cdef const float[:, :, ::1] panels
    cdef uint64_t[:, :, ::1] best
    cdef Sketch sketch
    cdef int64_t n
    cdef int isa
    cdef bint cosine
    cdef readonly bint not_finite
    cdef readonly object heaps

    def __init__(self, queries, const float[:, :] rows not None, chosen, bint cosine, int64_t topn, int workers,
                 Sketch sketch):
        assert sketch is None or (sketch.ready and sketch.size == rows.shape[1] and sketch.count >= rows.shape[0])
        assert rows.shape[1] == queries.shape[1] and (rows.strides[1] == 4 or rows.shape[1] == 1) and topn > 0
        self.queries, self.rows, self.chosen, self.cosine, self.isa = queries, rows, chosen, cosine, chosen_isa()
        self.n = rows.shape[0] if chosen is None else len(chosen)
        if len(queries) > FEW_QUERIES:
            self.panels = panels_of(queries)
        elif cosine and chosen is None:
            self.sketch = sketch
        cdef int64_t effort = self.n * rows.shape[1] * (1 + len(queries) // 32)
        Job.__init__(self, min(1 + effort // CHUNK_FLOATS, 1 + self.n // BLOCK), min(workers, self.n // topn), True)
        self.best = self.heaps = np.zeros((self.threads, len(queries), topn), np.uint64)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t groups = (self.n + FE_GROUP - 1) // FE_GROUP
        cdef int64_t first = groups * chunk // self.chunks * FE_GROUP
        cdef int64_t end = min(self.n, groups * (chunk + 1) // self.chunks * FE_GROUP)
        cdef int q, n
        while first < end:
            n = min(<int64_t>BLOCK, end - first)
            if self.queries.shape[0] > FEW_QUERIES:
                self.search(first, n, 0, thread)
            else:
                for q in range(self.queries.shape[0]):
                    if self.sketch is None or not self.sift(first, n, q, thread):
                        self.search(first, n, q, thread)
            first += BLOCK
        return 0

    cdef bint sift(self, int64_t first, int n, int q, int thread) noexcept nogil:
        """Scores only the items that the sketch cannot rule out, unless they are many."""
        cdef float bounds[BLOCK]
        cdef uint64_t *heap = &self.best[thread, q, 0]
        cdef float dot, square, scale, bar = fe_bar(heap, first)
        cdef int i, left = self.sketch.bound(self.isa, first, n, &self.queries[q, 0], bar, bounds) if heap[0] else n
        if 4 * left > n:
            return False
        for i in range(n if left else 0):
            if not bounds[i] <= bar:
                fe_scan_rows(self.isa, &self.rows[first + i, 0], 1, 0, self.rows.shape[1], &self.queries[q, 0], &dot, &square)
                if not fe_scales(self.isa, &square, 1, True, &scale):
                    self.not_finite = True
                bar = fe_offer(heap, self.best.shape[2], dot * scale, first + i)
        return True

    cdef void scan(self, const fe_items *items, int64_t q, float *dots, float *squares) noexcept nogil:
        cdef int i, run = items.n if self.chosen is None else 1
        for i in range(items.n // run):
            fe_scan_rows(self.isa, items.rows[i], run, self.rows.strides[0] // 4, items.size,
                         &self.queries[q, 0], dots + i, squares + i)

    cdef void search(self, int64_t first, int n, int64_t q, int thread) noexcept nogil:
        """For query q; or if there are panels, for all."""
        cdef const float *rows[BLOCK]
        cdef float dots[BLOCK]
        cdef float squares[BLOCK]
        cdef float scales[BLOCK]
        cdef fe_items items = fe_items(&rows[0], &scales[0], first, n, self.rows.shape[1])
        cdef int64_t queries = self.queries.shape[0], topn = self.best.shape[2]
        cdef int i
        for i in range(n if queries > FEW_QUERIES or self.chosen is not None else 1):
            rows[i] = &self.rows[first + i if self.chosen is None else self.chosen[first + i], 0]
        self.scan(&items, q, dots, squares)
        if not fe_scales(self.isa, squares, n, self.cosine, scales):
            self.not_finite = True
        elif queries <= FEW_QUERIES:
            fe_offer_all(self.isa, &self.best[thread, q, 0], topn, dots, scales, first, n)
        else:
            for q in range(self.panels.shape[0]):
                fe_search_panel(self.isa, &items, &self.panels[q, 0, 0], min(<int64_t>FE_PANEL, queries - q * FE_PANEL),
                                &self.best[thread, q * FE_PANEL, 0], topn)


def read_heaps(uint64_t[:, :, ::1] heaps not None, int64_t[:, ::1] indices not None, float[:, ::1] scores not None):
    """Merge the threads' heaps, and write each query's items and scores, best first."""
    cdef int64_t q, thread, i, topn = heaps.shape[2]
    cdef uint64_t *heap
    assert heaps.shape[1] == indices.shape[0] == scores.shape[0] and topn == indices.shape[1] == scores.shape[1]
    for q in range(heaps.shape[1]):
        heap = &heaps[0, q, 0]
        for thread in range(1, heaps.shape[0]):
            for i in range(topn):
                if heaps[thread, q, i] > heap[0]:
                    fe_replace_worst(heap, topn, heaps[thread, q, i])
        for i in range(topn - 1, -1, -1):
            indices[q, i], scores[q, i] = <uint32_t>~heap[0], fe_entry_score(heap[0])
            fe_replace_worst(heap, i, heap[i])


def heap_of(const float[::1] scores not None, int64_t topn):
    """The best of one query's scores, for `read_heaps`."""
    assert topn > 0
    result = np.zeros((1, 1, topn), np.uint64)
    cdef uint64_t[:, :, ::1] heap = result
    cdef float bar = fe_bar(&heap[0, 0, 0], 0)
    cdef int64_t i
    for i in range(scores.shape[0]):
        if scores[i] > bar:
            bar = fe_offer(&heap[0, 0, 0], topn, scores[i], i)
    return result
