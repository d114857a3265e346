"""Counting, sorting and renumbering the token ids of a corpus. Callers have checked the ids and offsets."""

from libc.stdint cimport int32_t, int64_t

from fastembed._core.job cimport Job

import numpy as np

cdef enum:
    CHUNK = 1 << 20


cdef class Counter(Job):
    """How often each id occurs."""

    cdef const int32_t[::1] ids
    cdef int64_t[:, ::1] rows  # one for each thread

    def __init__(self, const int32_t[::1] ids not None, int64_t keys, int workers):
        # More threads than this would spend longer on their rows than on the text.
        Job.__init__(self, (ids.shape[0] + CHUNK - 1) // CHUNK, min(workers, ids.shape[0] // (16 * keys + 1)))
        self.ids = ids
        self.rows = np.zeros((self.threads, keys), np.int64)

    def count(self):
        self.run()
        return self.counts

    @property
    def counts(self):
        return np.asarray(self.rows).sum(axis=0)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t *counts = &self.rows[thread, 0]
        cdef const int32_t *ids = &self.ids[0]
        cdef int64_t i
        for i in range(chunk * CHUNK, min((chunk + 1) * CHUNK, self.ids.shape[0])):
            counts[ids[i]] += 1
        return 0


def deal_places(counts):
    """For a counting sort in parts: replaces counts[part, key] by the first place of those items.

    Returns where each key starts, and the end of the last.
    """
    starts = np.zeros(counts.shape[1] + 1, np.int64)
    np.cumsum(counts.sum(axis=0, dtype=counts.dtype), out=starts[1:])
    places = starts[1:].astype(counts.dtype)
    for part in counts[::-1]:
        places -= part
        part[:] = places
    return starts


def renumber(const int32_t[::1] ids not None, const int64_t[::1] starts not None,
             const int64_t[::1] ends not None, int32_t[::1] numbers not None,
             int32_t next_number, int32_t[::1] out not None):
    """Copy ids[start:end] of each pair to `out`, numbered in order of appearance.

    `numbers` maps old ids to new, with -1 for those not yet met. Returns the next unused number.
    """
    cdef int64_t d, i, n = 0
    with nogil:
        for d in range(starts.shape[0]):
            for i in range(starts[d], ends[d]):
                if numbers[ids[i]] < 0:
                    numbers[ids[i]] = next_number
                    next_number += 1
                out[n] = numbers[ids[i]]
                n += 1
    return next_number


def has_pair(const int32_t[::1] ids not None, const int64_t[::1] offsets not None,
             const int32_t[::1] rows not None):
    """Whether some document holds two tokens whose `rows` are not negative."""
    cdef int64_t d, i, known
    for d in range(offsets.shape[0] - 1):
        known = 0
        for i in range(offsets[d], offsets[d + 1]):
            known += rows[ids[i]] >= 0
            if known == 2:
                return True
    return False
