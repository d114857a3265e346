# distutils: sources = csrc/kernels/similarity.c
"""Scoring rows against a query, and keeping the best scores of many queries."""

from libc.math cimport NAN, isnan
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from fastembed._core.cpu cimport chosen_isa
from fastembed._core.job cimport Job

import numpy as np

cdef extern from "similarity.h" nogil:
    void fe_scan_rows(int isa, const float *rows, int64_t n, int64_t stride, int size,
                      const float *query, float *dots, float *squares)
    bint fe_scales(int isa, const float *squares, int n, bint cosine, float *scales)
    void fe_offer_all(int isa, uint64_t *heap, int64_t topn, const float *dots, const float *scales,
                      int64_t first, int64_t n)
    enum: FE_PANEL
    ctypedef struct fe_items:
        const float **rows
        const float *scales
        int64_t first
        int n, size
    void fe_search_panel(int isa, const fe_items *items, const float *panel, int queries,
                         uint64_t *heaps, int64_t topn)

cdef extern from "best.h" nogil:
    uint64_t fe_entry(float score, int64_t item)
    float fe_entry_score(uint64_t entry)
    void fe_replace_worst(uint64_t *heap, int64_t size, uint64_t entry)
    void fe_offer(uint64_t *heap, int64_t size, float score, int64_t item)

cdef enum:
    CHUNK_FLOATS = 1 << 18
    BLOCK = 384  # items that stay in cache while every query meets them
    FEW_QUERIES = 6  # up to so many, a scan each beats a panel


cdef class Scan(Job):
    """Each row's dot product with `query` and with itself. Rows may have gaps between them."""

    cdef const float[:, :] rows
    cdef const float[::1] query
    cdef float[:, ::1] sums
    cdef int isa
    cdef readonly object result

    def __init__(self, const float[:, :] rows not None, const float[::1] query not None, int workers):
        assert rows.shape[1] == query.shape[0] and (rows.strides[1] == 4 or rows.shape[1] <= 1 or not rows.shape[0])
        Job.__init__(self, 1 + rows.shape[0] * rows.shape[1] // CHUNK_FLOATS, workers, brief=True)
        self.rows, self.query, self.isa = rows, query, chosen_isa()
        self.sums = self.result = np.empty((2, rows.shape[0]), np.float32)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t first = self.rows.shape[0] * chunk // self.chunks
        cdef int64_t end = self.rows.shape[0] * (chunk + 1) // self.chunks
        fe_scan_rows(self.isa, &self.rows[first, 0], end - first, self.rows.strides[0] // 4,
                     self.query.shape[0], &self.query[0], &self.sums[0, first], &self.sums[1, first])
        return 0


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

    With `chosen`, whose values are trusted, item i is row chosen[i].
    """

    cdef const float[:, :] rows
    cdef const int64_t[::1] chosen
    cdef const float[:, ::1] queries
    cdef const float[:, :, ::1] panels
    cdef uint64_t[:, :, ::1] best
    cdef int64_t n
    cdef int isa
    cdef bint cosine
    cdef readonly bint not_finite
    cdef readonly object heaps

    def __init__(self, queries, const float[:, :] rows not None, chosen, bint cosine, int64_t topn, int workers):
        assert rows.shape[1] == queries.shape[1] and (rows.strides[1] == 4 or rows.shape[1] == 1) and topn > 0
        self.queries, self.rows, self.chosen, self.cosine, self.isa = queries, rows, chosen, cosine, chosen_isa()
        self.n = rows.shape[0] if chosen is None else len(chosen)
        if len(queries) > FEW_QUERIES:
            self.panels = panels_of(queries)
        cdef int64_t effort = self.n * rows.shape[1] * (1 + len(queries) // 32)
        Job.__init__(self, min(1 + effort // CHUNK_FLOATS, 1 + self.n // BLOCK), min(workers, self.n // topn), brief=True)
        self.best = self.heaps = np.zeros((self.threads, len(queries), topn), np.uint64)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t first = self.n * chunk // self.chunks, end = self.n * (chunk + 1) // self.chunks
        while first < end:
            self.search(first, min(<int64_t>BLOCK, end - first), thread)
            first += BLOCK
        return 0

    cdef void scan(self, const fe_items *items, int64_t q, float *dots, float *squares) noexcept nogil:
        cdef int i, run = items.n if self.chosen is None else 1
        for i in range(items.n // run):
            fe_scan_rows(self.isa, items.rows[i], run, self.rows.strides[0] // 4, items.size,
                         &self.queries[q, 0], dots + i, squares + i)

    cdef void search(self, int64_t first, int n, int thread) noexcept nogil:
        cdef const float *rows[BLOCK]
        cdef float dots[BLOCK]
        cdef float squares[BLOCK]
        cdef float scales[BLOCK]
        cdef fe_items items = fe_items(&rows[0], &scales[0], first, n, self.rows.shape[1])
        cdef int64_t q, queries = self.queries.shape[0], topn = self.best.shape[2]
        cdef int i
        for i in range(n if queries > FEW_QUERIES or self.chosen is not None else 1):
            rows[i] = &self.rows[first + i if self.chosen is None else self.chosen[first + i], 0]
        self.scan(&items, 0, dots, squares)
        if not fe_scales(self.isa, squares, n, self.cosine, scales):
            self.not_finite = True
        elif queries <= FEW_QUERIES:
            for q in range(queries):
                if q:
                    self.scan(&items, q, dots, squares)
                fe_offer_all(self.isa, &self.best[thread, q, 0], topn, dots, scales, first, n)
        else:
            for q in range(self.panels.shape[0]):
                fe_search_panel(self.isa, &items, &self.panels[q, 0, 0], min(<int64_t>FE_PANEL, queries - q * FE_PANEL),
                                &self.best[thread, q * FE_PANEL, 0], topn)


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
