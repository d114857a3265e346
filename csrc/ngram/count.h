/* Counting the n-grams of a shard.
 *
 * If the places of all k-grams are sorted, a stable sort by the word before sorts the places of the
 * (k + 1)-grams. That also finds each one's suffix, and how many distinct words come before each
 * k-gram, which is Kneser-Ney's count. */
#ifndef FE_NGRAM_COUNT_H
#define FE_NGRAM_COUNT_H

#include "ngram/shards.h"

typedef struct {
    uint32_t record, node;
} fe_place;

typedef struct {
    uint32_t first, suffix, end; /* its first word; its places end before `end` */
} fe_gram;

/* The distinct n-grams of one length. */
typedef struct {
    fe_place *places;
    uint32_t *contexts, *routes;
    int64_t n_places, n_grams;
} fe_layer;

typedef struct {
    const int32_t *records;
    uint64_t *items, *spare;
    fe_gram *grams; /* of the newest layer */
    fe_layer layers[2];
} fe_counting;

#define FE_COUNTING_BYTES (2 * sizeof(uint64_t) + sizeof(fe_gram) + 2 * (sizeof(fe_place) + 2 * sizeof(uint32_t)))

/* For `n` records, in (n + 1) * FE_COUNTING_BYTES. */
static inline fe_counting fe_counting_in(uint64_t *room, const int32_t *records, int64_t n) {
    int64_t size = n + 1;
    fe_place *places = (fe_place *)(room + 2 * size);
    uint32_t *cells = (uint32_t *)(places + 2 * size);
    return (fe_counting){records, room, room + size, (fe_gram *)(cells + 4 * size) + 1,
                         {{places, cells, cells + size, n, 1}, {places + size, cells + 2 * size, cells + 3 * size, 0, 0}}};
}

/* Puts the word of `column` before each n-gram of `from`, unless `bounded` and it starts a sentence. */
static inline void fe_extend(const fe_shards *shards, fe_counting *c, const fe_layer *from, fe_layer *to, int column, int bounded) {
    const int32_t *words = c->records + column, mark = bounded ? FE_END : -1;
    int64_t n = 0, node = -1, order = shards->routes.order;
    for (int64_t i = 0; i < from->n_places; i++) {
        const int32_t *word = words + from->places[i].record * order;
        c->items[n] = (uint64_t)word[0] << 32 | i;
        n += word[bounded] != mark;
    }
    const uint64_t *sorted = fe_sort_by_word(c->items, c->spare, n, shards->n_words);
    uint64_t latest = UINT64_MAX;
    for (int64_t i = 0; i < n; i++) {
        fe_place place = from->places[(uint32_t)sorted[i]];
        uint64_t key = sorted[i] >> 32 << 32 | place.node;
        node += key != latest, latest = key;
        to->places[i] = (fe_place){place.record, (uint32_t)node};
        c->grams[node] = (fe_gram){(uint32_t)(key >> 32), place.node, (uint32_t)i + 1};
    }
    c->grams[-1].end = 0, to->n_places = n, to->n_grams = node + 1;
}

/* The shortest n-grams of a shard are its share of what follows its hub. */
static inline int fe_list_followers(const fe_shards *shards, uint32_t hub, uint32_t route, const fe_gram *grams, fe_layer *layer) {
    int32_t context[FE_MOST_ORDER];
    int length = fe_hub_context(&shards->routes, hub, context);
    if (fe_make_followers(shards, route, layer->n_grams)) return -1;
    fe_followers list = shards->followers[route];
    for (int64_t j = 0; j < list.size; j++) {
        uint32_t raw = grams[j].end - grams[j - 1].end;
        list.words[j] = grams[j].first, list.counts[j] = (fe_counts){raw, raw}, layer->contexts[j] = 0;
    }
    if (length + 2 < shards->routes.order && !shards->routes.hubs[hub].closed)
        for (int64_t j = 0; j < list.size; j++) layer->routes[j] = fe_route_after(&shards->routes, context, length, list.words[j]);
    return 0;
}

/* Writes the block of the newest layer, with raw counts. */
static inline int fe_list_block(const fe_shards *shards, int length, uint32_t route, fe_counting *c, const fe_layer *from, fe_layer *to) {
    const fe_gram *grams = c->grams;
    uint32_t *ends = (uint32_t *)c->items + 1; /* of each context's places */
    int64_t context = -1, n = to->n_grams, cells = fe_cells(shards, length);
    uint64_t latest = UINT64_MAX, prune = shards->prune[length];
    for (int64_t j = 0; j < n; j++) {
        uint64_t key = (uint64_t)grams[j].first << 32 | from->contexts[grams[j].suffix];
        context += key != latest, latest = key;
        to->contexts[j] = (uint32_t)context, ends[context] = grams[j].end;
    }
    if (fe_make_block(shards, length, route, n, context + 1)) return -1;
    fe_block block = *fe_block_of(shards, length, route);
    ends[-1] = 0;
    for (int64_t i = 0; i <= context; i++) block.weights[i] = ends[i] - ends[i - 1] > shards->prune[length - 1];
    context = -1;
    for (int64_t j = 0; j < n; j++) {
        uint32_t *node = block.nodes + j * cells, raw = grams[j].end - grams[j - 1].end;
        node[FE_SUFFIX] = grams[j].suffix;
        node[FE_TALLY] = raw << FE_FLAGS | (raw <= prune) * FE_PRUNED | (to->contexts[j] != context) * FE_OPENS;
        context = to->contexts[j];
        if (cells == FE_ROUTE) continue;
        uint32_t next = from->routes[grams[j].suffix];
        if (next < shards->routes.n_hubs) next = fe_step(&shards->routes, next, grams[j].first);
        node[FE_ROUTE] = to->routes[j] = next;
    }
    return 0;
}

/* Where words precede an n-gram of `length`, their number replaces its count. */
static inline void fe_adjust(const fe_shards *shards, int length, uint32_t route, fe_counting *c, const fe_layer *from, const fe_layer *to) {
    uint32_t *preceded = memset(c->items, 0, from->n_grams * sizeof *preceded);
    for (int64_t j = 0; j < to->n_grams; j++) preceded[c->grams[j].suffix]++;
    fe_block block = *fe_block_of(shards, length, route);
    if (!block.nodes) { /* each word after the hub has some word before */
        for (int64_t j = 0; j < from->n_grams; j++) shards->followers[route].counts[j].adjusted = preceded[j];
        return;
    }
    for (int64_t j = 0, cells = fe_cells(shards, length); j < block.n_nodes; j++) {
        uint32_t *tally = block.nodes + j * cells + FE_TALLY;
        *tally = preceded[j] << FE_FLAGS | (*tally & (-!preceded[j] | FE_OPENS | FE_PRUNED));
    }
}

static inline void fe_count_rare(fe_block *block, int cells) {
    uint32_t ones = 0, twos = 0, threes = 0, fours = 0;
    for (int64_t j = 0; j < block->n_nodes; j++) {
        uint32_t count = block->nodes[j * cells + FE_TALLY] >> FE_FLAGS;
        ones += count == 1, twos += count == 2, threes += count == 3, fours += count == 4;
    }
    block->rare[0] = ones, block->rare[1] = twos, block->rare[2] = threes, block->rare[3] = fours;
}

static inline int fe_count_shard(const fe_shards *shards, uint32_t hub, uint32_t route, const int32_t *records, int64_t n,
                                 const volatile int *stopped) {
    uint64_t *room = malloc((n + 1) * FE_COUNTING_BYTES);
    if (!room) return -1;
    fe_counting c = fe_counting_in(room, records, n);
    fe_layer *from = c.layers, *to = c.layers + 1;
    int order = shards->routes.order, length = shards->routes.hubs[hub].length + 1;
    for (int64_t i = 0; i < n; i++) from->places[i] = (fe_place){(uint32_t)i, 0};
    fe_extend(shards, &c, from, to, order - 1, 0);
    int status = fe_list_followers(shards, hub, route, c.grams, to);
    for (; length < order && to->n_places && !shards->routes.hubs[hub].closed && !status && !*stopped; length++) {
        fe_layer *used = from;
        from = to, to = used;
        fe_extend(shards, &c, from, to, order - 1 - length, length > 1);
        if (shards->kneser_ney) fe_adjust(shards, length, route, &c, from, to);
        fe_count_rare(fe_block_of(shards, length, route), fe_cells(shards, length));
        status = fe_list_block(shards, length + 1, route, &c, from, to);
    }
    fe_count_rare(fe_block_of(shards, length, route), fe_cells(shards, length));
    free(room);
    return status;
}

#endif
