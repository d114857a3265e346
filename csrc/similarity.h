#ifndef FE_SIMILARITY_H
#define FE_SIMILARITY_H

#include "dispatch.h"

/* For n rows of `size` floats, `stride` floats apart: each one's dot product with `query`, and with
 * itself. A scan is bound by memory, so the norms cost nothing here and need no cache. */
FE_KERNEL(void, fe_scan_rows, (const float *rows, int64_t n, int64_t stride, int size, const float *query,
                               float *dots, float *squares))
#define fe_scan_rows(isa, ...) FE_CALL(fe_scan_rows, isa, __VA_ARGS__)

/* Turns sums of squares into what dot products are multiplied by. Returns 0 if one is not finite. */
FE_KERNEL(int, fe_scales, (const float *squares, int n, int cosine, float *scales))
#define fe_scales(isa, ...) FE_CALL(fe_scales, isa, __VA_ARGS__)

/* Offers items first, first + 1, ... to a heap (best.h), with the scores dots[i] * scales[i]. */
FE_KERNEL(void, fe_offer_all, (uint64_t *heap, int64_t topn, const float *dots, const float *scales,
                               int64_t first, int64_t n))
#define fe_offer_all(isa, ...) FE_CALL(fe_offer_all, isa, __VA_ARGS__)

#define FE_PANEL 64 /* queries that are scored together */

/* Items first, first + 1, ..., and what their dot products are multiplied by. */
typedef struct {
    const float **rows;
    const float *scales;
    int64_t first;
    int n, size;
} fe_items;

/* Offers every item to the heaps (best.h) of up to FE_PANEL queries. Number k of query q is
 * panel[k * FE_PANEL + q]. No score is stored unless it enters a heap. */
FE_KERNEL(void, fe_search_panel, (const fe_items *items, const float *panel, int queries, uint64_t *heaps,
                                  int64_t topn))
#define fe_search_panel(isa, ...) FE_CALL(fe_search_panel, isa, __VA_ARGS__)

#endif
