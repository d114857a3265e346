# distutils: sources = csrc/kernels/gibbs.c
"""The LDA sampler's loops. `training.gibbs` makes the arrays, and says how they fit."""

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock, PyThread_type_lock,
)
from libc.stdint cimport int32_t, int64_t, uint64_t

from fastembed._core.cpu cimport chosen_isa
from fastembed._core.job cimport Job

import numpy as np

cdef extern from "random.h" nogil:
    uint64_t fe_random_at(uint64_t seed, uint64_t index)
    int32_t fe_below(uint64_t bits, int32_t limit)

cdef extern from "topics.h" nogil:
    enum:
        FE_STRANDS, FE_FEW_TOPICS, FE_SPAN, FE_LINE
    ctypedef struct fe_token:
        int32_t document, word, topic
    ctypedef struct fe_gibbs:
        int topics, stride
        int32_t *by_document
        int32_t *by_word
        int32_t *change
        const float *totals
        const float *alpha
        float beta
        float *scratch
        uint64_t seed
    void fe_yield()
    double fe_resample(int isa, const fe_gibbs *state, fe_token *tokens, int64_t n, int strands)

cdef enum:
    PIECE = 1 << 27  # weights between chances to stop
    SMALL = 64  # counts below this are tallied in a table

STRANDS = FE_STRANDS


def topic_stride(int topics):
    """The length of a padded row."""
    cdef int unit = FE_SPAN if topics > FE_FEW_TOPICS else FE_LINE // 4
    return (topics + unit - 1) // unit * unit


cdef class Deal(Job):
    """Lists the tokens of a matrix in compressed columns, by bucket and then by word.

    A bucket holds one block of documents and one group of words. `ends[group, block]` is advanced
    past its tokens; without `tokens`, that is all, and so gives the buckets' sizes. Otherwise each
    token gets a random topic, which is counted in `by_word`.
    """

    cdef const int64_t[::1] starts
    cdef const int32_t[::1] documents, counts, block_of, group_of
    cdef int64_t[:, ::1] ends
    cdef int32_t[:, ::1] tokens, by_word
    cdef int topics
    cdef uint64_t seed

    def __init__(self, starts, documents, counts, block_of, group_of, ends, tokens=None, by_word=None,
                 int topics=0, uint64_t seed=0):
        Job.__init__(self, max(2, len(ends)), len(ends))
        self.starts, self.documents, self.counts = starts, documents, counts
        self.block_of, self.group_of, self.ends = block_of, group_of, ends
        self.tokens, self.by_word, self.topics, self.seed = tokens, by_word, topics, seed

    cdef int work(self, int64_t group, int thread) noexcept nogil:
        cdef int64_t cell, i
        cdef int64_t *end
        cdef int32_t word, topic
        for word in range(self.group_of.shape[0]):
            if self.group_of[word] != group or self.stopped:
                continue
            for cell in range(self.starts[word], self.starts[word + 1]):
                end = &self.ends[group, self.block_of[self.documents[cell]]]
                for i in range(end[0], end[0] + self.counts[cell] if self.topics else 0):
                    topic = fe_below(fe_random_at(self.seed, i), self.topics)
                    (<fe_token *>&self.tokens[i, 0])[0] = fe_token(self.documents[cell], word, topic)
                    self.by_word[word, topic] += 1
                end[0] += self.counts[cell]
        return 0


cdef class CountDocuments(Job):
    """Adds the tokens' topics to `by_document`, a block of documents at a time."""

    cdef const int32_t[:, ::1] tokens
    cdef const int64_t[:, :, ::1] buckets
    cdef int32_t[:, ::1] by_document

    def __init__(self, tokens, buckets, by_document):
        Job.__init__(self, buckets.shape[1], len(buckets))
        self.tokens, self.buckets, self.by_document = tokens, buckets, by_document

    cdef int work(self, int64_t block, int thread) noexcept nogil:
        cdef int64_t group, i
        for group in range(self.buckets.shape[0]):
            for i in range(self.buckets[group, block, 0], self.buckets[group, block, 1]):
                self.by_document[self.tokens[i, 0], self.tokens[i, 2]] += 1
        return 0


cdef class Sweeps(Job):
    """Of the G tiles in round r, number i has the blocks i, i + G, ... and the words of group i + r.

    A round is too short to pay for starting threads, so they stay and take tiles in turn; whoever
    ends a round brings `totals` up to date. `buckets[group, block]` is a start and an end in
    `tokens`, and `own[i]` has at least STRANDS + 2 rows for tile i.
    """

    cdef int32_t[:, ::1] tokens, by_document, by_word
    cdef const int64_t[:, :, ::1] buckets
    cdef int32_t[:, :, ::1] own
    cdef int64_t[::1] totals
    cdef const float[::1] alpha
    cdef float[::1] divisors
    cdef double[:, ::1] sums
    cdef double beta
    cdef int strands, isa
    cdef uint64_t seed
    cdef int64_t groups, finished
    cdef volatile int64_t taken, round
    cdef PyThread_type_lock lock

    def __init__(self, tokens, buckets, by_document, by_word, totals, own, int strands):
        # A job of one chunk would run in the caller's thread, deaf to Ctrl-C.
        Job.__init__(self, max(len(buckets), 1 + (len(tokens) * len(totals) > PIECE // 16)), len(buckets))
        self.tokens, self.buckets, self.by_document, self.by_word = tokens, buckets, by_document, by_word
        self.totals, self.own, self.strands, self.groups = totals, own, strands, len(buckets)
        self.divisors, self.isa = np.ones(own.shape[2], np.float32), chosen_isa()
        self.lock = PyThread_allocate_lock()
        if self.lock == NULL:
            raise MemoryError

    def __dealloc__(self):
        if self.lock != NULL:
            PyThread_free_lock(self.lock)

    def draw(self, int64_t sweeps, alpha, double beta, uint64_t seed, report=None):
        """For each sweep, the sum of the logarithms of its draws' normalisers."""
        self.alpha, self.beta, self.seed = alpha, beta, seed
        self.sums = sums = np.zeros((sweeps * self.groups, self.groups))
        self.taken = self.finished = self.round = 0
        self.gather()
        self.run(report and (lambda _: report(<double>self.round / len(sums))))
        return sums.reshape(sweeps, -1).sum(axis=1)

    cdef void gather(self) noexcept nogil:
        cdef int64_t tile, k
        for k in range(self.totals.shape[0]):
            for tile in range(self.groups):
                self.totals[k] += self.own[tile, 0, k]
                self.own[tile, 0, k] = 0
            self.divisors[k] = self.totals[k] + self.beta * self.by_word.shape[0]

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t ticket
        while self.round < self.sums.shape[0] and not self.stopped:
            if self.taken == (self.round + 1) * self.groups:
                fe_yield()
                continue
            PyThread_acquire_lock(self.lock, WAIT_LOCK)
            ticket = self.taken
            if ticket < min(self.round + 1, self.sums.shape[0]) * self.groups:
                self.taken += 1
                PyThread_release_lock(self.lock)
                self.sample(ticket // self.groups, ticket % self.groups)
                PyThread_acquire_lock(self.lock, WAIT_LOCK)
                self.finished += 1
                if self.finished % self.groups == 0:
                    self.gather()
                    self.round += 1
            PyThread_release_lock(self.lock)
        return 0

    cdef void sample(self, int64_t round, int64_t tile) noexcept nogil:
        cdef int64_t group = (tile + round) % self.groups, block = tile, start, n
        cdef fe_gibbs state = fe_gibbs(
            self.totals.shape[0], self.alpha.shape[0], &self.by_document[0, 0], &self.by_word[0, 0],
            &self.own[tile, 0, 0], &self.divisors[0], &self.alpha[0], self.beta,
            <float *>&self.own[tile, 1, 0], 0,
        )
        while block < self.buckets.shape[1]:
            start = self.buckets[group, block, 0]
            while start < self.buckets[group, block, 1] and not self.stopped:
                n = min(self.buckets[group, block, 1] - start, PIECE // state.stride)
                state.seed = fe_random_at(fe_random_at(self.seed, round), start)
                self.sums[round, tile] += fe_resample(
                    self.isa, &state, <fe_token *>&self.tokens[start, 0], n, self.strands
                )
                start += n
            block += self.groups


cdef class Tally(Job):
    """How many rows have each count in each column. `lengths` are the rows' sums."""

    cdef const int32_t[:, ::1] rows
    cdef const int64_t[::1] room
    cdef int64_t[:, :, ::1] small
    cdef int32_t[:, ::1] large

    def __init__(self, rows, lengths, int workers):
        Job.__init__(self, 1 + (rows.size >> 19), workers)
        self.rows, self.room = rows, np.concatenate([[0], np.cumsum(lengths // SMALL)])
        self.small = np.zeros((self.threads, SMALL, rows.shape[1]), np.int64)
        self.large = np.zeros((self.room[len(rows)] + 1, 2), np.int32)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t first = self.rows.shape[0] * chunk // self.chunks, at = self.room[first], row
        cdef int64_t *small = &self.small[thread, 0, 0]
        cdef const int32_t *counts
        cdef int k, stride = self.rows.shape[1]
        for row in range(first, self.rows.shape[0] * (chunk + 1) // self.chunks):
            counts = &self.rows[row, 0]
            for k in range(stride):
                if counts[k] < SMALL:
                    small[counts[k] * stride + k] += 1
                else:
                    self.large[at, 0], self.large[at, 1] = k, counts[k]
                    at += 1
        return 0

    def result(self):
        """Columns, counts above 0, and how often each pair occurs. A pair may be listed again."""
        small, large = np.sum(self.small, axis=0)[1:], np.asarray(self.large)
        counts, columns = np.nonzero(small)
        large = large[large[:, 1] > 0]
        return (
            np.concatenate([columns, large[:, 0]]),
            np.concatenate([counts + 1, large[:, 1]]),
            np.concatenate([small[counts, columns], np.ones(len(large), np.int64)]),
        )
