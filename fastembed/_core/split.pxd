from libc.stdint cimport int32_t, int64_t, uint8_t

from fastembed._core.keys cimport fe_table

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
    int fe_merge(fe_table *known, const fe_slice *slice, int32_t *ids)
    void fe_slice_free(fe_slice *slice)
