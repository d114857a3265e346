"""What follows the splitting of a block: its new keys join the table, and its ids are written."""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from fastembed._core.job cimport Job
from fastembed._core.keys cimport fe_table, fe_table_reserve
from fastembed._core.split cimport Splitter, fe_slice

import numpy as np

cdef extern from "text/merge.h" nogil:
    enum:
        FE_KEY_SLACK, FE_MOST_KEYS

    ctypedef struct fe_slot:
        pass

    ctypedef struct fe_merge:
        fe_table *known
        const fe_slice *slices
        int64_t n_slices
        const int64_t *tickets
        int32_t *owners
        int32_t *ids
        uint32_t *places

    uint64_t fe_mask_for(int64_t keys)
    fe_slot *fe_new_slots(uint64_t mask)
    void fe_merge_reindex(const fe_table *table, int64_t first, int64_t end)
    void fe_merge_claim(const fe_merge *merge, int64_t s)
    void fe_merge_number(const fe_merge *merge)
    void fe_merge_finish(const fe_merge *merge, int64_t s, int32_t *out, int64_t *ends, int64_t before)

cdef enum:
    CLEARED = 1 << 17  # slots in a chunk: a large page
    REINDEXED = 1 << 14  # keys in a chunk

cdef enum Step:
    CLEAR, CLAIM, FINISH


cdef class Merger(Job):
    """After each `split`: `survey`, and then `merge`. If that fails, the table is spoilt."""

    cdef Splitter splitter
    cdef fe_merge plan
    cdef Step step
    cdef int64_t[:, ::1] starts  # of each slice's tickets, ids and ends
    cdef int32_t[:, ::1] by_ticket
    cdef int32_t[::1] out
    cdef int64_t[::1] ends
    cdef int64_t before, keys, size  # ids of earlier blocks; the most keys and bytes after this one
    cdef uint64_t mask

    def __init__(self, Splitter splitter not None):
        self.splitter = splitter
        self.starts = np.zeros((3, splitter.capacity + 1), np.int64)
        self.make_room(1)
        self.plan.known, self.plan.slices, self.plan.tickets = &splitter.keys.table, splitter.slices, &self.starts[0, 0]

    def survey(self):
        """The ids and document ends of the block, and the bytes by which the table may grow."""
        cdef const fe_table *known = self.plan.known
        cdef const fe_slice *slice
        cdef int64_t s, n = self.splitter.chunks, size = 0
        for s in range(n):
            slice = &self.plan.slices[s]
            self.starts[0, s + 1] = self.starts[0, s] + slice.fresh.size
            self.starts[1, s + 1] = self.starts[1, s] + slice.n_ids
            self.starts[2, s + 1] = self.starts[2, s] + slice.n_ends
            size += slice.fresh.offsets[slice.fresh.size] if slice.fresh.size else 0
        cdef int64_t fresh = self.starts[0, n]
        self.plan.n_slices, self.keys, self.size = n, known.size + fresh, known.offsets[known.size] + size
        self.mask = max(known.mask, fe_mask_for(self.keys))
        if self.mask > known.mask and 4096 < self.keys < 1 << 19:
            self.mask = 2 * self.mask + 1  # a small table grows quickly, so it skips every other size
        return self.starts[1, n], self.starts[2, n], (self.mask - known.mask) * sizeof(fe_slot) + 8 * fresh + size

    def merge(self, int32_t[::1] out not None, int64_t[::1] ends not None):
        """Fill two arrays of the sizes that `survey` gave."""
        cdef int64_t n = self.plan.n_slices
        assert out.shape[0] == self.starts[1, n] and ends.shape[0] == self.starts[2, n]
        if self.starts[0, n]:
            self.admit(self.starts[0, n])
        self.out, self.ends = out, ends
        self.take_step(FINISH, n)
        self.out, self.ends = None, None
        self.before += out.shape[0]

    cdef admit(self, int64_t tickets):
        cdef fe_table *known = self.plan.known
        cdef int64_t chunks = self.plan.n_slices
        if self.keys > FE_MOST_KEYS:
            raise ValueError(f"a corpus can have at most {FE_MOST_KEYS:,} distinct tokens")
        if self.mask > known.mask:
            free(known.slots)  # first, so that the two are never held together
            known.slots, known.mask = fe_new_slots(self.mask), self.mask
            if known.slots != NULL:
                self.take_step(CLEAR, self.mask // CLEARED + 1)
            chunks += (known.size + REINDEXED - 1) // REINDEXED
        if known.slots == NULL or fe_table_reserve(known, self.keys, self.size + FE_KEY_SLACK):
            raise MemoryError(f"out of memory after {known.size:,} distinct tokens")
        if tickets > self.by_ticket.shape[1]:
            self.make_room(2 * tickets)
        self.take_step(CLAIM, chunks)
        with nogil:
            fe_merge_number(&self.plan)

    cdef make_room(self, int64_t tickets):
        self.by_ticket = np.empty((3, tickets), np.int32)
        self.plan.owners, self.plan.ids = &self.by_ticket[0, 0], &self.by_ticket[1, 0]
        self.plan.places = <uint32_t *>&self.by_ticket[2, 0]

    cdef take_step(self, Step step, int64_t chunks):
        self.step = step
        Job.__init__(self, chunks, self.splitter.workers, brief=True)
        self.run()

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef const fe_table *known = self.plan.known
        cdef int64_t first = (chunk - self.plan.n_slices) * REINDEXED
        if self.step == CLEAR:
            memset(<fe_slot *>known.slots + chunk * CLEARED, 0, min(<uint64_t>CLEARED, known.mask + 1) * sizeof(fe_slot))
        elif self.step == FINISH:
            fe_merge_finish(&self.plan, chunk, &self.out[self.starts[1, chunk]], &self.ends[self.starts[2, chunk]],
                            self.before + self.starts[1, chunk])
        elif first < 0:
            fe_merge_claim(&self.plan, chunk)
        else:
            fe_merge_reindex(known, first, min(first + REINDEXED, known.size))
        return 0
