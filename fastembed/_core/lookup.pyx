# cython: binding=False, always_allow_keywords=False
"""From keys to vectors, for calls so short that Python's own work would be most of them."""

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from libc.math cimport fabs
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from fastembed._core.finder cimport Finder
from fastembed._core.job cimport Job

import numpy as np

cdef extern from "dot.h" nogil:
    double fe_dot(const float *a, const float *b, int64_t size)
    double fe_length(const float *vector, int64_t size)
    void fe_to_unit(const float *vector, int64_t size, double length, float *out)

cdef extern from "Python.h":
    Py_ssize_t Py_REFCNT(PyObject *value)
    # Under the stable ABI, Cython's own calls would build a tuple.
    object call "PyObject_CallFunctionObjArgs"(object function, object first, object second, void *end)

NOT_FINITE = "a vector holds NaN or infinity, or is too long for float32"

cdef object empty = np.empty, ndarray = np.ndarray, FLOAT32 = np.dtype(np.float32)
cdef object set_flags = np.ndarray.setflags
cdef tuple INTEGERS = (int, np.integer)

cdef enum:
    CHUNK_FLOATS = 1 << 17

cdef struct Rows:
    float *data
    Py_ssize_t count, size, stride


cdef Rows rows_of(array) except *:
    """A float32 vector or matrix, which the caller must keep alive. Rows may have gaps between them."""
    cdef Py_buffer view
    cdef Rows rows
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef bint sound = view.itemsize == 4 and 1 <= view.ndim <= 2
    if sound:
        rows.data, rows.size, rows.stride = <float *>view.buf, view.shape[view.ndim - 1], view.strides[0] // 4
        rows.count = view.shape[0] if view.ndim == 2 else 1
        sound = view.strides[view.ndim - 1] == 4 or rows.size <= 1 or not rows.count
    PyBuffer_Release(&view)
    if not sound:
        raise ValueError("vectors must be rows of float32")
    return rows


cdef inline bint is_array(value) noexcept:
    return PyObject_TypeCheck(value, <PyTypeObject *>ndarray)


cdef double length_of(const float *vector, Py_ssize_t size) except -1:
    cdef double length = fe_length(vector, size)
    if length < 0:
        raise ValueError(NOT_FINITE)
    return length


cdef int copy(const float *vector, Py_ssize_t size, bint to_unit, float *out) except -1:
    cdef double length = length_of(vector, size)
    if to_unit:
        fe_to_unit(vector, size, length, out)
    else:
        memcpy(out, vector, 4 * size)
    return 0


cdef class Lookup:
    """The quick part of `Contents`. A *term* is a key, or a vector that is taken as it is."""

    cdef public Finder index
    cdef object held
    cdef public bint diverged, infers
    cdef public object sketch
    cdef public Py_ssize_t searches

    @property
    def array(self):
        """Whoever takes it may write to it, so the sketch is dropped."""
        self.sketch, self.searches = None, 0
        return self.held

    @array.setter
    def array(self, array):
        self.sketch, self.searches, self.held = None, 0, array

    @property
    def size(self):
        return rows_of(self.held).size

    def borrow(self):
        """`matrix()`, for a caller that neither writes to it nor keeps it. The sketch stays."""
        cdef Rows rows
        return self.trusted(&rows)

    def keep(self, sketch):
        """Keeps a sketch if the array's memory can be reached only through `array`, and says so."""
        cdef PyObject *owner = <PyObject *>self.held  # views and buffers hold references to their owner
        while Py_REFCNT(owner) == 1 and is_array(<object>owner):
            base = (<object>owner).base
            if base is None and not (<object>owner).flags.owndata:
                return False
            owner = <PyObject *>base
            base = None
        is_private = owner == <PyObject *>None or (Py_REFCNT(owner) == 1 and type(<object>owner) in (bytes, bytearray))
        if is_private and self.held.flags.c_contiguous:
            self.sketch = sketch
        return self.sketch is sketch

    cdef object trusted(self, Rows *rows):
        """The matrix, which must be kept alive while `rows` is used."""
        array = self.held
        rows[0] = rows_of(array)
        if self.diverged or rows.count != self.index.size():
            array = self.matrix()
            rows[0] = rows_of(array)
        return array

    cdef object locate(self, Rows rows, term, Py_ssize_t *row, const float **vector):
        """Sets a term's row, or -1, and its vector. What is returned must be kept alive."""
        row[0] = -1 if is_array(term) else self.index.row_of(term)
        if row[0] >= rows.count:
            raise ValueError(f"key_to_index gives {term!r} the row {row[0]}, and there are {rows.count}")
        if row[0] >= 0:
            vector[0] = rows.data + row[0] * rows.stride
            return None
        made = np.asarray(term, FLOAT32, "C") if is_array(term) else self.infer(term)
        if made.shape != (rows.size,):
            raise ValueError(f"expected a vector of {rows.size} numbers, not shape {made.shape}")
        vector[0] = rows_of(made).data
        return made

    cdef bint has(self, key) except -1:
        return (self.infers and isinstance(key, str)) or self.index.row_of(key) >= 0

    def knows(self, key):
        """Whether the key has a vector, of its own or inferred."""
        return self.has(key)

    def get(self, keys):
        """The vector of a key, or a matrix for a list of keys."""
        is_one = isinstance(keys, str) or isinstance(keys, INTEGERS)
        return self.one(keys, False) if is_one else self.stack(keys, False)[0]

    def vector(self, key, bint norm):
        return self.one(key, norm)

    cdef object one(self, key, bint norm):
        """A read-only copy, at length 1 if `norm`."""
        cdef Rows rows
        cdef Py_ssize_t row
        cdef const float *vector
        matrix = self.trusted(&rows)
        made = self.locate(rows, key, &row, &vector)
        result = call(empty, rows.size, FLOAT32, NULL)
        copy(vector, rows.size, norm, rows_of(result).data)
        call(set_flags, result, False, NULL)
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
            copy(vector, rows.size, norm and not is_array(term), out)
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
            if skip_unknown and not is_array(term) and not self.has(term):
                continue
            made = self.locate(rows, term, &row, &vector)
            weight = 1 if weights is None else weights[i]
            weighed += fabs(weight)
            if norm and not is_array(term):
                length = length_of(vector, rows.size)
                weight /= length if length else 1
            for k in range(rows.size):
                sums[k] += weight * vector[k]
            found.append(row)
        result = call(empty, rows.size, FLOAT32, NULL)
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


cdef class Units(Job):
    """Writes a vector, or each row of a matrix, at length 1. `out` may be `vectors`."""

    cdef object arrays
    cdef Rows rows, out
    cdef readonly bint not_finite

    def __init__(self, vectors, out, int workers):
        self.arrays, self.rows, self.out = (vectors, out), rows_of(vectors), rows_of(out)
        assert self.rows.count == self.out.count and self.rows.size == self.out.size
        Job.__init__(self, 1 + self.rows.count * self.rows.size // CHUNK_FLOATS, workers, True)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t i, size = self.rows.size
        cdef double length
        for i in range(self.rows.count * chunk // self.chunks, self.rows.count * (chunk + 1) // self.chunks):
            length = fe_length(self.rows.data + i * self.rows.stride, size)
            if length < 0:
                self.not_finite = True
            fe_to_unit(self.rows.data + i * self.rows.stride, size, length, self.out.data + i * self.out.stride)
        return 0
