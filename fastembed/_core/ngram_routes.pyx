"""Dealing the places of a text into shards. csrc/ngram/routes.h explains the terms."""

from libc.stdint cimport uint8_t

from fastembed._core.job cimport Job
from fastembed._core.ngram_trie cimport FE_MOST_ORDER

import numpy as np

cdef extern from "ngram/routes.h" nogil:
    enum:
        FE_BLOCK

    ctypedef struct fe_text:
        const int32_t *ids
        const int32_t *rows
        const int64_t *offsets
        int64_t sentences

    uint32_t *fe_hub_slot(const fe_routes *routes, uint64_t key)
    void fe_read_places(const fe_text *text, int64_t at, int64_t end, int32_t *words)
    void fe_route_places(const fe_routes *routes, const fe_text *text, int64_t first, int count, int32_t *words, uint32_t *shards)
    void fe_put_records(const int32_t *words, const uint32_t *shards, int count, int order, int32_t **cursors)

cdef enum:
    APART = 16  # unused cells between two parts' rows, so that they share no cache line

HUB = np.dtype([("key", "u8"), *((name, "u4") for name in "length closed first_child children first_shard shards".split())])


cdef class Text:
    """The arrays of a corpus, with the model's id for each of its own in `rows`."""

    cdef const int32_t[::1] ids, rows
    cdef const int64_t[::1] offsets
    cdef fe_text text
    cdef readonly int64_t places

    def __init__(self, ids, offsets, rows):
        self.ids, self.offsets, self.rows = ids, offsets, rows
        self.text = fe_text(&self.ids[0], &self.rows[0], &self.offsets[0], len(offsets) - 1)
        self.places = len(ids) + self.text.sentences

    def records(self, const int64_t[::1] places not None, int order):
        """The `order` words that end at each of some places."""
        result = np.empty((places.shape[0], order), np.int32)
        cdef int32_t[:, ::1] words = result
        cdef int64_t i
        for i in range(places.shape[0]):
            assert 0 <= places[i] < self.places
            fe_read_places(&self.text, places[i] + 1 - order, places[i] + 1, &words[i, 0])
        return result


cdef class Routes:
    """`hubs` are records of type HUB. `size` is the number of hubs and shards."""

    def __init__(self, hubs, int order):
        cdef const uint8_t[::1] raw = hubs.view(np.uint8)
        cdef uint32_t hub, n_hubs = len(hubs)
        self.hubs, self.order, self.size = hubs, order, n_hubs + hubs["shards"].sum()
        self.slots = np.zeros(32 << len(hubs).bit_length(), np.uint32)
        self.routes = fe_routes(<const fe_hub *>&raw[0], &self.slots[0], n_hubs, self.slots.shape[0] - 1, order)
        for hub in range(1, n_hubs):
            fe_hub_slot(&self.routes, self.routes.hubs[hub].key)[0] = hub


cdef class Dealing(Job):
    """`measure`, then `deal`. Each part of the text has a stretch of its own in each shard."""

    cdef Text text
    cdef Routes routes
    cdef size_t[:, ::1] cursors
    cdef bint dealing

    def __init__(self, Text text not None, Routes routes not None, int64_t parts, int workers):
        Job.__init__(self, parts, workers)
        self.text, self.routes = text, routes
        self.cursors = np.zeros((parts, routes.size + APART), np.uintp)

    def measure(self, progress):
        """The number of records on each route."""
        self.run(progress)
        return np.sum(self.cursors, axis=0, dtype=np.int64)[:self.routes.size]

    def deal(self, list records not None, progress):
        """Fills an array for each route, of the size that was measured."""
        cdef size_t[::1] ends = np.empty(self.routes.size, np.uintp)
        cdef int32_t[:, ::1] shard
        cdef int64_t part, route
        for route in range(self.routes.size):
            shard = records[route]
            ends[route] = <size_t>&shard[0, 0]
        for part in range(self.chunks):
            for route in range(self.routes.size):
                self.cursors[part, route], ends[route] = (
                    ends[route], ends[route] + self.cursors[part, route] * self.routes.order * sizeof(int32_t)
                )
        self.dealing = True
        self.run(progress)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int32_t words[FE_MOST_ORDER + FE_BLOCK]
        cdef uint32_t shards[FE_BLOCK]
        cdef size_t *cursors = &self.cursors[chunk, 0]
        cdef int64_t at = self.text.places * chunk // self.chunks, end = self.text.places * (chunk + 1) // self.chunks
        cdef int i, count
        while at < end and not self.stopped:  # a part may be long
            count = min(<int64_t>FE_BLOCK, end - at)
            fe_route_places(&self.routes.routes, &self.text.text, at, count, words, shards)
            if self.dealing:
                fe_put_records(words, shards, count, self.routes.order, <int32_t **>cursors)
            else:
                for i in range(count):
                    cursors[shards[i]] += 1
            at += count
        return 0
