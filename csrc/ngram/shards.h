/* What is known of each route (routes.h) while a model is made. */
#ifndef FE_NGRAM_SHARDS_H
#define FE_NGRAM_SHARDS_H

#include <stdlib.h>
#include <string.h>

#include "ngram/routes.h"

/* A tally is a count, shifted past these flags. */
enum { FE_OPENS = 1 /* the first of its context */, FE_PRUNED = 2, FE_FLAGS = 2 };
#define FE_MOST_RECORDS (1 << (32 - FE_FLAGS - 1)) /* in a shard */

/* The cells of a node. The highest order has no route. */
enum { FE_SUFFIX, FE_TALLY, FE_ROUTE };   /* once counted; the suffix is a node of the order below */
enum { FE_WORD, FE_PROBABILITY };         /* once smoothed, when the pruned are gone */

#define FE_LAST 0x80000000u /* in a word: it is the last of its context */
#define FE_STRIDE 32

/* One route's n-grams of one length, in the order of the trie. */
typedef struct {
    uint32_t *nodes;
    /* Until it is smoothed, whether each context is kept; and then its weight, negated if it has no nodes. */
    float *weights;
    uint32_t *starts; /* once smoothed, the first node of every FE_STRIDE-th context */
    int64_t n_nodes, n_contexts;
    int64_t rare[4]; /* how many counts are 1, 2, 3 and 4 */
} fe_block;

typedef struct {
    uint64_t raw, adjusted; /* occurrences; and distinct words before, where Kneser-Ney counts those */
} fe_counts;

/* The words that follow a hub's context: all of them for the hub, or those in one of its shards. */
typedef struct {
    int32_t *words;
    fe_counts *counts;
    float *probabilities; /* only for a hub; no logarithms */
    int64_t size;
} fe_followers;

typedef struct {
    fe_routes routes;
    fe_followers *followers; /* by route */
    fe_block *blocks;        /* by length, then route */
    int64_t n_routes, n_words, choices;
    uint64_t prune[FE_MOST_ORDER + 1]; /* by length */
    double discounts[FE_MOST_ORDER + 1][4], k;
    int kneser_ney;
    /* Memory that outlasts a call, or NULL. What is on one shelf is given back together. */
    void *(*take)(void *shelves, int shelf, int64_t bytes);
    void *shelves;
} fe_shards;

/* Besides these, the blocks of length n are on shelf FE_HUB_SHELF + n. */
enum { FE_COUNTS_SHELF, FE_HUB_SHELF };

FE_INLINE fe_block *fe_block_of(const fe_shards *shards, int length, uint32_t route) {
    return shards->blocks + (length - 1) * shards->n_routes + route;
}

FE_INLINE int fe_cells(const fe_shards *shards, int length) { return FE_ROUTE + (length < shards->routes.order); }

/* Here and in the headers that follow, -1 means out of memory. */
static inline int fe_make_block(const fe_shards *shards, int length, uint32_t route, int64_t nodes, int64_t contexts) {
    int64_t head = contexts + 2 + contexts / FE_STRIDE;
    uint32_t *room = shards->take(shards->shelves, FE_HUB_SHELF + length, (head + nodes * fe_cells(shards, length)) * sizeof *room);
    if (!room) return -1;
    *fe_block_of(shards, length, route) = (fe_block){room + head, (float *)room, room + contexts, nodes, contexts, {0}};
    return 0;
}

static inline int fe_make_followers(const fe_shards *shards, uint32_t route, int64_t size) {
    int hub = route < shards->routes.n_hubs;
    int32_t *words = shards->take(shards->shelves, FE_HUB_SHELF, (1 + hub) * size * sizeof *words);
    fe_counts *counts = shards->take(shards->shelves, hub ? FE_HUB_SHELF : FE_COUNTS_SHELF, size * sizeof *counts);
    if (!words || !counts) return -1;
    shards->followers[route] = (fe_followers){words, counts, (float *)(words + size), size};
    return 0;
}

/* The last place in a list, from `from` on, whose word is at most `word`; or `from`. */
static inline int64_t fe_gallop(const fe_followers *list, int64_t from, int32_t word) {
    int64_t size = 4;
    while (from + size < list->size && list->words[from + size] <= word) from += size, size *= 4;
    for (size = FE_MIN(size, list->size - from); size > 1; size -= size / 2) from += list->words[from + size / 2] <= word ? size / 2 : 0;
    return from;
}

#define FE_DIGIT 11 /* most bits sorted in one pass */

/* A stable sort by the top halves, which are words. Returns whichever array holds the result. */
static inline uint64_t *fe_sort_by_word(uint64_t *items, uint64_t *spare, int64_t n, int64_t words) {
    int bits = 1;
    while ((words - 1) >> bits) bits++;
    int passes = (bits + FE_DIGIT - 1) / FE_DIGIT, digit = (bits + passes - 1) / passes;
    uint32_t starts[3][1 << FE_DIGIT], mask = (1u << digit) - 1;
    for (int pass = 0; pass < 3; pass++) memset(starts[pass], 0, sizeof(uint32_t) << digit);
    for (int64_t i = 0; i < n; i++) {
        uint32_t word = items[i] >> 32;
        starts[0][word & mask]++;
        if (passes > 1) starts[1][word >> digit & mask]++;
        if (passes > 2) starts[2][word >> 2 * digit]++;
    }
    for (int pass = 0, shift = 32; pass < passes; pass++, shift += digit) {
        uint32_t *next = starts[pass];
        for (uint32_t d = 0, at = 0; d <= mask; d++) at += next[d], next[d] = at - next[d];
        for (int64_t i = 0; i < n; i++) spare[next[items[i] >> shift & mask]++] = items[i];
        uint64_t *sorted = spare;
        spare = items, items = sorted;
    }
    return items;
}

#endif
