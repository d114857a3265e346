"""Counting n-grams, an order at a time, by one counting sort for each.

If the places of all k-grams are sorted, then dealing them out in that order by the word before
sorts the places of the (k + 1)-grams. The same pass finds each one's suffix, and how many distinct
words come before each k-gram, which is Kneser-Ney's count.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t

from fastembed._core.job cimport Job
from fastembed._core.ngram_trie cimport FE_END, FE_START, fe_prefetch, fe_prefetch_write

import numpy as np

cdef enum:
    SENTENCES = 1 << 12
    BLOCK = 1 << 12
    AHEAD = 16

ctypedef struct Bucket:
    uint32_t places, nodes, latest


cdef class Bracketing(Job):
    """`text` is each sentence between <s> and </s>, after one </s> that stands before them all."""

    cdef const int32_t[::1] ids, rows
    cdef const int64_t[::1] offsets
    cdef int32_t[::1] out
    cdef readonly object text

    def __init__(self, const int32_t[::1] ids not None, const int64_t[::1] offsets not None,
                 const int32_t[::1] rows not None, int workers):
        cdef int64_t sentences = offsets.shape[0] - 1
        Job.__init__(self, (sentences + SENTENCES - 1) // SENTENCES, workers)
        self.ids, self.offsets, self.rows = ids, offsets, rows
        self.out = self.text = np.empty(1 + ids.shape[0] + 2 * sentences, np.int32)
        self.out[0] = FE_END

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t d, i
        cdef int32_t *out
        for d in range(chunk * SENTENCES, min((chunk + 1) * SENTENCES, self.offsets.shape[0] - 1)):
            out = &self.out[2 * d + 2]
            out[self.offsets[d] - 1] = FE_START
            for i in range(self.offsets[d], self.offsets[d + 1]):
                out[i] = self.rows[self.ids[i]]
            out[self.offsets[d + 1]] = FE_END
        return 0


cdef class Extension(Job):
    """From k-grams to (k + 1)-grams: `tally`, then `deal`.

    K-gram s begins at places[bounds[s]:bounds[s + 1]] of the text. It is not extended by the word
    `barrier`; if that is negative, only the places are sorted. Each part of the k-grams, between
    two `cuts`, has a bucket of its own for each word.
    """

    cdef const int32_t[::1] text
    cdef const uint32_t[::1] places, bounds
    cdef const int64_t[::1] cuts
    cdef int32_t[::1] before
    cdef int32_t barrier
    cdef uint32_t[:, :, ::1] buckets
    cdef uint32_t[::1] distinct, new_places, new_bounds, suffixes
    cdef bint dealing, placing

    def __init__(self, const int32_t[::1] text not None, const uint32_t[::1] places not None,
                 const uint32_t[::1] bounds not None, const int64_t[::1] cuts not None,
                 int64_t words, int32_t barrier, int workers):
        Job.__init__(self, cuts.shape[0] - 1, workers)
        self.text, self.places, self.bounds, self.cuts, self.barrier = text, places, bounds, cuts, barrier
        self.before = np.empty(places.shape[0], np.int32)
        self.buckets = np.zeros((self.chunks, words, 3), np.uint32)

    def tally(self):
        """How many distinct words precede each k-gram; after the barrier, how often it occurs."""
        self.distinct = result = np.zeros(self.bounds.shape[0] - 1, np.uint32)
        self.run()
        return result

    def deal(self, bint placing):
        """Of the (k + 1)-grams: places if `placing`, bounds, suffixes, and where each first word's
        begin, among the n-grams and among the places."""
        cdef int64_t word, part, words = self.buckets.shape[1]
        cdef Bucket total = Bucket(0, 0, 0), size
        cdef Bucket *bucket
        firsts = np.empty((2, words + 1), np.uint32)
        cdef uint32_t[:, ::1] first = firsts
        for word in range(words):
            first[0, word], first[1, word] = total.nodes, total.places
            for part in range(self.chunks):
                bucket = <Bucket *>&self.buckets[part, word, 0]
                size = bucket[0]
                bucket[0] = total
                total.places += size.places
                total.nodes += size.nodes
        first[0, words], first[1, words] = total.nodes, total.places
        self.text = self.distinct = None  # let go before more is allocated
        if not placing:
            self.places = None
        self.new_places = places = np.empty(total.places if placing else 0, np.uint32)
        self.new_bounds = bounds = np.empty(total.nodes + 1, np.uint32)
        self.suffixes = suffixes = np.empty(total.nodes, np.uint32)
        self.new_bounds[0] = 0
        self.dealing, self.placing = True, placing
        self.run()
        return places, bounds, suffixes, firsts[0], firsts[1]

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef uint32_t node = self.cuts[chunk]
        cdef int64_t at = self.bounds[node], end = self.bounds[self.cuts[chunk + 1]]
        cdef Bucket *buckets = <Bucket *>&self.buckets[chunk, 0, 0]
        # A part is long, for its buckets are large: so it watches for Ctrl-C itself. Only the
        # first k-gram of all, <unk>, can be one that never occurs.
        while at < end and not self.stopped:
            if self.dealing:
                node = self.deal_block(buckets, node, at, min(at + BLOCK, end))
            else:
                node = self.tally_block(buckets, node, at, min(at + BLOCK, end))
            at += BLOCK
        return 0

    cdef uint32_t tally_block(self, Bucket *buckets, uint32_t node, int64_t start, int64_t end) noexcept nogil:
        cdef const int32_t *text = &self.text[0]
        cdef const uint32_t *places = &self.places[0]
        cdef const uint32_t *bounds = &self.bounds[0]
        cdef int32_t *before = &self.before[0]
        cdef uint32_t *distinct = &self.distinct[0]
        cdef int32_t barrier = self.barrier
        cdef Bucket *bucket
        cdef uint32_t fresh
        cdef int64_t i
        for i in range(start, end):
            before[i] = text[places[i] - 1]
        if barrier < 0:
            for i in range(start, end):
                buckets[before[i]].places += 1
            return node
        for i in range(start, end):
            fe_prefetch(buckets + before[min(i + AHEAD, end - 1)])
            node += i == bounds[node + 1]
            if before[i] == barrier:
                distinct[node] += 1
                continue
            bucket = buckets + before[i]
            fresh = bucket.latest != node + 1
            bucket.latest = node + 1
            bucket.places += 1
            bucket.nodes += fresh
            distinct[node] += fresh
        return node

    cdef uint32_t deal_block(self, Bucket *buckets, uint32_t node, int64_t start, int64_t end) noexcept nogil:
        cdef const uint32_t *places = &self.places[0]
        cdef const uint32_t *bounds = &self.bounds[0]
        cdef const int32_t *before = &self.before[0]
        cdef uint32_t *new_places = &self.new_places[0]
        cdef uint32_t *new_bounds = &self.new_bounds[0]
        cdef uint32_t *suffixes = &self.suffixes[0]
        cdef int32_t barrier = self.barrier
        cdef bint placing = self.placing
        cdef Bucket bucket
        cdef int64_t i
        if barrier < 0:
            for i in range(start, end):
                fe_prefetch(buckets + before[min(i + 2 * AHEAD, end - 1)])
                fe_prefetch_write(new_places + buckets[before[min(i + AHEAD, end - 1)]].places)
                new_places[buckets[before[i]].places] = places[i] - 1
                buckets[before[i]].places += 1
            return node
        for i in range(start, end):
            fe_prefetch(buckets + before[min(i + 2 * AHEAD, end - 1)])
            bucket = buckets[before[min(i + AHEAD, end - 1)]]
            fe_prefetch_write(suffixes + bucket.nodes)
            fe_prefetch_write(new_bounds + bucket.nodes + 1)
            if placing:
                fe_prefetch_write(new_places + bucket.places)
            node += i == bounds[node + 1]
            if before[i] == barrier:
                continue
            bucket = buckets[before[i]]
            if placing:
                new_places[bucket.places] = places[i] - 1
            bucket.places += 1
            bucket.nodes += bucket.latest != node + 1
            bucket.latest = node + 1
            suffixes[bucket.nodes - 1] = node
            new_bounds[bucket.nodes] = bucket.places
            buckets[before[i]] = bucket
        return node


cdef class Linking(Job):
    """Hangs the (k + 1)-grams under the k-grams, for the first words between each two `cuts`.

    The children of (w, t) are those (w, s) whose suffix s is a child of t. Each also takes its last
    word and its lower-order probability from its suffix.
    """

    cdef const int64_t[::1] cuts
    cdef const uint32_t[::1] firsts, suffixes, new_firsts, new_suffixes, lower_starts
    cdef const int32_t[::1] words
    cdef const float[::1] probabilities
    cdef uint32_t[::1] starts
    cdef int32_t[::1] new_words
    cdef float[::1] new_probabilities
    cdef readonly tuple result

    def __init__(self, parents, children, lower_starts, cuts, int workers):
        Job.__init__(self, len(cuts) - 1, workers)
        self.cuts, self.lower_starts = cuts, lower_starts
        self.firsts, self.suffixes, self.words, self.probabilities = parents
        self.new_firsts, self.new_suffixes = children
        cdef int64_t size = self.suffixes.shape[0], new_size = self.new_suffixes.shape[0]
        self.result = np.empty(size + 1, np.uint32), np.empty(new_size, np.int32), np.empty(new_size, np.float32)
        self.starts, self.new_words, self.new_probabilities = self.result
        self.starts[size] = new_size

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t word, parent, child, end, first = self.cuts[chunk], last = self.cuts[chunk + 1]
        cdef const uint32_t *suffixes = &self.new_suffixes[0]
        cdef uint32_t *starts = &self.starts[0]
        cdef uint32_t limit
        for child in range(self.new_firsts[first], self.new_firsts[last]):
            self.new_words[child] = self.words[suffixes[child]]
            self.new_probabilities[child] = self.probabilities[suffixes[child]]
        # The limits are fetched in a loop of their own, where the cache misses overlap.
        for parent in range(self.firsts[first], self.firsts[last]):
            starts[parent] = self.lower_starts[self.suffixes[parent] + 1]
        for word in range(first, last):
            child, end = self.new_firsts[word], self.new_firsts[word + 1]
            for parent in range(self.firsts[word], self.firsts[word + 1]):
                limit, starts[parent] = starts[parent], child
                while child < end and suffixes[child] < limit:
                    child += 1
        return 0
