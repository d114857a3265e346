"""The string table that holds the keys of every corpus and model."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_New, PyList_SetItem
from cpython.ref cimport Py_INCREF
from cpython.unicode cimport PyUnicode_AsEncodedString, PyUnicode_DecodeUTF8
from libc.stdlib cimport free
from libc.string cimport memcpy

import numpy as np

cdef enum:
    MOST_MADE = 1 << 18
    CHECK_EVERY = 1 << 20  # keys between looks for Ctrl-C

INTEGER_MARK = FE_INTEGER

cdef tuple INTEGERS = (int, np.integer)


cdef bytes encode_key(object key):
    """A key's bytes in the table, or None if it is neither a str nor an integer."""
    if isinstance(key, str):
        return PyUnicode_AsEncodedString(key, "utf-8", "surrogatepass")
    if isinstance(key, INTEGERS) and not isinstance(key, bool):
        return b"%c%d" % (FE_INTEGER, key)
    return None


cdef class KeyTable:
    """Distinct str and int keys, numbered from 0. The hash index is built at the first lookup."""

    def __cinit__(self):
        if fe_table_reserve(&self.table, 0, 0):
            raise MemoryError

    def __init__(self, keys=()):
        cdef int64_t size
        for key in keys:
            size = self.table.size
            if self.add(key) != size:
                raise ValueError(f"the key {key!r} occurs twice")

    def __dealloc__(self):
        fe_table_free(&self.table)

    def __reduce__(self):
        return from_arrays, self.arrays()

    def __len__(self):
        return self.table.size

    def __getitem__(self, int64_t id):
        if not 0 <= id < self.table.size:
            raise IndexError(f"no key {id} among {self.table.size}")
        return self.key(id)

    cdef object key(self, int64_t id):
        cdef const char *text = <const char *>fe_key(&self.table, id)
        cdef int64_t size = fe_key_size(&self.table, id)
        if size and <uint8_t>text[0] == FE_INTEGER:
            return int(text[1:size])
        return PyUnicode_DecodeUTF8(text, size, "surrogatepass")

    cdef fe_table *indexed(self) except NULL:
        cdef int64_t distinct
        if self.table.slots == NULL:
            distinct = fe_table_index(&self.table)
            if distinct < 0:
                raise MemoryError
            if distinct < self.table.size:
                raise ValueError(f"the key {self.key(distinct)!r} occurs twice")
        return &self.table

    def drop_index(self):
        """Free the index until the next lookup. Only for a table that nothing else shares."""
        free(self.table.slots)
        self.table.slots = NULL

    def add(self, key):
        """The key's id, which is new if the key is. Only for a table that nothing else shares."""
        cdef bytes text = encode_key(key)
        if text is None:
            raise TypeError(f"a key must be a str or an int, not {type(key).__name__}: {key!r}")
        cdef int32_t id = fe_table_add(self.indexed(), text, len(text))
        if id < 0:
            raise MemoryError
        return id

    def find(self, key):
        """The key's id, or -1."""
        cdef bytes text = encode_key(key)
        return -1 if text is None else fe_table_find(self.indexed(), text, len(text))

    def find_all(self, KeyTable others not None):
        """The id here of each key of another table, or -1."""
        cdef const fe_table *table = self.indexed()
        cdef const fe_table *source = &others.table
        cdef int64_t i
        result = np.empty(source.size, np.int32)
        cdef int32_t[::1] ids = result
        for i in range(source.size):
            if (i + 1) % CHECK_EVERY == 0:
                PyErr_CheckSignals()
            fe_table_expect(table, source, i)
            ids[i] = fe_table_find(table, fe_key(source, i), fe_key_size(source, i))
        return result

    def take(self, ids, KeyTable after=None):
        """A new table of the keys with these ids, following all the keys of `after`."""
        cdef const int64_t[::1] chosen = self.checked(ids)
        cdef KeyTable result = KeyTable() if after is None else from_arrays(*after.arrays())
        cdef fe_table *table = &result.table
        cdef int64_t i, size, used = table.offsets[table.size]
        for i in range(chosen.shape[0]):
            if (i + 1) % CHECK_EVERY == 0:
                PyErr_CheckSignals()
            size = fe_key_size(&self.table, chosen[i])
            if fe_table_reserve(table, table.size + 1, used + size):
                raise MemoryError
            memcpy(table.bytes + used, fe_key(&self.table, chosen[i]), size)
            used += size
            table.size += 1
            table.offsets[table.size] = used
        return result

    def tolist(self, ids=None):
        """All keys, or those with these ids."""
        cdef int64_t i
        if ids is None:
            return [self.key(i) for i in range(self.table.size)]
        cdef const int64_t[::1] chosen = self.checked(ids)
        return [self.key(chosen[i]) for i in range(chosen.shape[0])]

    def lists(self, const int32_t[::1] ids not None, const int64_t[::1] offsets not None):
        """Yields the keys of each document, whose ids and offsets are trusted.

        Each object is made once for the keys that come first, among which are the common ones.
        """
        cdef list document, made = [None] * min(self.table.size, <int64_t>MOST_MADE)
        cdef int64_t d, i, id
        for d in range(offsets.shape[0] - 1):
            document = PyList_New(offsets[d + 1] - offsets[d])
            for i in range(offsets[d], offsets[d + 1]):
                id = ids[i]
                key = made[id] if id < MOST_MADE else self.key(id)
                if key is None:
                    key = made[id] = self.key(id)
                Py_INCREF(key)
                PyList_SetItem(document, i - offsets[d], key)
            yield document

    def checked(self, ids):
        result = np.ascontiguousarray(ids, np.int64)
        cdef const int64_t[::1] chosen = result
        cdef int64_t i
        for i in range(chosen.shape[0]):
            if not 0 <= chosen[i] < self.table.size:
                raise IndexError(f"no key {chosen[i]} among {self.table.size}")
        return result

    def arrays(self):
        """Copies of the bytes of all keys, and of the offsets between them."""
        cdef int64_t keys = self.table.size
        return (
            np.frombuffer((<char *>self.table.bytes)[:self.table.offsets[keys]], np.uint8),
            np.frombuffer((<char *>self.table.offsets)[:8 * (keys + 1)], np.int64),
        )


def from_arrays(const uint8_t[::1] text not None, const int64_t[::1] offsets not None):
    """The inverse of `KeyTable.arrays`."""
    cdef int64_t i, keys = offsets.shape[0] - 1
    cdef bint sound = keys >= 0 and offsets[0] == 0 and offsets[keys] == text.shape[0]
    for i in range(keys):
        sound &= offsets[i] <= offsets[i + 1]
    if not sound:
        raise ValueError("the offsets of the keys do not match their bytes")
    cdef KeyTable result = KeyTable()
    if fe_table_reserve(&result.table, keys, text.shape[0]):
        raise MemoryError
    memcpy(result.table.offsets, &offsets[0], 8 * (keys + 1))
    if text.shape[0]:
        memcpy(result.table.bytes, &text[0], text.shape[0])
    result.table.size = keys
    return result
