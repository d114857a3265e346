/* Weaving the smoothed blocks of one length into a level of the trie.
 *
 * A block lists its contexts in the trie's order. So the children of each node of the level below
 * are simply the next ones on that node's route, and nothing is compared. */
#ifndef FE_NGRAM_WEAVE_H
#define FE_NGRAM_WEAVE_H

#include <math.h>

#include "ngram/shards.h"

typedef struct {
    const uint32_t *node;
    const float *weight;
} fe_cursor;

typedef struct {
    uint32_t *parent_routes; /* each is replaced by the bits of its node's backoff */
    void *starts;
    int wide;
    float childless; /* the weight of a context that nothing follows */
    int32_t *words;
    float *probabilities;
    uint32_t *routes; /* NULL at the highest order */
} fe_weaving;

/* The values are 0 or normal. With no branch or call, it is vectorized, and the same everywhere. */
static inline void fe_to_logarithms(void *values, int64_t n) {
    for (char *at = values; at < (char *)values + n * sizeof(float); at += sizeof(float)) {
        int32_t bits, never;
        float x;
        memcpy(&bits, at, sizeof bits);
        int32_t zero = -(bits == 0), exponent = (bits - 0x3f3504f3) >> 23; /* x is near 1, by a factor of √2 */
        bits -= exponent * (1 << 23);
        memcpy(&x, &bits, sizeof x);
        float s = (x - 1) / (x + 1), t = s * s;
        x = exponent * 0.301029996f + s * (0.868588964f + t * (0.289529655f + t * (0.173717793f + t * (0.124084138f + t * 0.0965098849f))));
        memcpy(&bits, &x, sizeof bits);
        memcpy(&never, &(float){FE_NEVER}, sizeof never);
        bits = (bits & ~zero) | (never & zero);
        memcpy(at, &bits, sizeof bits);
    }
}

/* Sets each route's cursor past so many contexts, and returns how many nodes those have in all. */
static inline int64_t fe_seek(const fe_shards *shards, int length, const int64_t *skipped, fe_cursor *cursors) {
    int64_t nodes = 0, cells = fe_cells(shards, length);
    for (uint32_t route = 0; route < shards->n_routes; route++) {
        const fe_block *block = fe_block_of(shards, length, route);
        if (!block->nodes) continue;
        int64_t at = block->starts[skipped[route] / FE_STRIDE];
        for (int64_t i = skipped[route] / FE_STRIDE * FE_STRIDE; i < skipped[route]; i++)
            for (uint32_t ended = signbit(block->weights[i]); !ended; at++) ended = block->nodes[at * cells + FE_WORD] & FE_LAST;
        cursors[route] = (fe_cursor){block->nodes + at * cells, block->weights + skipped[route]};
        nodes += at;
    }
    return nodes;
}

FE_INLINE int64_t fe_weave_cells(fe_weaving w, int cells, fe_cursor *cursors, int64_t first, int64_t end, int64_t child) {
    for (int64_t parent = first; parent < end; parent++) {
        uint32_t route = w.parent_routes[parent];
        if (w.wide) ((uint64_t *)w.starts)[parent] = child;
        else ((uint32_t *)w.starts)[parent] = (uint32_t)child;
        float weight = w.childless;
        if (!FE_RARELY(route == FE_NO_ROUTE)) {
            fe_cursor cursor = cursors[route];
            for (uint32_t ended = signbit(*cursor.weight); !ended; cursor.node += cells, child++) {
                ended = cursor.node[FE_WORD] & FE_LAST;
                w.words[child] = cursor.node[FE_WORD] & ~FE_LAST;
                memcpy(w.probabilities + child, cursor.node + FE_PROBABILITY, sizeof(float));
                if (cells > FE_ROUTE) w.routes[child] = cursor.node[FE_ROUTE];
            }
            weight = fabsf(*cursor.weight++);
            fe_prefetch((const char *)cursor.node + FE_LINE);
            fe_prefetch((const char *)cursor.weight + FE_LINE);
            cursors[route] = cursor;
        }
        memcpy(w.parent_routes + parent, &weight, sizeof weight);
    }
    return child;
}

/* Writes the children of some parents from `child` on, and returns where they end. */
static inline int64_t fe_weave(const fe_weaving *w, fe_cursor *cursors, int64_t first, int64_t end, int64_t child) {
    int64_t stop = w->routes ? fe_weave_cells(*w, FE_ROUTE + 1, cursors, first, end, child)
                             : fe_weave_cells(*w, FE_ROUTE, cursors, first, end, child);
    fe_to_logarithms(w->parent_routes + first, end - first);
    fe_to_logarithms(w->probabilities + child, stop - child);
    return stop;
}

#endif
