/* The best items so far for one query: a heap of entries, whose root is the worst. */
#ifndef FE_BEST_H
#define FE_BEST_H

#include <string.h>

#include "compiler.h"

/* A score above an item's index, coded so that a larger entry has the higher score or, in a tie,
 * the lower index. An empty place is 0. */
FE_INLINE uint64_t fe_entry(float score, int64_t item) {
    uint32_t bits;
    score += 0.0f; /* -0 ties with 0 */
    memcpy(&bits, &score, 4);
    return (uint64_t)(bits >> 31 ? ~bits : bits | 0x80000000u) << 32 | (uint32_t)~item;
}

FE_INLINE float fe_entry_score(uint64_t entry) {
    uint32_t bits = (uint32_t)(entry >> 32);
    float score;
    bits = bits >> 31 ? bits & 0x7fffffffu : ~FE_MAX(bits, 0x007fffffu); /* empty: -infinity */
    memcpy(&score, &bits, 4);
    return score;
}

/* The score that an item from `next` on must exceed to enter. */
FE_INLINE float fe_bar(const uint64_t *heap, int64_t next) {
    int wins_tie = heap[0] && (uint32_t)~next > (uint32_t)heap[0];
    uint64_t below = (uint64_t)(1 + (heap[0] >> 32 == 0x80000000u)) << 32; /* past -0 */
    return fe_entry_score(wins_tie ? heap[0] - below : heap[0]);
}

static inline void fe_replace_worst(uint64_t *heap, int64_t size, uint64_t entry) {
    int64_t at = 0;
    for (int64_t child = 1; child < size; at = child, child = 2 * child + 1) {
        child += child + 1 < size && heap[child + 1] < heap[child];
        if (heap[child] > entry) break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

/* Returns the bar for the items after this one. */
static inline float fe_offer(uint64_t *heap, int64_t size, float score, int64_t item) {
    uint64_t entry = fe_entry(score, item);
    if (entry > heap[0]) fe_replace_worst(heap, size, entry);
    return fe_bar(heap, item + 1);
}

#endif
