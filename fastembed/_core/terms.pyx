"""Document-term matrices. Callers have checked the ids, offsets and columns."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport calloc, free

from fastembed._core.documents cimport chunks_of_rows, fe_documents, first_row
from fastembed._core.job cimport Job
from fastembed._core.keys cimport KeyTable, fe_table

import numpy as np

cdef extern from "terms/rows.h" nogil:
    const uint32_t FE_REPEATED

    ctypedef struct fe_columns:
        const int32_t *of_ids
        const fe_table *of_grams
        int64_t width

    uint32_t *fe_count_rows(const fe_documents *text, fe_columns columns, int64_t first, int64_t end, int64_t *sizes)

ctypedef fused number:
    int64_t
    float
    double

cdef object empty = np.empty
cdef object INT32 = np.dtype(np.int32), INT64 = np.dtype(np.int64)
cdef tuple TYPES = (INT64, np.dtype(np.float32), np.dtype(np.float64))


cdef void unpack(const uint32_t *cells, int64_t n, int32_t *indices, number *data) noexcept nogil:
    cdef int64_t i
    cdef uint32_t repeated
    for i in range(n):
        repeated = cells[0] >= FE_REPEATED
        indices[i] = cells[0] & ~FE_REPEATED
        data[i] = 1 + ((cells[1] - 1) & -repeated)
        cells += 1 + repeated


cdef class RowCounter(Job):
    """Counts each chunk of documents apart; then, once their sizes are known, copies them into place."""

    cdef const int32_t[::1] ids, of_ids
    cdef const int64_t[::1] offsets
    cdef const uint8_t[::1] roles
    cdef KeyTable units, terms
    cdef fe_documents text
    cdef fe_columns columns
    cdef int64_t rows
    cdef uint32_t **cells
    cdef int64_t *indptr
    cdef int32_t *indices
    cdef void *data
    cdef int type

    def __init__(self, const int32_t[::1] ids not None, const int64_t[::1] offsets not None,
                 const int32_t[::1] columns, int64_t width, int workers):
        self.ids, self.offsets, self.rows = ids, offsets, offsets.shape[0] - 1
        self.text.ids, self.text.offsets, self.columns.width = &ids[0], &offsets[0], width
        if columns is not None:
            self.of_ids, self.columns.of_ids = columns, &columns[0]
        Job.__init__(self, chunks_of_rows(&offsets[0], self.rows), workers)
        self.cells = <uint32_t **>calloc(self.chunks + 1, sizeof(uint32_t *))
        if self.cells == NULL:
            raise MemoryError

    def __dealloc__(self):
        cdef int64_t chunk
        if self.cells != NULL:
            for chunk in range(self.chunks):
                free(self.cells[chunk])
        free(self.cells)

    def add_grams(self, KeyTable units not None, const uint8_t[::1] roles not None, int64_t least,
                  int64_t most, bint spaced, KeyTable terms not None):
        """Also count the n-grams that `terms` has, each in the column of its id there."""
        self.units, self.roles, self.terms = units, roles, terms
        self.text.units, self.text.roles = &units.table, &roles[0]
        self.text.least, self.text.most, self.text.spaced = least, most, spaced
        self.columns.of_grams = terms.indexed()

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t first = first_row(self.text.offsets, self.rows, chunk)
        cdef int64_t end = first_row(self.text.offsets, self.rows, chunk + 1)
        if self.cells[chunk] == NULL:
            self.cells[chunk] = fe_count_rows(&self.text, self.columns, first, end, self.indptr + 1)
            return -(self.cells[chunk] == NULL)
        cdef int64_t at = self.indptr[first], n = self.indptr[end] - at
        if self.type == 0:
            unpack(self.cells[chunk], n, self.indices + at, <int64_t *>self.data + at)
        elif self.type == 1:
            unpack(self.cells[chunk], n, self.indices + at, <float *>self.data + at)
        else:
            unpack(self.cells[chunk], n, self.indices + at, <double *>self.data + at)
        free(self.cells[chunk])
        self.cells[chunk] = NULL
        return 0

    def count(self, dtype):
        """The data, indices and row offsets of the matrix. Call it once."""
        cdef int64_t row
        starts = empty(self.rows + 1, INT64)
        cdef int64_t[::1] indptr = starts
        self.indptr, indptr[0] = &indptr[0], 0
        self.run()
        for row in range(self.rows):
            indptr[row + 1] += indptr[row]

        self.type = TYPES.index(dtype) if dtype in TYPES else 0
        values, columns = empty(indptr[self.rows], TYPES[self.type]), empty(indptr[self.rows], INT32)
        cdef int32_t[::1] indices = columns
        cdef uint8_t[::1] data = values.view(np.uint8)
        self.indices, self.data = &indices[0], &data[0]
        self.run()
        return values.astype(dtype, copy=False), columns, starts


cdef struct Seen:
    int64_t documents, latest


cdef class DocumentCounter(Job):
    """In how many documents each id occurs. Each thread counts apart."""

    cdef const int32_t[::1] ids
    cdef const int64_t[::1] offsets
    cdef int64_t[:, :, ::1] seen

    def __init__(self, const int32_t[::1] ids not None, const int64_t[::1] offsets not None, int64_t keys, int workers):
        # More threads than this would spend longer on their own arrays than on the text.
        Job.__init__(self, chunks_of_rows(&offsets[0], offsets.shape[0] - 1), min(workers, ids.shape[0] // (16 * keys + 1)))
        self.ids, self.offsets = ids, offsets
        self.seen = np.zeros((self.threads, keys, 2), np.int64)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef const int64_t *offsets = &self.offsets[0]
        cdef const int32_t *ids = &self.ids[0]
        cdef Seen *seen = <Seen *>&self.seen[thread, 0, 0]
        cdef Seen *word
        cdef int64_t d, i, rows = self.offsets.shape[0] - 1
        for d in range(first_row(offsets, rows, chunk), first_row(offsets, rows, chunk + 1)):
            for i in range(offsets[d], offsets[d + 1]):
                word = seen + ids[i]
                word.documents += word.latest != d + 1
                word.latest = d + 1
        return 0

    def count(self):
        self.run()
        return np.asarray(self.seen)[:, :, 0].sum(axis=0)
