/* Dividing a text into shards that can be counted and smoothed apart from each other.
 *
 * A place is a word or a sentence's end, and is routed by the words before it, the nearest first.
 * So a shard holds all that follows each of its contexts, and each longer context that ends the
 * same way. A context too frequent for one shard is a hub, and divides its places by one word more.
 * The empty context is hub 0. Routes number the hubs first, and then the shards.
 *
 * One mark, FE_END, stands between sentences: in a context it means <s>. */
#ifndef FE_NGRAM_ROUTES_H
#define FE_NGRAM_ROUTES_H

#include "ngram/trie.h"
#include "random.h"

#define FE_NO_ROUTE UINT32_MAX
#define FE_BLOCK 2048 /* places routed together */

typedef struct {
    uint64_t key; /* its parent, which lacks its first word, and that word: parent << 32 | word */
    uint32_t length;
    uint32_t closed; /* no context is longer, so any shard may have any place */
    uint32_t first_child, children, first_shard, shards;
} fe_hub;

typedef struct {
    const fe_hub *hubs;
    uint32_t *slots; /* a hash index of the hubs but the first */
    uint32_t n_hubs, mask;
    int order;
} fe_routes;

FE_INLINE uint64_t fe_route_hash(uint64_t key) { return (key + 1) * 0x9e3779b97f4a7c15u; }

FE_INLINE uint32_t *fe_hub_slot(const fe_routes *routes, uint64_t key) {
    for (uint32_t at = fe_below(fe_route_hash(key), routes->mask + 1);; at = (at + 1) & routes->mask) {
        /* A product makes it one test: nothing predicts whether a slot is empty or holds the key. */
        uint64_t hub = routes->slots[at], differs = routes->hubs[hub].key ^ key;
        if (!FE_RARELY(hub * (uint32_t)(differs >> 32 | differs) != 0)) return routes->slots + at;
    }
}

/* The route of a hub's context with `word` before it. */
FE_INLINE uint32_t fe_step(const fe_routes *routes, uint32_t hub, uint32_t word) {
    uint64_t key = (uint64_t)hub << 32 | word;
    uint32_t child = *fe_hub_slot(routes, key);
    uint32_t shard = routes->hubs[hub].first_shard + fe_below(fe_route_hash(key), routes->hubs[hub].shards);
    return child | (shard & -(uint32_t)!child);
}

/* The route of a hub's context with `word` after it, which is itself a context. */
static inline uint32_t fe_route_after(const fe_routes *routes, const int32_t *context, int length, int32_t word) {
    if (word == FE_END) return FE_NO_ROUTE;
    uint32_t route = fe_step(routes, 0, word == FE_START ? FE_END : word);
    while (length && route < routes->n_hubs) route = fe_step(routes, route, context[--length]);
    return route;
}

/* Writes a hub's words, and returns how many they are. */
static inline int fe_hub_context(const fe_routes *routes, uint32_t hub, int32_t *context) {
    int length = 0;
    for (; hub; hub = routes->hubs[hub].key >> 32) context[length++] = (int32_t)routes->hubs[hub].key;
    return length;
}

/* Sentence d is ids[offsets[d]:offsets[d + 1]], and begins at place offsets[d] + d. */
typedef struct {
    const int32_t *ids, *rows; /* `rows` has the model's id for each of the text's */
    const int64_t *offsets;
    int64_t sentences;
} fe_text;

/* The words at the places from `at` to `end`. Those before the text are marks. */
static inline void fe_read_places(const fe_text *text, int64_t at, int64_t end, int32_t *words) {
    for (; at < 0; at++) *words++ = FE_END;
    int64_t d = 0;
    for (int64_t left = text->sentences; left > 1; left -= left / 2)
        d += text->offsets[d + left / 2] + d + left / 2 <= at ? left / 2 : 0;
    for (; at < end; d++) {
        for (int64_t stop = FE_MIN(text->offsets[d + 1] + d, end); at < stop; at++) *words++ = text->rows[text->ids[at - d]];
        if (at < end) *words++ = FE_END, at++;
    }
}

/* What a hub divides a place by. If it is closed, that is a number which no word has. */
FE_INLINE uint32_t fe_divider(uint32_t closed, int32_t before, int64_t place) {
    return ((1u << 31 | (uint32_t)(place >> 6)) & -closed) | (before & (closed - 1));
}

/* For `count` places from `first`: their words, after the `order` before them, and their shards. */
static inline void fe_route_places(const fe_routes *shared, const fe_text *text, int64_t first, int count,
                                   int32_t *words, uint32_t *shards) {
    const fe_routes routes = *shared;
    uint16_t open[FE_BLOCK];
    fe_read_places(text, first - routes.order, first + count, words);
    const int32_t *before = words + routes.order - 1;
    int left = 0;
    for (int i = 0; i < count; i++) shards[i] = fe_step(&routes, 0, fe_divider(routes.order == 1, before[i], first + i));
    for (int i = 0; i < count; i++) open[left] = (uint16_t)i, left += shards[i] < routes.n_hubs;
    for (before--; left; before--) {
        for (int j = 0, i; j < left; j++)
            i = open[j], shards[i] = fe_step(&routes, shards[i], fe_divider(routes.hubs[shards[i]].closed, before[i], first + i));
        count = left, left = 0;
        for (int j = 0; j < count; j++) open[left] = open[j], left += shards[open[j]] < routes.n_hubs;
    }
}

/* Writes each place's record, which is the `order` words that end there, at its shard's cursor. */
FE_INLINE void fe_put_records(const int32_t *words, const uint32_t *shards, int count, int order, int32_t **cursors) {
    for (int i = 0; i < count; i++) {
        int32_t *record = cursors[shards[i]];
        cursors[shards[i]] = record + order;
        fe_prefetch_write(record + FE_LINE / sizeof *record);
        for (int k = 0; k < order; k++) record[k] = words[i + 1 + k];
    }
}

#endif
