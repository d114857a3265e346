from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

cdef extern from "ngram/routes.h" nogil:
    ctypedef struct fe_hub:
        uint64_t key

    ctypedef struct fe_routes:
        const fe_hub *hubs
        uint32_t *slots
        uint32_t n_hubs, mask
        int order


cdef class Routes:
    cdef fe_routes routes
    cdef uint32_t[::1] slots
    cdef readonly object hubs
    cdef readonly int order
    cdef readonly int64_t size
