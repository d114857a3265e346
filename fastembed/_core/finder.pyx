# cython: binding=False, always_allow_keywords=False
"""From keys to rows, and back."""

from libc.stdint cimport int64_t, uint8_t

from fastembed._core.keys cimport encode_key, fe_table_find

import numpy as np

cdef extern from "Python.h":
    const char *PyUnicode_AsUTF8AndSize(object text, Py_ssize_t *size)
    void PyErr_Clear()

cdef tuple INTEGERS = (int, np.integer)


cdef class Finder:
    """The quick part of `KeyIndex`. It has a table, or else a list and a dict."""

    cdef Py_ssize_t size(self) except -1:
        return len(self._keys) if self._table is None else self._table.table.size

    cdef Py_ssize_t exactly(self, key) except? -2:
        if self._table is None:
            return self._rows.get(key, -1)
        cdef Py_ssize_t size
        cdef const char *utf8
        if isinstance(key, str):  # which most often has its bytes at hand
            utf8 = PyUnicode_AsUTF8AndSize(key, &size)
            if utf8 != NULL:
                return fe_table_find(self._table.indexed(), <const uint8_t *>utf8, size)
            PyErr_Clear()
        cdef bytes text = encode_key(key)
        return -1 if text is None else fe_table_find(self._table.indexed(), text, len(text))

    cdef Py_ssize_t row_of(self, key) except -2:
        if isinstance(key, str) or not isinstance(key, INTEGERS):
            return max(-1, self.exactly(key))
        if self._has_integers is None:
            self._has_integers = self._any_integers()
        if self._has_integers:
            return max(-1, self.exactly(key))
        cdef Py_ssize_t row = -1 if self._table is not None else self.exactly(key)
        if row < 0 and 0 <= key < self.size() and (self._table is not None or isinstance(self._keys[key], str)):
            return key
        return max(-1, row)

    cdef object key_at(self, Py_ssize_t row):
        if not 0 <= row < self.size():
            raise IndexError(f"no key {row} among {self.size()}")
        return self._keys[row] if self._table is None else self._table.key(row)

    def __len__(self):
        return self.size()

    @property
    def keys(self):
        if self._table is not None:
            self._expose()
        return self._keys

    @property
    def rows(self):
        if self._table is not None:
            self._expose()
        return self._rows

    def find(self, key):
        """The key's row, or -1. Where no key is an integer, an integer is a row, as in gensim."""
        return self.row_of(key)

    def row(self, key):
        """As `find`, but an unknown key is an error."""
        cdef Py_ssize_t row = self.row_of(key)
        if row < 0:
            raise self.error_for(key)
        return row

    def neighbours(self, const int64_t[:, ::1] rows not None, const float[:, ::1] scores not None, named, Py_ssize_t topn):
        """For each query, up to `topn` (key, score) pairs, without the rows that it `named`."""
        assert rows.shape[0] == scores.shape[0] and rows.shape[1] == scores.shape[1]
        cdef list results = [], pairs
        cdef Py_ssize_t q, i
        for q in range(rows.shape[0]):
            pairs, left_out = [], named[q]
            for i in range(rows.shape[1]):
                if len(pairs) < topn and rows[q, i] not in left_out:
                    pairs.append((self.key_at(rows[q, i]), scores[q, i]))
            results.append(pairs)
        return results
