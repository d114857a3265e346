/* What follows a hub is the sum of what follows it in its shards and its children. */
#ifndef FE_NGRAM_HUBS_H
#define FE_NGRAM_HUBS_H

#include "ngram/count.h"

/* The words after a hub, as they are met. Word w has sums[slots[w]], and sums[0] is not used. */
typedef struct {
    uint32_t *slots;
    fe_counts *sums;
    uint64_t *items;
    int64_t size;
} fe_summing;

FE_INLINE void fe_add_follower(fe_summing *s, int32_t word, uint64_t raw, uint64_t adjusted) {
    uint32_t fresh = !s->slots[word];
    s->items[s->size] = (uint64_t)word << 32 | (s->size + 1);
    s->size += fresh;
    fe_counts *sum = s->sums + (s->slots[word] |= (uint32_t)s->size & -fresh);
    sum->raw += raw, sum->adjusted += adjusted;
}

/* A hub's block has one context. Its tallies hold only flags and small counts: see `followers`. */
static inline int fe_list_hub(const fe_shards *shards, uint32_t hub) {
    int32_t context[FE_MOST_ORDER];
    int length = fe_hub_context(&shards->routes, hub, context) + 1, cells = fe_cells(shards, length);
    fe_followers list = shards->followers[hub];
    if (fe_make_block(shards, length, hub, list.size, 1)) return -1;
    fe_block *block = fe_block_of(shards, length, hub);
    uint64_t total = 0;
    for (int64_t j = 0; j < list.size; j++) {
        uint32_t *node = block->nodes + j * cells, scarce = list.counts[j].raw <= shards->prune[length];
        uint32_t pruned = scarce && (hub || list.words[j] >= FE_MARKERS);
        node[FE_SUFFIX] = (uint32_t)j;
        node[FE_TALLY] = (uint32_t)FE_MIN(list.counts[j].adjusted, 5) << FE_FLAGS | pruned * FE_PRUNED | !j * FE_OPENS;
        if (cells > FE_ROUTE) node[FE_ROUTE] = scarce ? FE_NO_ROUTE : fe_route_after(&shards->routes, context, length - 1, list.words[j]);
        total += list.counts[j].raw;
    }
    block->weights[0] = total > shards->prune[length - 1];
    fe_count_rare(block, cells);
    return 0;
}

/* Sums the followers of a hub's shards and children. `slots` has a 0 for each word, and is left so. */
static inline int fe_count_hub(const fe_shards *shards, uint32_t hub, uint32_t *slots, const volatile int *stopped) {
    fe_hub parts = shards->routes.hubs[hub];
    const fe_followers *own = shards->followers + parts.first_shard, *children = shards->followers + parts.first_child;
    int64_t most = 0;
    for (uint32_t i = 0; i < parts.shards; i++) most += own[i].size;
    for (uint32_t i = 0; i < parts.children; i++) most += children[i].size;
    most = FE_MIN(most, shards->n_words) + 1;
    fe_counts *sums = calloc(most, sizeof(fe_counts) + 2 * sizeof(uint64_t));
    if (!sums) return -1;
    fe_summing s = {slots, sums, (uint64_t *)(sums + most), 0};
    for (const fe_followers *list = own; list < own + parts.shards && !*stopped; list++)
        for (int64_t j = 0; j < list->size; j++) fe_add_follower(&s, list->words[j], list->counts[j].raw, list->counts[j].adjusted);
    for (const fe_followers *list = children; list < children + parts.children && !*stopped; list++)
        for (int64_t j = 0; j < list->size; j++)
            fe_add_follower(&s, list->words[j], list->counts[j].raw, shards->kneser_ney ? 1 : list->counts[j].adjusted);
    const uint64_t *sorted = fe_sort_by_word(s.items, s.items + most, s.size, shards->n_words);
    int status = fe_make_followers(shards, hub, s.size);
    fe_followers list = shards->followers[hub];
    for (int64_t j = 0; j < list.size; j++) {
        list.words[j] = sorted[j] >> 32, list.counts[j] = sums[(uint32_t)sorted[j]];
        slots[list.words[j]] = 0;
    }
    free(sums);
    return status ? status : fe_list_hub(shards, hub);
}

/* The words from `first` to `end` after hub 0, which has every word and so needs no sorting. */
static inline void fe_count_words(const fe_shards *shards, int32_t first, int32_t end) {
    fe_hub parts = shards->routes.hubs[0];
    fe_followers all = shards->followers[0];
    for (int32_t word = first; word < end; word++) all.words[word] = word, all.counts[word] = (fe_counts){0, 0};
    for (uint32_t i = 0; i < parts.shards + parts.children; i++) {
        int child = i < parts.children, once = child && shards->kneser_ney;
        fe_followers list = shards->followers[child ? parts.first_child + i : parts.first_shard + i - parts.children];
        int64_t j = list.size ? fe_gallop(&list, 0, first) : 0;
        for (j += list.size && list.words[j] < first; j < list.size && list.words[j] < end; j++) {
            fe_counts *sum = all.counts + list.words[j];
            sum->raw += list.counts[j].raw, sum->adjusted += once ? 1 : list.counts[j].adjusted;
        }
    }
}

static inline int fe_list_words(const fe_shards *shards) {
    fe_counts *counts = shards->followers[0].counts;
    counts[FE_START].raw = counts[FE_END].raw; /* it occurs without being predicted */
    return fe_list_hub(shards, 0);
}

#endif
