from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from fastembed._core.documents cimport fe_documents
from fastembed._core.keys cimport KeyTable, fe_table

cdef extern from "terms/rows.h" nogil:
    ctypedef struct fe_columns:
        const int32_t *of_ids
        const fe_table *of_grams
        int64_t width

    ctypedef struct fe_sparse:
        void *data
        void *indices
        int kind, wide

    uint32_t *fe_count_rows(const fe_documents *text, fe_columns columns, int64_t first, int64_t end, int64_t *sizes)
    void fe_unpack(const uint32_t *cells, int64_t first, int64_t end, fe_sparse out)


cdef class Roles:
    cdef KeyTable stop_words
    cdef int64_t shortest
    cdef int barrier

    cdef uint8_t of(self, const uint8_t *key, int64_t size) noexcept


cdef int number_kind(dtype) except -1
