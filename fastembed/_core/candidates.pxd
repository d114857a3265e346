from libc.stdint cimport int32_t, int64_t, uint8_t

from fastembed._core.job cimport Job
from fastembed._core.keys cimport KeyTable, fe_table
from fastembed._core.ledger cimport fe_string

cdef extern from "phrases/candidates.h" nogil:
    ctypedef struct fe_text:
        const fe_table *keys
        const int32_t *ids
        const int64_t *offsets
        int64_t documents
        const uint8_t *is_connector
        const uint8_t *delimiter
        int64_t delimiter_size

    ctypedef struct fe_span:
        int64_t first, last
        double score

    ctypedef struct fe_candidates:
        uint8_t *spelling
        fe_string *strings
        int64_t count
        int64_t *shard_ends

    void fe_candidates_free(fe_candidates *found)
    int64_t fe_spell_span(const fe_text *text, const fe_span *span, fe_candidates *found)
    int fe_find_candidates(const fe_text *text, int64_t d, int64_t begin, int64_t end, fe_candidates *found, fe_span *spans)
    int fe_sort_candidates(fe_candidates *found, fe_candidates *spare)

cdef enum:
    CHUNK = 1 << 13  # tokens
    MOST_CHUNKS = 512  # in a batch


cdef class Batches(Job):
    cdef fe_text text
    cdef object held
    cdef readonly object is_connector
    cdef readonly int64_t begin, end
    cdef int64_t tokens
    cdef int workers
    cdef const int64_t[::1] following  # for each chunk, the document after the one that it begins in
    cdef fe_candidates *found  # for each thread, its own and a spare

    cdef fe_candidates *find(self, int64_t chunk, int thread, fe_span *spans) noexcept nogil
