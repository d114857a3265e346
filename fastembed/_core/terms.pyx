"""Document-term matrices. Callers have checked the ids, offsets and columns."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport calloc, free

from fastembed._core.documents cimport chunks_of_rows, fe_documents, first_row
from fastembed._core.job cimport Job
from fastembed._core.keys cimport KeyTable, fe_key, fe_key_size, fe_table_find

import numpy as np

NUMBERS = np.dtype(np.int64), np.dtype(np.float32), np.dtype(np.float64)  # as fe_unpack numbers them


cdef int number_kind(dtype) except -1:
    """Counts are written as this one of NUMBERS, and converted if it is not `dtype`."""
    return NUMBERS.index(dtype) if dtype in NUMBERS else 0


cdef class Roles:
    """Stop words and tokens of too few characters are skipped. The byte `barrier` alone is one."""

    def __cinit__(self, KeyTable stop_words not None, int64_t shortest, int barrier):
        stop_words.indexed()
        self.stop_words, self.shortest, self.barrier = stop_words, shortest, barrier

    cdef uint8_t of(self, const uint8_t *key, int64_t size) noexcept:
        cdef int64_t i, characters = 0
        if size == 1 and key[0] == self.barrier:
            return FE_BARRIER
        if size <= 4 * (self.shortest - 1):
            for i in range(size):
                characters += key[i] & 0xc0 != 0x80
            if characters < self.shortest:
                return FE_SKIPPED
        if self.stop_words.table.size and fe_table_find(&self.stop_words.table, key, size) >= 0:
            return FE_SKIPPED
        return FE_KEPT

    def of_all(self, KeyTable keys not None):
        result = np.empty(keys.table.size, np.uint8)
        cdef uint8_t[::1] roles = result
        cdef int64_t id
        for id in range(keys.table.size):
            roles[id] = self.of(fe_key(&keys.table, id), fe_key_size(&keys.table, id))
        return result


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
    cdef int kind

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
        fe_unpack(self.cells[chunk], self.indptr[first], self.indptr[end], self.indices, self.data, self.kind)
        free(self.cells[chunk])
        self.cells[chunk] = NULL
        return 0

    def count(self, dtype):
        """The data, indices and row offsets of the matrix. Call it once."""
        cdef int64_t row
        starts = np.empty(self.rows + 1, np.int64)
        cdef int64_t[::1] indptr = starts
        self.indptr, indptr[0] = &indptr[0], 0
        self.run()
        for row in range(self.rows):
            indptr[row + 1] += indptr[row]

        self.kind = number_kind(dtype)
        values, columns = np.empty(indptr[self.rows], NUMBERS[self.kind]), np.empty(indptr[self.rows], np.int32)
        cdef int32_t[::1] indices = columns
        cdef uint8_t[::1] data = values.view(np.uint8)
        self.indices, self.data = &indices[0], &data[0]
        self.threads = min(self.threads, 1 + (indptr[self.rows] >> 21))  # a team takes as long to start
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
