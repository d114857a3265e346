"""From keys to rows and vectors, for calls so short that Python's own work would be most of them."""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.float cimport FLT_MAX
from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from fastembed._core.keys cimport KeyTable, encode_key, fe_table_find

import numpy as np

cdef extern from "dot.h" nogil:
    double fe_dot(const float *a, const float *b, int64_t size)

NOT_FINITE = "a vector holds NaN or infinity, or is too long for float32"

cdef object empty = np.empty, ndarray = np.ndarray, FLOAT32 = np.dtype(np.float32)
cdef tuple INTEGERS = (int, np.integer)


cdef struct Rows:
    float *data
    Py_ssize_t count, size


cdef Rows rows_of(array) except *:
    """A float32 vector or matrix, which the caller must keep alive."""
    cdef Py_buffer view
    cdef Rows rows
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef bint sound = view.itemsize == 4 and 1 <= view.ndim <= 2
    if sound:
        rows = Rows(<float *>view.buf, view.shape[0] if view.ndim == 2 else 1, view.shape[view.ndim - 1])
    PyBuffer_Release(&view)
    if not sound:
        raise ValueError("vectors must be rows of float32")
    return rows


cdef double length_of(const float *vector, Py_ssize_t size) except -1:
    cdef double square = fe_dot(vector, vector, size)
    if not square <= FLT_MAX:
        raise ValueError(NOT_FINITE)
    return sqrt(square)


cdef int copy(const float *vector, Py_ssize_t size, bint to_unit, float *out) except -1:
    cdef double length = length_of(vector, size), scale = 1 / length if length else 1
    cdef Py_ssize_t k
    if to_unit:
        for k in range(size):
            out[k] = <float>(vector[k] * scale)
    else:
        memcpy(out, vector, 4 * size)
    return 0


cdef class Finder:
    """The quick part of `KeyIndex`. It has a table, or else a list and a dict."""

    cdef public KeyTable _table
    cdef public object _keys, _rows, _has_integers

    cdef Py_ssize_t size(self) except -1:
        return len(self._keys) if self._table is None else self._table.table.size

    cdef Py_ssize_t exactly(self, key) except? -2:
        if self._table is None:
            return self._rows.get(key, -1)
        cdef bytes text = encode_key(key)
        return -1 if text is None else fe_table_find(self._table.indexed(), text, len(text))

    cdef Py_ssize_t row_of(self, key) except -2:
        cdef Py_ssize_t row = self.exactly(key)
        if row >= 0:
            return row
        if isinstance(key, str) or not isinstance(key, INTEGERS) or not 0 <= key < self.size():
            return -1
        if self._has_integers is None:
            self._has_integers = self._any_integers()
        return -1 if self._has_integers or not isinstance(self.key_at(key), str) else key

    cdef object key_at(self, Py_ssize_t row):
        if not 0 <= row < self.size():
            raise IndexError(f"no key {row} among {self.size()}")
        return self._keys[row] if self._table is None else self._table.key(row)

    def __len__(self):
        return self.size()

    def find(self, key):
        """The key's row, or -1. Where no key is an integer, an integer is a row, as in gensim."""
        return self.row_of(key)

    def row(self, key):
        """As `find`, but an unknown key is an error."""
        cdef Py_ssize_t row = self.row_of(key)
        if row < 0:
            raise self.error_for(key)
        return row


cdef class Lookup:
    """The quick part of `Contents`. A *term* is a key, or a vector that is taken as it is."""

    cdef public Finder index
    cdef public object array
    cdef public bint diverged, infers

    cdef object trusted(self, Rows *rows):
        """The matrix, which must be kept alive while `rows` is used."""
        array = self.array
        rows[0] = rows_of(array)
        if self.diverged or rows.count != self.index.size():
            array = self.matrix()
            rows[0] = rows_of(array)
        return array

    cdef object locate(self, Rows rows, term, Py_ssize_t *row, const float **vector):
        """Sets a term's row, or -1, and its vector. What is returned must be kept alive."""
        row[0] = -1 if isinstance(term, ndarray) else self.index.row_of(term)
        if row[0] >= rows.count:
            raise ValueError(f"key_to_index gives {term!r} the row {row[0]}, and there are {rows.count}")
        if row[0] >= 0:
            vector[0] = rows.data + row[0] * rows.size
            return None
        made = np.asarray(term, FLOAT32, "C") if isinstance(term, ndarray) else self.infer(term)
        if made.shape != (rows.size,):
            raise ValueError(f"expected a vector of {rows.size} numbers, not shape {made.shape}")
        vector[0] = rows_of(made).data
        return made

    cdef bint has(self, key) except -1:
        return self.index.row_of(key) >= 0 or (self.infers and isinstance(key, str))

    def knows(self, key):
        """Whether the key has a vector, of its own or inferred."""
        return self.has(key)

    def vector(self, key, bint norm):
        """A read-only copy, at length 1 if `norm`."""
        cdef Rows rows
        cdef Py_ssize_t row
        cdef const float *vector
        matrix = self.trusted(&rows)
        made = self.locate(rows, key, &row, &vector)
        result = empty(rows.size, FLOAT32)
        copy(vector, rows.size, norm, rows_of(result).data)
        result.setflags(False)
        return result

    def stack(self, terms, bint norm):
        """A vector for each term, at length 1 for a key if `norm`; and each term's row, or -1."""
        cdef Rows rows
        cdef Py_ssize_t row
        cdef const float *vector
        cdef list found = [], listed = list(terms)
        matrix = self.trusted(&rows)
        result = empty((len(listed), rows.size), FLOAT32)
        cdef float *out = rows_of(result).data
        for term in listed:
            made = self.locate(rows, term, &row, &vector)
            copy(vector, rows.size, norm and not isinstance(term, ndarray), out)
            out += rows.size
            found.append(row)
        return result, found

    def total(self, terms, weights, bint norm, bint skip_unknown, bint divide):
        """The weighted sum of what `stack` gives, perhaps over the sum of the weights' sizes."""
        cdef Rows rows
        cdef Py_ssize_t row, k, i = -1
        cdef const float *vector
        cdef double weight, length, weighed = 0
        cdef list found = []
        matrix = self.trusted(&rows)
        cdef bytearray room = bytearray(8 * rows.size)
        cdef double *sums = <double *><char *>room
        for term in terms:
            i += 1
            if skip_unknown and not isinstance(term, ndarray) and not self.has(term):
                continue
            made = self.locate(rows, term, &row, &vector)
            weight = 1 if weights is None else weights[i]
            weighed += fabs(weight)
            if norm and not isinstance(term, ndarray):
                length = length_of(vector, rows.size)
                weight /= length if length else 1
            for k in range(rows.size):
                sums[k] += weight * vector[k]
            found.append(row)
        result = empty(rows.size, FLOAT32)
        cdef float *out = rows_of(result).data
        weight = 1 / weighed if divide and weighed else 1
        for k in range(rows.size):
            out[k] = <float>(weight * sums[k])
        length_of(out, rows.size)
        return result, found

    def cosine(self, first, second):
        """Of two terms; 0 if either is a zero vector."""
        cdef Rows rows
        cdef Py_ssize_t row
        cdef const float *a
        cdef const float *b
        matrix = self.trusted(&rows)
        made = self.locate(rows, first, &row, &a), self.locate(rows, second, &row, &b)
        cdef double lengths = length_of(a, rows.size) * length_of(b, rows.size)
        return fe_dot(a, b, rows.size) / lengths if lengths else 0.0


def unit(vectors):
    """A vector, or each row of a matrix, at length 1; a zero vector stays zero."""
    source = np.asarray(vectors, FLOAT32, "C")
    result = empty(source.shape, FLOAT32)
    cdef Rows rows = rows_of(source), out = rows_of(result)
    cdef Py_ssize_t i
    for i in range(rows.count):
        copy(rows.data + i * rows.size, rows.size, True, out.data + i * rows.size)
    return result
