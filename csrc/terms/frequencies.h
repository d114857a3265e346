/* In how many documents each id occurs. Ids are numbered as they appear, so the low ones are the common
 * ones: each thread counts those apart, and all share the counts of the rest. */
#ifndef FE_TERMS_FREQUENCIES_H
#define FE_TERMS_FREQUENCIES_H

#include "atomic.h"
#include "terms/grams.h"

#define FE_LISTED 4096 /* ids that are counted together, so that their cache misses overlap */

typedef struct {
    int64_t *own, *shared; /* counts of the ids below `common`, and of all */
    int64_t common;        /* a power of two */
    uint8_t *met; /* this thread's: for each id, whether the current document has had it */
} fe_frequencies;

/* Overwrites the list. */
static inline void fe_count_listed(fe_frequencies counts, int32_t *listed, int64_t n) {
    int64_t rare = 0;
    for (int64_t i = 0; i < n; i++) { /* no branch */
        int32_t id = listed[rare] = listed[i], is_common = id < counts.common;
        counts.own[is_common ? id : i & (counts.common - 1)] += is_common;
        rare += !is_common;
    }
    for (int64_t i = 0; i < rare; i++) {
        fe_prefetch_write(counts.shared + listed[FE_MIN(i + 16, rare - 1)]);
        fe_atomic_next(counts.shared + listed[i]);
    }
}

/* Adds documents first..end-1. Returns -1 if out of memory. */
static inline int fe_count_documents(const fe_documents *in, int64_t first, int64_t end, int64_t keys, fe_frequencies counts) {
    fe_buffer memory = {0};
    const int32_t *ids = in->ids;
    int64_t d = first;
    for (int64_t n = 0; d < end; d++) {
        int64_t start = in->offsets[d], stop = in->offsets[d + 1], before = n;
        int32_t *listed = FE_ROOM(&memory, int32_t, n + FE_MIN(stop - start, keys) + 1);
        if (!listed) break;
        for (int64_t at = start; at < stop; at++) {
            int32_t id = listed[n] = ids[at];
            n += !counts.met[id];
            counts.met[id] = 1;
        }
        for (int64_t i = before; i < n; i++) counts.met[listed[i]] = 0;
        if (n >= FE_LISTED || d + 1 == end) fe_count_listed(counts, listed, n), n = 0;
    }
    free(memory.data);
    return d == end ? 0 : -1;
}

#endif
