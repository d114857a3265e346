from libc.stdint cimport int64_t, uint64_t

cdef extern from "similarity.h" nogil:
    void fe_scan_rows(int isa, const float *rows, int64_t n, int64_t stride, int size,
                      const float *query, float *dots, float *squares)
    bint fe_scales(int isa, const float *squares, int n, bint cosine, float *scales)
    void fe_offer_all(int isa, uint64_t *heap, int64_t topn, const float *dots, const float *scales,
                      int64_t first, int64_t n)
    enum: FE_PANEL
    ctypedef struct fe_items:
        const float **rows
        const float *scales
        int64_t first
        int n, size
    void fe_search_panel(int isa, const fe_items *items, const float *panel, int queries,
                         uint64_t *heaps, int64_t topn)

cdef extern from "best.h" nogil:
    uint64_t fe_entry(float score, int64_t item)
    float fe_entry_score(uint64_t entry)
    void fe_replace_worst(uint64_t *heap, int64_t size, uint64_t entry)
    float fe_bar(const uint64_t *heap, int64_t next)
    float fe_offer(uint64_t *heap, int64_t size, float score, int64_t item)
