"""From the counts of one order to its probabilities, and the removal of pruned n-grams."""

from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport FLT_MIN
from libc.stdint cimport int32_t, int64_t, uint32_t

from fastembed._core.job cimport Job

import numpy as np


def counts_of_counts(const uint32_t[::1] counts not None):
    """How many of the counts are 1, 2, 3 and 4."""
    cdef uint32_t ones = 0, twos = 0, threes = 0, fours = 0
    cdef int64_t i
    with nogil:
        for i in range(counts.shape[0]):
            ones += counts[i] == 1
            twos += counts[i] == 2
            threes += counts[i] == 3
            fours += counts[i] == 4
    return ones, twos, threes, fours


cdef class Smoothing(Job):
    """Fills `probabilities`, and gives each context its weight in `backoffs`; neither is a logarithm.

    Context c has the n-grams starts[c]:starts[c + 1], and n-gram i occurs bounds[i + 1] - bounds[i]
    times. If that is no more than `threshold` it is pruned, unless i < `spared`, and gets 0.
    """

    cdef const int64_t[::1] cuts
    cdef const uint32_t[::1] starts, bounds, counts
    cdef float[::1] probabilities, weights
    cdef int64_t threshold, spared
    cdef readonly object backoffs

    def __init__(self, starts, bounds, counts, probabilities, cuts, int64_t threshold, int64_t spared, int workers):
        Job.__init__(self, len(cuts) - 1, workers)
        self.starts, self.bounds, self.counts, self.probabilities = starts, bounds, counts, probabilities
        self.cuts, self.threshold, self.spared = cuts, threshold, spared
        self.weights = self.backoffs = np.empty(len(starts) - 1, np.float32)


cdef inline bint is_kept(Smoothing job, int64_t i) noexcept nogil:
    return job.threshold == 0 or (job.bounds[i + 1] - job.bounds[i] > job.threshold) | (i < job.spared)


cdef class KneserNey(Smoothing):
    """`probabilities` come in as those of the order below, and are interpolated with them."""

    cdef double discounts[4]

    def __init__(self, discounts, *arguments):
        Smoothing.__init__(self, *arguments)
        self.discounts = [0, *discounts]

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef const uint32_t *counts = &self.counts[0]
        cdef float *probabilities = &self.probabilities[0]
        cdef double total, kept, share, weight, value
        cdef int64_t context, i, start, end
        for context in range(self.cuts[chunk], self.cuts[chunk + 1]):
            start, end = self.starts[context], self.starts[context + 1]
            total = kept = 0
            for i in range(start, end):
                total += counts[i]
                kept += is_kept(self, i) * (counts[i] - self.discounts[min(counts[i], 3u)])
            share = 1 / max(total, 1.0)
            weight = 1 - kept * share
            self.weights[context] = weight
            for i in range(start, end):
                value = (counts[i] - self.discounts[min(counts[i], 3u)]) * share + weight * probabilities[i]
                probabilities[i] = is_kept(self, i) * min(max(value, <double>FLT_MIN), 1.0)
        return 0


cdef class Additive(Smoothing):
    """Adds `k`, which may be 0, to the count of each of `words`. A pruned n-gram counts as unseen."""

    cdef double k, words

    def __init__(self, double k, double words, *arguments):
        Smoothing.__init__(self, *arguments)
        self.k, self.words = k, words

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef double total, share
        cdef int64_t context, i
        for context in range(self.cuts[chunk], self.cuts[chunk + 1]):
            total = self.k * self.words
            for i in range(self.starts[context], self.starts[context + 1]):
                total += is_kept(self, i) * <double>self.counts[i]
            share = 1 / total if total else 0
            self.weights[context] = self.k * share
            for i in range(self.starts[context], self.starts[context + 1]):
                self.probabilities[i] = is_kept(self, i) * (self.counts[i] + self.k) * share
        return 0


def compact(level, uint32_t[::1] parents not None, const int32_t[::1] numbers not None):
    """Moves the n-grams whose probability is not 0 to the front, and returns how many they are.

    `parents` are the starts of the level below, which are made to match. Words take new `numbers`.
    """
    cdef int32_t[::1] words = level.words
    cdef float[::1] probabilities = level.probabilities, backoffs = level.backoffs
    cdef uint32_t[::1] starts = level.starts
    cdef int64_t parent, i, start, kept = 0
    cdef bint inner = starts.shape[0] > 0
    for parent in range(parents.shape[0] - 1):
        start, parents[parent] = parents[parent], kept
        for i in range(start, parents[parent + 1]):
            words[kept], probabilities[kept] = words[i], probabilities[i]
            if inner:
                backoffs[kept], starts[kept] = backoffs[i], starts[i]
            kept += probabilities[i] != 0
        if parent & 0xfff == 0:
            PyErr_CheckSignals()
    parents[parents.shape[0] - 1] = kept
    if inner:
        starts[kept] = starts[starts.shape[0] - 1]
    for i in range(kept):
        words[i] = numbers[words[i]]
    return kept
