"""Document-term matrices. Callers have checked the ids, offsets and columns."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport calloc, free

from fastembed._core.documents cimport FE_BARRIER, FE_KEPT, FE_SKIPPED, chunks_of_rows, fe_documents, first_row
from fastembed._core.job cimport Job
from fastembed._core.keys cimport KeyTable, fe_key, fe_key_size, fe_table, fe_table_expect, fe_table_find

import numpy as np

cdef extern from "terms/frequencies.h" nogil:
    ctypedef struct fe_frequencies:
        int64_t *own
        int64_t *shared
        int64_t common
        uint8_t *met

    int fe_count_documents(const fe_documents *text, int64_t first, int64_t end, int64_t keys, fe_frequencies counts)

cdef enum:
    KEYS_IN_CHUNK = 1 << 15
    COMMON = 1 << 16  # ids that each thread counts apart
    FEW_UNITS = 3  # in an n-gram; with more, a chunk of rows takes long

NUMBERS = tuple(map(np.dtype, (np.int64, np.int32, np.float32, np.float64)))  # as fe_unpack numbers them


cdef int number_kind(dtype) except -1:
    """Counts are written as this one of NUMBERS, and converted if it is not `dtype`."""
    return NUMBERS.index(dtype) if dtype in NUMBERS else dtype.itemsize <= 4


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


cdef class ColumnFinder(Job):
    """`columns` gets the id among `terms` of each kept unit, or -1."""

    cdef KeyTable terms, units
    cdef const uint8_t[::1] roles
    cdef int32_t[::1] found
    cdef readonly object columns

    def __init__(self, KeyTable terms not None, KeyTable units not None, const uint8_t[::1] roles not None, int workers):
        terms.indexed()
        Job.__init__(self, 1 + units.table.size // KEYS_IN_CHUNK, workers, brief=True)
        self.terms, self.units, self.roles = terms, units, roles
        self.found = self.columns = np.empty(units.table.size, np.int32)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef const fe_table *terms = &self.terms.table
        cdef const fe_table *units = &self.units.table
        cdef int64_t id
        for id in range(chunk * KEYS_IN_CHUNK, min((chunk + 1) * KEYS_IN_CHUNK, units.size)):
            fe_table_expect(terms, units, id)
            self.found[id] = fe_table_find(terms, fe_key(units, id), fe_key_size(units, id)) if self.roles[id] == FE_KEPT else -1
        return 0


cdef class RowCounter(Job):
    """`measure` counts each chunk of documents apart; then, their sizes being known, `fill` copies them into place."""

    cdef const int32_t[::1] ids, of_ids
    cdef const int64_t[::1] offsets
    cdef const uint8_t[::1] roles
    cdef KeyTable units, terms
    cdef fe_documents text
    cdef fe_columns columns
    cdef readonly int64_t rows, cells
    cdef uint32_t **packed
    cdef int64_t[::1] indptr
    cdef fe_sparse out

    def __init__(self, const int32_t[::1] ids not None, const int64_t[::1] offsets not None,
                 const int32_t[::1] columns, int64_t width, int workers):
        self.ids, self.offsets, self.rows = ids, offsets, offsets.shape[0] - 1
        self.text.ids, self.text.offsets, self.columns.width = &ids[0], &offsets[0], width
        if columns is not None:
            self.of_ids, self.columns.of_ids = columns, &columns[0]
        Job.__init__(self, chunks_of_rows(&offsets[0], self.rows), workers, brief=True)
        self.packed = <uint32_t **>calloc(self.chunks + 1, sizeof(uint32_t *))
        if self.packed == NULL:
            raise MemoryError

    def __dealloc__(self):
        cdef int64_t chunk
        if self.packed != NULL:
            for chunk in range(self.chunks):
                free(self.packed[chunk])
        free(self.packed)

    def add_grams(self, KeyTable units not None, const uint8_t[::1] roles not None, int64_t least,
                  int64_t most, bint spaced, KeyTable terms not None):
        """Also count the n-grams that `terms` has, each in the column of its id there."""
        self.units, self.roles, self.terms, self.brief = units, roles, terms, most <= FEW_UNITS
        self.text.units, self.text.roles = &units.table, &roles[0]
        self.text.least, self.text.most, self.text.spaced = least, most, spaced
        self.columns.of_grams = terms.indexed()

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t first = first_row(self.text.offsets, self.rows, chunk)
        cdef int64_t end = first_row(self.text.offsets, self.rows, chunk + 1)
        if self.packed[chunk] == NULL:
            self.packed[chunk] = fe_count_rows(&self.text, self.columns, first, end, &self.indptr[0] + 1)
            return -(self.packed[chunk] == NULL)
        fe_unpack(self.packed[chunk], self.indptr[first], self.indptr[end], self.out)
        free(self.packed[chunk])
        self.packed[chunk] = NULL
        return 0

    def measure(self):
        """Sets `cells`, and lets go of the text. Call it once."""
        cdef int64_t row
        self.indptr = np.zeros(self.rows + 1, np.int64)
        self.run()
        for row in range(self.rows):
            self.indptr[row + 1] += self.indptr[row]
        self.cells = self.indptr[self.rows]
        self.ids = self.of_ids = self.roles = self.units = None
        return self

    def fill(self, dtype, index):
        """The data, indices and row offsets of the matrix, the last two as `index`. Call it once."""
        cdef int kind = number_kind(dtype)
        values, columns = np.empty(self.cells, NUMBERS[kind]), np.empty(self.cells, index)
        cdef uint8_t[::1] data = values.view(np.uint8), indices = columns.view(np.uint8)
        self.out = fe_sparse(&data[0], &indices[0], kind, columns.itemsize == 8)
        self.run()
        return values.astype(dtype, copy=False), columns, np.asarray(self.indptr, index)


cdef class DocumentCounter(Job):
    """In how many documents each id occurs."""

    cdef const int32_t[::1] ids
    cdef const int64_t[::1] offsets
    cdef int64_t[::1] shared
    cdef int64_t[:, ::1] own
    cdef uint8_t[:, ::1] met

    def __init__(self, const int32_t[::1] ids not None, const int64_t[::1] offsets not None, int64_t keys, int workers):
        Job.__init__(self, chunks_of_rows(&offsets[0], offsets.shape[0] - 1), workers, brief=True)
        self.ids, self.offsets, self.shared = ids, offsets, np.zeros(keys, np.int64)
        self.own = np.zeros((self.threads, min(COMMON, 1 << int(keys).bit_length())), np.int64)
        self.met = np.zeros((self.threads, keys + 128), np.uint8)  # with a gap between threads

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef fe_documents text
        cdef int64_t rows = self.offsets.shape[0] - 1
        text.ids, text.offsets = &self.ids[0], &self.offsets[0]
        return fe_count_documents(
            &text, first_row(text.offsets, rows, chunk), first_row(text.offsets, rows, chunk + 1), self.shared.shape[0],
            fe_frequencies(&self.own[thread, 0], &self.shared[0], self.own.shape[1], &self.met[thread, 0]),
        )

    def count(self):
        self.run()
        counts = np.asarray(self.shared)
        counts[:self.own.shape[1]] = np.sum(self.own, axis=0)[:len(counts)]
        return counts
