"""Choosing and ordering the terms of a vocabulary. Callers have checked the ids and offsets."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from fastembed._core.documents cimport fe_documents
from fastembed._core.job cimport Job
from fastembed._core.keys cimport KeyTable, fe_key, fe_key_size, fe_table, fe_table_reserve

import numpy as np

cdef extern from "terms/census.h" nogil:
    ctypedef struct fe_item:
        int64_t id

    ctypedef struct fe_range:
        int64_t start, size, depth

    ctypedef struct fe_sorting:
        const fe_table *keys
        fe_item *items
        fe_item *spare

    ctypedef struct fe_census:
        fe_documents text
        int64_t documents, fewest, most
        const uint8_t *shards
        const int *stopped

    ctypedef struct fe_shard:
        fe_table terms
        int64_t *counts
        int64_t seen

    fe_item fe_item_at(const fe_table *keys, int64_t id, int64_t depth)
    int fe_sort_step(fe_sorting sorting, fe_range range, fe_range *remaining)
    int fe_sort_range(fe_sorting sorting, fe_range range)
    int fe_take_census(const fe_census *census, int shard, fe_shard *out)
    void fe_shard_free(fe_shard *shard)

cdef enum:
    NO_SHARD = 255
    KEYS_IN_CHUNK = 1 << 15


cdef class Sorter(Job):
    cdef fe_sorting sorting
    cdef int64_t[:, ::1] ranges

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        return fe_sort_range(self.sorting, (<fe_range *>&self.ranges[chunk, 0])[0])


def in_byte_order(KeyTable keys not None, ids, int workers):
    """The ids, sorted by their keys."""
    cdef const int64_t[::1] chosen = keys.checked(ids)
    cdef int64_t i, n = chosen.shape[0]
    memory = np.empty((2, n, 2), np.int64)
    cdef int64_t[:, :, ::1] items = memory
    cdef Sorter job = Sorter.__new__(Sorter)
    job.sorting = fe_sorting(&keys.table, <fe_item *>&items[0, 0, 0], <fe_item *>&items[1, 0, 0])
    for i in range(n):
        job.sorting.items[i] = fe_item_at(&keys.table, chosen[i], 0)

    cdef fe_range[256] parts
    large, small = [(0, n, 0)], []
    while large:
        start, size, depth = part = large.pop()
        if size <= KEYS_IN_CHUNK:
            small.append(part)
            continue
        PyErr_CheckSignals()
        for i in range(fe_sort_step(job.sorting, fe_range(start, size, depth), parts)):
            large.append((parts[i].start, parts[i].size, parts[i].depth))
    job.ranges = np.array(small, np.int64).reshape(-1, 3)
    Job.__init__(job, len(small), workers)
    job.run()
    return memory[0, :, 1].copy()


cdef bint is_one_word(const fe_table *keys, int64_t id) noexcept:
    """Such a key comes after every n-gram whose first unit comes before it."""
    cdef int64_t i
    for i in range(fe_key_size(keys, id)):
        if fe_key(keys, id)[i] <= 32:
            return False
    return True


cdef class Census(Job):
    """The n-grams that occur in `fewest` to `most_documents` documents.

    Each chunk is a range of first units, so the chunks' sorted terms follow one another in order.
    """

    cdef KeyTable units
    cdef const int32_t[::1] ids
    cdef const int64_t[::1] offsets
    cdef const uint8_t[::1] roles
    cdef uint8_t[::1] labels
    cdef fe_census census
    cdef fe_shard[NO_SHARD] shards

    def __init__(self, KeyTable units not None, const int32_t[::1] ids not None, const int64_t[::1] offsets not None,
                 const uint8_t[::1] roles not None, int64_t least, int64_t most, bint spaced,
                 int64_t fewest, int64_t most_documents):
        self.units, self.ids, self.offsets, self.roles = units, ids, offsets, roles
        self.census.text = fe_documents(&ids[0], &offsets[0], &units.table, &roles[0], least, most, spaced)
        self.census.documents, self.census.stopped = offsets.shape[0] - 1, <const int *>&self.stopped
        self.census.fewest, self.census.most = fewest, most_documents

    def __dealloc__(self):
        cdef int i
        for i in range(NO_SHARD):
            fe_shard_free(&self.shards[i])

    def deal(self, const int64_t[::1] order not None, const int64_t[::1] counts not None, int64_t shards, int workers):
        """Cut the units that start n-grams, which are in `order`, into shards of like counts."""
        cdef uint8_t[::1] shard_of = np.full(self.units.table.size, NO_SHARD, np.uint8)
        cdef int64_t i, shard = 0, held = 0, share = self.ids.shape[0] // min(shards, NO_SHARD - 1) + 1
        for i in range(order.shape[0]):
            if held >= share and is_one_word(&self.units.table, order[i]):
                shard, held = shard + 1, 0
            shard_of[order[i]] = shard
            held += counts[order[i]]
        self.labels = np.empty(self.ids.shape[0], np.uint8)
        cdef uint8_t *labels = &self.labels[0]
        cdef const int32_t *ids = &self.ids[0]
        for i in range(self.ids.shape[0]):
            labels[i] = shard_of[ids[i]]
            if not i & 0xffffff:
                PyErr_CheckSignals()
        self.census.shards = labels
        Job.__init__(self, shard + 1, workers)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        return fe_take_census(&self.census, chunk, &self.shards[chunk])

    def collect(self):
        """The terms; a row of documents and total for each; and how many there were before limits."""
        cdef KeyTable result = KeyTable()
        cdef fe_table *terms = &result.table
        cdef fe_shard *shard
        cdef int64_t i, j, keys = 0, size = 0, seen = 0
        for i in range(self.chunks):
            shard = &self.shards[i]
            keys, size, seen = keys + shard.terms.size, size + shard.terms.offsets[shard.terms.size], seen + shard.seen
        if fe_table_reserve(terms, keys, size):
            raise MemoryError(f"out of memory for {keys:,} terms")
        cdef int64_t[:, ::1] counts = np.empty((keys, 2), np.int64)
        for i in range(self.chunks):
            shard, size = &self.shards[i], terms.offsets[terms.size]
            memcpy(terms.bytes + size, shard.terms.bytes, shard.terms.offsets[shard.terms.size])
            memcpy(&counts[terms.size, 0], shard.counts, 16 * shard.terms.size)
            for j in range(1, shard.terms.size + 1):
                terms.offsets[terms.size + j] = size + shard.terms.offsets[j]
            terms.size += shard.terms.size
            fe_shard_free(shard)
        return result, np.asarray(counts), seen
