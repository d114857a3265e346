from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport int64_t, uint8_t, uint64_t

from fastembed._core.ngram_routes cimport Routes, fe_routes
from fastembed._core.ngram_trie cimport FE_MOST_ORDER

cdef extern from "ngram/shards.h" nogil:
    enum:
        FE_COUNTS_SHELF, FE_HUB_SHELF, FE_MOST_RECORDS

    ctypedef struct fe_block:
        pass

    ctypedef struct fe_followers:
        pass

    ctypedef struct fe_shards:
        fe_routes routes
        fe_followers *followers
        fe_block *blocks
        int64_t n_routes, n_words, choices
        uint64_t prune[FE_MOST_ORDER + 1]
        double discounts[FE_MOST_ORDER + 1][4]
        double k
        int kneser_ney
        void *(*take)(void *shelves, int shelf, int64_t bytes) noexcept nogil
        void *shelves


cdef class Shards:
    cdef fe_shards shards
    cdef uint8_t[::1] followers
    cdef readonly Routes routes
    cdef readonly object blocks
    cdef readonly list shelves
    cdef size_t[:, ::1] unused
    cdef PyThread_type_lock taking
    cdef object allocate, error

    cdef void restock(self, int shelf, int64_t size) noexcept
