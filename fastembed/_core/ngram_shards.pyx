"""Counting and smoothing, a route at a time. The headers of csrc/ngram/ explain the terms."""

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock, PyThread_release_lock,
)
from libc.stdint cimport int32_t, uint32_t

from fastembed._core.job cimport Job

import numpy as np

cdef extern from "ngram/count.h" nogil:
    enum:
        FE_COUNTING_BYTES
    int fe_count_shard(const fe_shards *shards, uint32_t hub, uint32_t route, const int32_t *records, int64_t n, const void *stopped)

cdef extern from "ngram/hubs.h" nogil:
    int fe_make_followers(const fe_shards *shards, uint32_t route, int64_t size)
    void fe_count_words(const fe_shards *shards, int32_t first, int32_t end)
    int fe_list_words(const fe_shards *shards)
    int fe_count_hub(const fe_shards *shards, uint32_t hub, uint32_t *slots, const void *stopped)

cdef extern from "ngram/smooth.h" nogil:
    int fe_smooth_route(const fe_shards *shards, uint32_t hub, uint32_t route, const void *stopped)

COUNTING_BYTES, COUNTS_SHELF, HUB_SHELF = FE_COUNTING_BYTES, FE_COUNTS_SHELF, FE_HUB_SHELF
BLOCK = np.dtype([("addresses", "uintp", 3), ("nodes", "i8"), ("contexts", "i8"), ("rare", "i8", 4)], align=True)


cdef void *take(void *shards, int shelf, int64_t size) noexcept nogil:
    """Called a few times for each shard."""
    cdef size_t *unused = &(<Shards>shards).unused[shelf, 0]
    cdef size_t start = 0
    size = (size + 16) & -16
    PyThread_acquire_lock((<Shards>shards).taking, WAIT_LOCK)
    if unused[0] + size > unused[1]:
        with gil:
            (<Shards>shards).restock(shelf, size)
    if unused[0] + size <= unused[1]:
        start, unused[0] = unused[0], unused[0] + size
    PyThread_release_lock((<Shards>shards).taking)
    return <void *>start


cdef class Shards:
    """What is known of each route. `blocks` has a record for each length and route.

    Results are kept in arrays from `allocate(least bytes)`, which are listed in `shelves`. Clear a
    shelf once no job will read it. Of the `words`, `choices` can be predicted.
    """

    def __cinit__(self, Routes routes not None, int64_t words, int64_t choices, settings, allocate):
        self.taking = PyThread_allocate_lock()
        if self.taking == NULL:
            raise MemoryError
        self.routes, self.allocate = routes, allocate
        self.shelves = [[] for _ in range(FE_HUB_SHELF + routes.order + 1)]
        self.unused = np.zeros((len(self.shelves), 2), np.uintp)
        self.followers = np.zeros(routes.size * sizeof(fe_followers), np.uint8)
        assert BLOCK.itemsize == sizeof(fe_block)
        self.blocks = np.zeros((routes.order, routes.size), BLOCK)
        cdef uint8_t[:, ::1] blocks = self.blocks.view(np.uint8)
        cdef fe_shards *shards = &self.shards
        shards.routes, shards.n_routes, shards.n_words, shards.choices = routes.routes, routes.size, words, choices
        shards.followers, shards.blocks = <fe_followers *>&self.followers[0], <fe_block *>&blocks[0, 0]
        shards.k, shards.kneser_ney = settings.k, settings.smoothing == "kneser-ney"
        shards.take, shards.shelves = take, <void *>self
        for length in range(1, routes.order + 1):
            shards.prune[length] = settings.prune[length - 1]

    def __dealloc__(self):
        if self.taking != NULL:
            PyThread_free_lock(self.taking)

    cdef void restock(self, int shelf, int64_t size) noexcept:
        cdef uint8_t[::1] room
        try:
            room = array = self.allocate(size)
            self.shelves[shelf].append(array)
            self.unused[shelf, 0], self.unused[shelf, 1] = <size_t>&room[0], <size_t>&room[0] + room.shape[0]
        except BaseException as error:
            self.error = error

    def fail(self, error=MemoryError):
        """Raises what `allocate` did, such as that a disk is full, if it failed."""
        cause, self.error = self.error or error, None
        raise cause from None

    def set_discounts(self, int length, discounts):
        self.shards.discounts[length][1], self.shards.discounts[length][2], self.shards.discounts[length][3] = discounts


cdef class RouteJob(Job):
    """Each chunk is a route, from `first` on. `above` has each shard's hub, and each hub's parent."""

    cdef Shards shards
    cdef const uint32_t[::1] above
    cdef int64_t first

    def __init__(self, Shards shards not None, above, routes, int workers):
        assert 0 <= routes.start and routes.stop <= len(above) == shards.routes.size
        Job.__init__(self, len(routes), workers)
        self.shards, self.above, self.first = shards, above, routes.start

    def run(self, progress=None):
        try:
            Job.run(self, progress)
        except MemoryError as error:
            self.shards.fail(error)


cdef class ShardCounting(RouteJob):
    """`records` has an array for each of the routes."""

    cdef list records
    cdef size_t[:, ::1] spans

    def __init__(self, list records not None, *arguments):
        RouteJob.__init__(self, *arguments)
        self.records, self.spans = records, np.empty((self.chunks, 2), np.uintp)
        cdef const int32_t[:, ::1] shard
        cdef int64_t i
        for i in range(self.chunks):
            shard = records[i]
            assert shard.shape[0] < FE_MOST_RECORDS
            self.spans[i, 0], self.spans[i, 1] = <size_t>&shard[0, 0], shard.shape[0]

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t route = self.first + chunk
        return fe_count_shard(
            &self.shards.shards, self.above[route], route, <const int32_t *>self.spans[chunk, 0], self.spans[chunk, 1],
            <const void *>&self.stopped,
        )


cdef class HubCounting(RouteJob):
    """For hubs but the first, whose shards and children have been counted."""

    cdef uint32_t[:, ::1] slots

    def __init__(self, *arguments):
        RouteJob.__init__(self, *arguments)
        self.slots = np.zeros((self.threads, self.shards.shards.n_words), np.uint32)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        return fe_count_hub(&self.shards.shards, self.first + chunk, &self.slots[thread, 0], <const void *>&self.stopped)


cdef class WordCounting(Job):
    """For the first hub, which is the largest: each chunk is the words between two `cuts`."""

    cdef Shards shards
    cdef const int64_t[::1] cuts

    def __init__(self, Shards shards not None, cuts, int workers):
        Job.__init__(self, len(cuts) - 1, workers)
        self.shards, self.cuts = shards, cuts

    def count(self):
        cdef const fe_shards *shards = &self.shards.shards
        cdef int status
        with nogil:
            status = fe_make_followers(shards, 0, shards.n_words)
        if not status:
            self.run()
            with nogil:
                status = fe_list_words(shards)
        if status:
            self.shards.fail()

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        fe_count_words(&self.shards.shards, self.cuts[chunk], self.cuts[chunk + 1])
        return 0


cdef class Smoothing(RouteJob):
    """For routes whose hubs or parents have been smoothed."""

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t route = self.first + chunk
        return fe_smooth_route(&self.shards.shards, self.above[route], route, <const void *>&self.stopped)
