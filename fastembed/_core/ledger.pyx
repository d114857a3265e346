"""A number for each of very many strings: the counts or the scores of phrases."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport NAN, isnan
from libc.stdlib cimport free
from libc.string cimport memcmp

from fastembed._core.keys cimport KeyTable, encode_key, fe_key, fe_key_size, fe_table_free

import numpy as np


cdef int take_key(Ledger ledger, Ledger whole, const uint8_t *key, int64_t size) except -1:
    cdef fe_string string = fe_string_of(key, size, size)
    cdef double value = NAN
    if isnan(fe_ledger_get(ledger.shards, key, size, NAN)):
        value = fe_ledger_get(whole.shards, key, size, NAN)
    if not isnan(value) and fe_ledger_add(ledger.shards, &string, 1, &value):
        raise MemoryError
    return 0


cdef class Ledger:
    def __cinit__(self):
        cdef int s
        for s in range(FE_SHARDS):
            if fe_shard_reserve(&self.shards[s], 0, 0):
                raise MemoryError

    def __init__(self, KeyTable keys=None, values=()):
        cdef const double[::1] amounts = np.ascontiguousarray(values, float)
        cdef int failed
        if keys is not None and len(keys):
            assert amounts.shape[0] == len(keys)
            with nogil:
                failed = fe_ledger_add_keys(self.shards, &keys.table, &amounts[0])
            if failed:
                raise MemoryError

    def __dealloc__(self):
        cdef int s
        for s in range(FE_SHARDS):
            fe_table_free(&self.shards[s].keys)
            free(self.shards[s].values)

    def __reduce__(self):
        return Ledger, (self.keys(), self.values())

    def __len__(self):
        cdef int64_t s, size = 0
        for s in range(FE_SHARDS):
            size += self.shards[s].keys.size
        return size

    def get(self, key):
        """The key's value, or None."""
        cdef bytes text = encode_key(key)
        cdef double value = NAN if text is None else fe_ledger_get(self.shards, text, len(text), NAN)
        return None if isnan(value) else value

    def keys(self):
        cdef KeyTable result = KeyTable()
        cdef const fe_table *table
        cdef int64_t s, i
        for s in range(FE_SHARDS):
            PyErr_CheckSignals()
            table = &self.shards[s].keys
            for i in range(table.size):
                if fe_table_append(&result.table, fe_key(table, i), fe_key_size(table, i)):
                    raise MemoryError
        return result

    def values(self):
        """In the order of `keys`."""
        cdef int s
        return np.concatenate([
            np.frombuffer((<char *>self.shards[s].values)[:8 * self.shards[s].keys.size]) for s in range(FE_SHARDS)
        ])

    def at_least(self, double floor):
        """A new ledger without the lower values."""
        cdef Ledger result = Ledger()
        cdef const fe_shard *shard
        cdef fe_string string
        cdef int64_t s, i, size
        for s in range(FE_SHARDS):
            PyErr_CheckSignals()
            shard = &self.shards[s]
            for i in range(shard.keys.size):
                if shard.values[i] >= floor:
                    size = fe_key_size(&shard.keys, i)
                    string = fe_string_of(fe_key(&shard.keys, i), size, size)
                    if fe_ledger_add(result.shards, &string, 1, &shard.values[i]):
                        raise MemoryError
        return result

    def take_parts(self, Ledger whole not None, str delimiter not None):
        """Add what `whole` has of the starts and ends of our keys, as cut at any delimiter."""
        cdef bytes key, glue = encode_key(delimiter)
        cdef const fe_table *keys
        cdef int64_t s, i, at, width = len(glue)
        for s in range(FE_SHARDS):
            PyErr_CheckSignals()
            keys = &self.shards[s].keys
            for i in range(keys.size):
                key = (<char *>fe_key(keys, i))[:fe_key_size(keys, i)]  # a copy, as the table grows
                for at in range(len(key) - width + 1):
                    if not memcmp(<char *>key + at, <char *>glue, width):
                        take_key(self, whole, key, at)
                        take_key(self, whole, <const uint8_t *>key + at + width, len(key) - at - width)

    def plus(self, Ledger other not None):
        """The sum, or an error and no change. It is made in place, in the larger of the two."""
        cdef Ledger large = self, small = other
        cdef const fe_table *keys
        cdef int s
        if len(large) < len(small):
            large, small = small, large
        if large.readers:
            large = large.at_least(-np.inf)
        for s in range(FE_SHARDS):
            keys = &small.shards[s].keys
            if fe_shard_reserve(&large.shards[s], keys.size, keys.offsets[keys.size]):
                raise MemoryError
        for s in range(FE_SHARDS):
            fe_ledger_add_keys(large.shards, &small.shards[s].keys, small.shards[s].values)
        return large
