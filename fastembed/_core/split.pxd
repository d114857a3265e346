from libc.stdint cimport int32_t, int64_t, uint8_t

from fastembed._core.job cimport Job
from fastembed._core.keys cimport KeyTable, fe_table

# A module that uses these names csrc/text/split.c among its sources.
cdef extern from "text/split.h" nogil:
    ctypedef struct fe_slice:
        fe_table fresh
        int32_t *ids
        int64_t *ends
        int64_t n_ids, n_ends

    ctypedef struct fe_splitting:
        const uint8_t *in_token
        int lower_ascii

    int fe_split(const fe_table *known, fe_splitting how, const uint8_t *text, int64_t size, fe_slice *slice)
    int fe_split_closed(const fe_table *known, fe_splitting how, const uint8_t *text, int64_t size, fe_slice *slice)
    void fe_slice_free(fe_slice *slice)


cdef struct Text:
    const uint8_t *start
    int64_t size


cdef class Splitter(Job):
    cdef KeyTable keys
    cdef const uint8_t[::1] in_token
    cdef fe_splitting how
    cdef bint closed
    cdef int workers
    cdef readonly int capacity
    cdef Text *texts
    cdef fe_slice *slices
