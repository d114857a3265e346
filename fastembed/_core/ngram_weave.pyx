"""From the smoothed blocks of one length to a level of the trie."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport free, malloc

from fastembed._core.job cimport Job
from fastembed._core.ngram_shards cimport Shards, fe_shards

import numpy as np

cdef extern from "ngram/weave.h" nogil:
    ctypedef struct fe_cursor:
        pass

    ctypedef struct fe_weaving:
        uint32_t *parent_routes
        void *starts
        int wide
        float childless
        int32_t *words
        float *probabilities
        uint32_t *routes

    int64_t fe_seek(const fe_shards *shards, int length, const int64_t *skipped, fe_cursor *cursors)
    int64_t fe_weave(const fe_weaving *weaving, fe_cursor *cursors, int64_t first, int64_t end, int64_t child)

cdef enum:
    PARENTS = 1 << 11  # woven at once, so that their logarithms are taken in cache
    APART = 16  # unused cells between two parts' rows, so that they share no cache line


cdef class Weaving(Job):
    """Fills the `starts` of the parents, and the words, probabilities and routes of the `children`.

    The parents' routes become their backoffs. Each part of them lies between two `cuts`.
    """

    cdef Shards shards
    cdef int length
    cdef const int64_t[::1] cuts
    cdef int64_t[:, ::1] skipped
    cdef tuple arrays
    cdef fe_weaving weaving
    cdef bint measured

    def __init__(self, Shards shards not None, int length, uint32_t[::1] parents not None, starts, children,
                 float childless, cuts, int workers):
        Job.__init__(self, len(cuts) - 1, workers)
        self.shards, self.length, self.cuts, self.arrays = shards, length, cuts, (parents, starts, children)
        self.skipped = np.zeros((len(cuts), shards.routes.size + APART), np.int64)
        cdef uint8_t[::1] raw = starts.view(np.uint8)
        cdef int32_t[::1] words = children[0]
        cdef float[::1] probabilities = children[1]
        cdef uint32_t[::1] routes = children[2]
        self.weaving = fe_weaving(&parents[0], &raw[0], starts.itemsize == 8, childless, &words[0], &probabilities[0], NULL)
        if length < shards.routes.order:
            self.weaving.routes = &routes[0]
        starts[parents.shape[0]] = words.shape[0]

    def weave(self, progress):
        self.run()
        np.cumsum(self.skipped, axis=0, out=np.asarray(self.skipped))
        assert (self.shards.blocks["contexts"][self.length - 1] == self.skipped[self.chunks, :self.shards.routes.size]).all()
        self.measured = True
        self.run(progress)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t parent, child = 0, at = self.cuts[chunk], end = self.cuts[chunk + 1], routes = self.shards.routes.size
        cdef const uint32_t *parents = self.weaving.parent_routes
        cdef int64_t *contexts = &self.skipped[chunk + 1, 0]
        cdef fe_cursor *cursors = <fe_cursor *>malloc(routes * sizeof(fe_cursor))
        if cursors == NULL:
            return -1
        if self.measured:
            child = fe_seek(&self.shards.shards, self.length, &self.skipped[chunk, 0], cursors)
        while at < end and not self.stopped:  # a part may be long
            if self.measured:
                child = fe_weave(&self.weaving, cursors, at, min(at + PARENTS, end), child)
            else:
                for parent in range(at, min(at + PARENTS, end)):
                    contexts[min(<int64_t>parents[parent], routes)] += 1  # or on no route
            at += PARENTS
        free(cursors)
        return 0
