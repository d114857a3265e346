"""Choosing and ordering the terms of a vocabulary. Callers have checked the ids and offsets."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memchr, memcpy

from fastembed._core.documents cimport chunks_of_rows, fe_documents, first_row
from fastembed._core.job cimport Job
from fastembed._core.keys cimport KeyTable, fe_key, fe_key_size, fe_table, fe_table_reserve

import numpy as np

cdef extern from "terms/census.h" nogil:
    enum:
        FE_NO_SHARD

    ctypedef struct fe_lot:
        uint8_t role, shard, parts, place

    ctypedef struct fe_single:
        pass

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
    void fe_label(const fe_documents *text, const fe_lot *lots, int64_t first, int64_t end, uint8_t *shards)
    int fe_take_census(const fe_census *census, int shard, const fe_single *singles, int64_t n, fe_shard *out)
    void fe_shard_free(fe_shard *shard)

cdef enum:
    KEYS_IN_CHUNK = 1 << 15


def holds_byte(KeyTable keys not None, uint8_t byte):
    """Whether any key has this byte."""
    return memchr(keys.table.bytes, byte, keys.table.offsets[keys.table.size]) != NULL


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
    Job.__init__(job, len(small), workers, brief=True)
    job.run()
    return memory[0, :, 1].copy()


cdef bint is_one_word(const fe_table *keys, int64_t id) noexcept:
    """Such a key comes after every n-gram whose first unit comes before it."""
    cdef int64_t i
    for i in range(fe_key_size(keys, id)):
        if fe_key(keys, id)[i] <= 32:
            return False
    return True


cdef class Labeller(Job):
    cdef const fe_census *census
    cdef const fe_lot *lots

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef const fe_census *census = self.census
        cdef int64_t first = first_row(census.text.offsets, census.documents, chunk)
        cdef int64_t end = first_row(census.text.offsets, census.documents, chunk + 1)
        fe_label(&census.text, self.lots, first, end, <uint8_t *>census.shards)
        return 0


cdef class Census(Job):
    """The n-grams that occur in `fewest` to `most_documents` documents: `deal`, `run`, then `collect`.

    Each chunk is a range of first and second units, so the chunks' sorted terms follow one another in order.
    """

    cdef KeyTable units
    cdef const int32_t[::1] ids
    cdef const int64_t[::1] offsets, first_singles
    cdef const int64_t[:, ::1] singles
    cdef const uint8_t[::1] roles
    cdef uint8_t[::1] labels
    cdef fe_census census
    cdef fe_shard[FE_NO_SHARD] shards

    def __init__(self, KeyTable units not None, const int32_t[::1] ids not None, const int64_t[::1] offsets not None,
                 const uint8_t[::1] roles not None, int64_t least, int64_t most, bint spaced,
                 int64_t fewest, int64_t most_documents):
        self.units, self.ids, self.offsets, self.roles = units, ids, offsets, roles
        self.census.text = fe_documents(&ids[0], &offsets[0], &units.table, &roles[0], least, most, spaced)
        self.census.documents, self.census.stopped = offsets.shape[0] - 1, <const int *>&self.stopped
        self.census.fewest, self.census.most = fewest, most_documents

    def __dealloc__(self):
        cdef int i
        for i in range(FE_NO_SHARD):
            fe_shard_free(&self.shards[i])

    def deal(self, kept, bint are_terms, int64_t shards, int workers):
        """`kept` has a row of id, documents and total for each kept unit, in order. These rows count
        as n-grams too, if `are_terms`."""
        lots = np.zeros((self.units.table.size, 4), np.uint8)
        lots[:, 0] = self.roles
        cdef uint8_t[:, ::1] memory = lots
        cdef Labeller job = Labeller(chunks_of_rows(&self.offsets[0], self.census.documents), workers, brief=True)
        job.census, job.lots = &self.census, <fe_lot *>&memory[0, 0]
        Job.__init__(self, self.cut(kept, kept[:, 2].sum() + 1, min(shards, FE_NO_SHARD - 1), <fe_lot *>job.lots), workers)
        self.singles = singles = kept if are_terms else kept[:0]
        self.first_singles = np.searchsorted(lots[singles[:, 0], 1], np.arange(self.chunks + 1))
        self.labels = np.empty(self.ids.shape[0], np.uint8)
        self.census.shards = &self.labels[0]
        job.run()

    cdef bint can_cut_before(self, const int64_t[:, ::1] kept, int64_t i) noexcept:
        return i == kept.shape[0] or not self.census.text.spaced or is_one_word(&self.units.table, kept[i, 0])

    cdef int64_t cut(self, const int64_t[:, ::1] kept, int64_t total, int64_t shards, fe_lot *lots) noexcept:
        """Into shards of like counts, and returns how many. A very common unit gets several."""
        cdef int64_t i, parts, shard = 0, held = 0, before = 0, place = 0, share = total // shards + 1
        cdef fe_lot *lot
        for i in range(kept.shape[0]):
            parts = 1
            if self.can_cut_before(kept, i):
                place = 256 * before // total
                if held >= share:
                    shard, held = shard + 1, 0
                if self.census.text.least > 1 and kept[i, 2] > share and self.can_cut_before(kept, i + 1):
                    parts = kept[i, 2] // share
            lot = lots + kept[i, 0]
            lot.shard, lot.parts, lot.place = shard, parts, place
            shard, held, before = shard + parts - 1, held + kept[i, 2], before + kept[i, 2]
        return shard + 1

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t first = self.first_singles[chunk], n = self.first_singles[chunk + 1] - first
        return fe_take_census(&self.census, chunk, <fe_single *>&self.singles[first, 0], n, &self.shards[chunk])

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
