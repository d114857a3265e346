# distutils: sources = csrc/text/split.c
"""A few short texts, counted in one call: setting up the parallel jobs would take longer."""

from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from fastembed._core.documents cimport fe_documents
from fastembed._core.keys cimport KeyTable, fe_key, fe_key_size, fe_table, fe_table_find
from fastembed._core.terms cimport Roles, fe_columns, fe_count_rows, fe_sparse, fe_unpack, number_kind
from fastembed._core.split cimport fe_slice, fe_slice_free, fe_split, fe_splitting

import numpy as np

from fastembed._core.terms import NUMBERS as _NUMBERS

cdef enum:
    MOST_TEXTS = 64
    MOST_CHARACTERS = 4096

cdef object empty = np.empty, INT32 = np.dtype(np.int32)
cdef tuple NUMBERS = _NUMBERS
cdef KeyTable NO_KEYS = KeyTable()


cdef void *start_of(array) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    cdef void *start = view.buf
    PyBuffer_Release(&view)
    return start


def are_short(documents):
    """Whether this is a list of a few short str."""
    cdef int64_t size = 0
    if type(documents) is not list or not 0 < len(documents) <= MOST_TEXTS:
        return False
    for document in documents:
        if type(document) is not str:
            return False
        size += len(document)
    return size <= MOST_CHARACTERS


cdef class ShortCounter:
    """Counts `terms` in blocks of lines, or with no `in_token`, of framed tokens."""

    cdef KeyTable terms
    cdef Roles roles
    cdef const uint8_t[::1] in_token
    cdef fe_splitting how
    cdef int64_t least, most
    cdef bint spaced

    def __cinit__(self, KeyTable terms not None, Roles roles not None, int64_t least, int64_t most, bint spaced,
                  const uint8_t[::1] in_token, bint lower_ascii):
        self.terms, self.roles, self.least, self.most, self.spaced = terms, roles, least, most, spaced
        if in_token is not None:
            assert in_token.shape[0] == 0x110000
            self.in_token, self.how.in_token = in_token, &in_token[0]
        self.how.lower_ascii = lower_ascii

    def count(self, bytes block not None, dtype):
        """The data, indices and row offsets of the matrix."""
        cdef fe_slice slice
        memset(&slice, 0, sizeof(slice))
        try:
            if fe_split(NO_KEYS.indexed(), self.how, block, len(block), &slice):
                raise MemoryError
            return self.count_slice(&slice, dtype)
        finally:
            fe_slice_free(&slice)

    cdef count_slice(self, fe_slice *slice, dtype):
        cdef const fe_table *units = &slice.fresh
        cdef const fe_table *terms = self.terms.indexed()
        cdef int64_t i, rows = slice.n_ends
        if rows > MOST_TEXTS:
            raise ValueError(f"{rows:,} texts are not a few")
        cdef int64_t[MOST_TEXTS + 1] offsets, sizes
        cdef int32_t *of_ids = <int32_t *>malloc(5 * units.size + 1)
        if of_ids == NULL:
            raise MemoryError
        cdef uint8_t *roles = <uint8_t *>(of_ids + units.size)
        for i in range(units.size):
            roles[i] = self.roles.of(fe_key(units, i), fe_key_size(units, i))
            of_ids[i] = -1 if roles[i] or self.least > 1 else fe_table_find(terms, fe_key(units, i), fe_key_size(units, i))
        for i in range(slice.n_ids):
            slice.ids[i] = ~slice.ids[i]
        offsets[0] = 0
        for i in range(rows):
            offsets[i + 1] = slice.ends[i]
        cdef fe_documents text = fe_documents(slice.ids, &offsets[0], units, roles, max(2, self.least), self.most, self.spaced)
        cdef fe_columns columns = fe_columns(of_ids, NULL, terms.size)
        if self.most > 1:
            columns.of_grams = terms
        cdef uint32_t *cells = fe_count_rows(&text, columns, 0, rows, sizes)
        free(of_ids)
        if cells == NULL:
            raise MemoryError
        try:
            return as_arrays(cells, sizes, rows, dtype)
        finally:
            free(cells)


cdef as_arrays(const uint32_t *cells, const int64_t *sizes, int64_t rows, dtype):
    cdef int kind = number_kind(dtype)
    starts = empty(rows + 1, INT32)
    cdef int32_t *indptr = <int32_t *>start_of(starts)
    cdef int64_t row
    indptr[0] = 0
    for row in range(rows):
        indptr[row + 1] = indptr[row] + sizes[row]
    values, columns = empty(indptr[rows], NUMBERS[kind]), empty(indptr[rows], INT32)
    fe_unpack(cells, 0, indptr[rows], fe_sparse(start_of(values), start_of(columns), kind, False))
    return values if dtype is NUMBERS[kind] else values.astype(dtype, copy=False), columns, starts
