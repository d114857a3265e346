"""The dictionary of a fastText `.bin`: each word, a zero byte, its count and its type."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr, memcpy

from fastembed._core.keys cimport FE_INTEGER, KeyTable, fe_key, fe_key_size

import numpy as np

cdef enum:
    TAIL = 10  # bytes after a word


def read_entries(bytes block not None, int64_t most):
    """Up to `most` whole entries: their words, each with its zero byte; their counts, which are -1
    for any that is not a word; and the bytes that they took."""
    cdef const uint8_t *text = block
    cdef const uint8_t *end
    cdef int64_t n = 0, used = 0, written = 0, size, filled = len(block)
    cdef bytearray words = bytearray(filled)
    result = np.empty(min(most, filled // TAIL), np.int64)
    cdef int64_t[::1] counts = result
    while n < counts.shape[0]:
        end = <const uint8_t *>memchr(text + used, 0, filled - used)
        if end == NULL or end - text + TAIL > filled:
            break
        size = end - text - used
        memcpy(<char *>words + written, text + used, size + 1)
        memcpy(&counts[n], end + 1, 8)
        if end[TAIL - 1]:
            counts[n] = -1
        n, used, written = n + 1, used + size + TAIL, written + size + 1
    return words[:written], result[:n], used


def write_entries(KeyTable keys not None, const int64_t[::1] counts not None):
    """An integer key is written as its digits."""
    assert counts.shape[0] == keys.table.size
    cdef bytearray block = bytearray(keys.table.offsets[keys.table.size] + TAIL * keys.table.size)
    cdef const uint8_t *key
    cdef int64_t i, size, used = 0
    for i in range(keys.table.size):
        key, size = fe_key(&keys.table, i), fe_key_size(&keys.table, i)
        if size and key[0] == FE_INTEGER:
            key, size = key + 1, size - 1
        memcpy(<char *>block + used, key, size)
        memcpy(<char *>block + used + size + 1, &counts[i], 8)
        used += size + TAIL
    return block[:used]
