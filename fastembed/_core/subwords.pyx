"""The buckets of each key's character n-grams."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport free, malloc

from fastembed._core.job cimport Job
from fastembed._core.keys cimport KeyTable, encode_key, fe_key, fe_key_size

import numpy as np

cdef extern from "subwords.h" nogil:
    ctypedef struct fe_subwords:
        int min_n, max_n, jamo
        uint32_t bucket
    int64_t fe_spelling_room(int64_t size)
    int64_t fe_spell(const fe_subwords *how, const uint8_t *key, int64_t size, uint8_t *text)
    int64_t fe_count_grams(const fe_subwords *how, const uint8_t *text, int64_t size)
    void fe_hash_grams(const fe_subwords *how, const uint8_t *text, int64_t size, int32_t *buckets)

cdef enum:
    CHUNK_KEYS = 4096


cdef fe_subwords settings_of(subwords) except *:
    return fe_subwords(subwords.min_n, subwords.max_n, subwords.jamo, subwords.bucket)


cdef class Hasher(Job):
    """Runs twice: to count each key's n-grams, and then to hash them into their places."""

    cdef fe_subwords how
    cdef KeyTable keys
    cdef int64_t[::1] offsets
    cdef int32_t[::1] buckets
    cdef bint counting

    def __init__(self, subwords, KeyTable keys not None, int workers):
        self.how, self.keys = settings_of(subwords), keys
        Job.__init__(self, (len(keys) + CHUNK_KEYS - 1) // CHUNK_KEYS, workers)

    def hash(self):
        self.offsets = offsets = np.zeros(len(self.keys) + 1, np.int64)
        self.counting = True
        self.run()
        np.cumsum(offsets, out=offsets)
        self.buckets = buckets = np.empty(offsets[len(self.keys)], np.int32)
        self.counting = False
        self.run()
        return offsets, buckets

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t first = chunk * CHUNK_KEYS, end = min(first + CHUNK_KEYS, self.offsets.shape[0] - 1)
        cdef int64_t i, size, longest = 0
        for i in range(first, end):
            longest = max(longest, fe_key_size(&self.keys.table, i))
        cdef uint8_t *text = <uint8_t *>malloc(fe_spelling_room(longest))
        if text == NULL:
            return -1
        for i in range(first, end):
            if self.stopped:
                break
            size = fe_spell(&self.how, fe_key(&self.keys.table, i), fe_key_size(&self.keys.table, i), text)
            if self.counting:
                self.offsets[i + 1] = fe_count_grams(&self.how, text, size)
            else:
                fe_hash_grams(&self.how, text, size, &self.buckets[self.offsets[i]])
        free(text)
        return 0


def buckets_of(subwords, key):
    """For one key."""
    cdef fe_subwords how = settings_of(subwords)
    cdef bytes encoded = encode_key(key)
    if encoded is None:
        raise TypeError(f"a word must be a str or an int, not {type(key).__name__}")
    cdef bytearray text = bytearray(fe_spelling_room(len(encoded)))
    cdef int64_t size = fe_spell(&how, encoded, len(encoded), text)
    cdef bytearray buckets = bytearray(4 * fe_count_grams(&how, text, size))
    fe_hash_grams(&how, text, size, <int32_t *><char *>buckets)
    return np.frombuffer(buckets, np.int32)
