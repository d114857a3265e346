from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from fastembed._core.keys cimport KeyTable

cdef extern from "ngram/trie.h" nogil:
    enum:
        FE_UNKNOWN, FE_START, FE_END, FE_MARKERS, FE_MOST_ORDER, FE_WINDOW
    ctypedef uint64_t fe_node
    const fe_node FE_NO_NODE
    const float FE_NEVER

    ctypedef struct fe_level:
        const int32_t *words
        const float *probabilities
        const float *backoffs
        const void *starts
        int wide
        fe_node size

    ctypedef struct fe_trie:
        fe_level levels[FE_MOST_ORDER]
        int order, flat
        float unseen

    fe_node fe_start(const fe_level *level, fe_node node)
    void fe_prefetch(const void *address)
    void fe_prefetch_write(const void *address)


cdef class Trie:
    cdef fe_trie trie
    cdef readonly KeyTable keys
    cdef readonly tuple levels
    cdef readonly object unseen
