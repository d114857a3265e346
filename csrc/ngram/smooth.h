/* From a route's counts to its probabilities. Each context is summed whole and in the order of its
 * words, by the same code, so the result does not depend on the routes. */
#ifndef FE_NGRAM_SMOOTH_H
#define FE_NGRAM_SMOOTH_H

#include <float.h>

#include "ngram/shards.h"

/* An n-gram, as those that have it for their suffix need it. */
typedef struct {
    int32_t word;
    float probability;
} fe_lower;

typedef struct {
    double total, kept; /* and then 1 / total, and the context's weight */
    uint32_t end, last; /* of the nodes that are kept so far, and the last one's word */
} fe_sums;

/* Each word of `list` with its probability in `shorter`; if that is NULL, all are as likely. */
static inline void fe_look_up(const fe_shards *shards, const fe_followers *list, const fe_followers *shorter, fe_lower *lower) {
    for (int64_t j = 0, at = 0; j < list->size; j++) {
        if (shorter) at = shorter->size == shards->n_words ? list->words[j] : fe_gallop(shorter, at, list->words[j]);
        lower[j] = (fe_lower){list->words[j], shorter ? shorter->probabilities[at] : 1.0f / shards->choices};
    }
}

/* Kneser-Ney discounts each count, and spreads what that and pruning take as the order below does.
 * The others add `k` to each count, and treat the pruned as unseen. `wide` has a hub's counts. */
static void fe_smooth_block(const fe_shards *shards, int length, fe_block *block, const fe_counts *wide,
                            const fe_lower *lower, fe_lower *own, fe_sums *sums) {
    const double *discounts = shards->discounts[length], k = shards->k, least = shards->kneser_ney * FLT_MIN;
    const int kneser_ney = shards->kneser_ney, cells = fe_cells(shards, length);
    uint32_t *nodes = block->nodes, last = 0;
    int64_t n = block->n_nodes, context = -1, used = 0, total = 0;
    double kept = 0;
    for (int64_t j = 0; j < n; j++) {
        uint32_t tally = nodes[j * cells + FE_TALLY], goes_on = !(tally & FE_OPENS);
        int64_t count = wide ? (int64_t)wide[j].adjusted : tally >> FE_FLAGS;
        int64_t unpruned = count & -(int64_t)!(tally & FE_PRUNED);
        total = (total & -(int64_t)goes_on) + count;
        kept = kept * goes_on + (unpruned - discounts[FE_MIN(unpruned, 3)]);
        context += !goes_on;
        sums[context].total = (double)total, sums[context].kept = kept;
    }
    for (int64_t i = 0; i <= context; i++) {
        double all = kneser_ney ? sums[i].total : sums[i].kept + k * shards->choices, share = all ? 1 / all : 0;
        sums[i].total = share, sums[i].kept = kneser_ney ? 1 - sums[i].kept * share : k * share;
    }
    context = -1;
    for (int64_t j = 0; j < n; j++) {
        uint32_t *node = nodes + j * cells, *out = nodes + used * cells, tally = node[FE_TALLY];
        int64_t count = wide ? (int64_t)wide[j].adjusted : tally >> FE_FLAGS;
        fe_lower suffix = lower[node[FE_SUFFIX]];
        fe_sums *sum = sums + (context += tally & FE_OPENS);
        double value = (count - discounts[FE_MIN(count, 3)]) * sum->total + sum->kept * (kneser_ney ? suffix.probability : 1);
        value = FE_MAX(value, least);
        float probability = (float)FE_MIN(value, 1);
        own[j] = (fe_lower){suffix.word, probability};
        out[cells - 1] = node[cells - 1], out[FE_WORD] = suffix.word;
        memcpy(out + FE_PROBABILITY, &probability, sizeof probability);
        uint32_t stays = !(tally & FE_PRUNED);
        sum->end = (uint32_t)(used += stays), sum->last = last ^= (last ^ suffix.word) & -stays;
    }
    block->n_nodes = used, used = 0;
    block->starts[0] = 0;
    for (int64_t i = 0, start = 0; i <= context; start = sums[i++].end) {
        int is_kept = block->weights[i] != 0;
        block->weights[used] = (float)sums[i].kept * (1 - 2 * (sums[i].end == start));
        if (sums[i].end) nodes[(sums[i].end - (int64_t)1) * cells + FE_WORD] = sums[i].last | FE_LAST;
        used += is_kept;
        block->starts[(used + FE_STRIDE - 1) / FE_STRIDE] = sums[i].end; /* the last to write it is right */
    }
    block->n_contexts = used;
}

/* `hub` is that of a shard, or the parent of a hub, and is smoothed already. */
static inline int fe_smooth_route(const fe_shards *shards, uint32_t hub, uint32_t route, const volatile int *stopped) {
    const fe_followers *list = shards->followers + route;
    int is_hub = route < shards->routes.n_hubs, first = route ? shards->routes.hubs[hub].length + 2 : 1, end = first;
    int64_t most = list->size;
    for (; end <= shards->routes.order && fe_block_of(shards, end, route)->nodes; end++)
        most = FE_MAX(most, fe_block_of(shards, end, route)->n_nodes);
    if (end == first) return 0;
    fe_lower *room = malloc(2 * most * sizeof *room + (is_hub ? 1 : most + 1) * sizeof(fe_sums));
    if (!room) return -1;
    fe_lower *lower = room, *own = room + most;
    fe_look_up(shards, list, route ? shards->followers + hub : NULL, lower);
    for (int length = first; length < end && !*stopped; length++) {
        fe_smooth_block(shards, length, fe_block_of(shards, length, route), is_hub ? list->counts : NULL, lower, own, (fe_sums *)(room + 2 * most));
        fe_lower *done = own;
        own = lower, lower = done;
    }
    for (int64_t j = 0; is_hub && j < list->size; j++) list->probabilities[j] = lower[j].probability;
    free(room);
    return 0;
}

#endif
