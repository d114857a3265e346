/* Choosing the output rows that stand for a word: itself and negatives, its Huffman path, or both. */
#ifndef FE_WORDS_TARGETS_H
#define FE_WORDS_TARGETS_H

#include "arena.h"
#include "words/block.h"
#include "words/matrix.h"

#define AHEAD 3  /* words for which outputs are chosen, and fetched, before their turn */
#define RING 8   /* holds those, the current word's, and that of a step not yet taken */
#define DRAWS 64 /* negatives drawn at once, so that their cache misses overlap */
#define USES 4   /* times that a negative serves while its row is in cache */
#define GAP 32   /* least number of words between those times */
#define CLIMBERS 64 /* words whose Huffman paths are found at once */

typedef struct {
    outputs ring[RING];
    matrix words, nodes; /* the caller opens these */
    float *spare_row;
    fe_random random;
    uint32_t draws[DRAWS], *pool;
    unsigned draws_left, pool_size, cursor, served;
    uint32_t *paths; /* the links of CLIMBERS words, a level at a time from the leaves */
    int depths[CLIMBERS];
    unsigned climbed;
} chooser;

FE_INLINE int most_outputs(const fe_word_plan *plan) { return 1 + plan->negative + plan->deepest + 1; }

static void draw_negatives(chooser *c, const fe_alias *noise, uint32_t words, uint32_t *draws, unsigned n) {
    fe_random random = c->random;
    for (unsigned i = 0; i < n; i++) draws[i] = fe_draw(noise, words, fe_random_next(&random));
    c->random = random;
}

/* Negatives are served round a pool. A lap is longer than a window, so no input word meets the same
 * draw twice. It is one more than a multiple of USES, so each slot in turn is renewed. */
static unsigned pool_size_for(const fe_word_plan *plan, int64_t tokens) {
    int64_t lap = FE_MIN(FE_MAX(GAP, 2 * plan->window + 1), tokens);
    return (unsigned)(lap * plan->negative / USES + 1) * USES + 1;
}

static void open_chooser(chooser *c, const fe_word_plan *plan, int64_t longest_chunk, fe_arena *arena) {
    c->spare_row = FE_TAKE(arena, float, plan->stride);
    c->paths = FE_TAKE(arena, uint32_t, CLIMBERS * plan->deepest);
    for (int i = 0; i < RING; i++) {
        c->ring[i].rows = FE_TAKE(arena, float *, most_outputs(plan));
        c->ring[i].signs = FE_TAKE(arena, float, 2 * most_outputs(plan) + SCORE_ROOM);
        for (int j = 0; !arena->failed && j < most_outputs(plan); j++) c->ring[i].rows[j] = c->spare_row;
    }
    c->pool = FE_TAKE(arena, uint32_t, pool_size_for(plan, longest_chunk));
}

static void start_choosing(chooser *c, const fe_word_plan *plan, const fe_chunk *chunk) {
    c->random = (fe_random){fe_random_at(~plan->seed, chunk->begin), 0};
    c->draws_left = c->cursor = c->served = c->climbed = 0;
    c->pool_size = pool_size_for(plan, chunk->end - chunk->begin);
    if (plan->negative) draw_negatives(c, plan->noise, plan->words, c->pool, c->pool_size);
}

FE_INLINE uint32_t next_negative(chooser *c, const fe_word_plan *plan) {
    uint32_t *slot = c->pool + c->cursor;
    if (++c->cursor == c->pool_size) c->cursor = 0;
    if (++c->served % USES == 0) {
        if (FE_RARELY(!c->draws_left)) draw_negatives(c, plan->noise, plan->words, c->draws, c->draws_left = DRAWS);
        *slot = c->draws[--c->draws_left];
    }
    return *slot;
}

FE_INLINE outputs *outputs_at(chooser *c, unsigned position) { return c->ring + position % RING; }

FE_INLINE void place(outputs *out, int width, int j, float *row, float sign) {
    out->rows[j] = row;
    for (int i = 0; i < width; i++) out->signs[width * j + i] = sign;
}

/* Finds the paths of n words a level at a time, so that their cache misses overlap. */
static void climb(chooser *c, const uint32_t *word_links, const uint32_t *node_links, const uint8_t *depths,
                  const uint32_t *words, int n) {
    uint32_t *restrict level = c->paths;
    int deepest = 0;
    for (int i = 0; i < n; i++) {
        level[i] = word_links[words[i]];
        c->depths[i] = depths[words[i]];
        deepest = FE_MAX(deepest, c->depths[i]);
    }
    for (; --deepest > 0; level += CLIMBERS)
        for (int i = 0; i < n; i++) level[CLIMBERS + i] = node_links[level[i] / 2];
}

/* For the first of the `left` upcoming words. Each word of a passage must be given, in order. */
FE_INLINE void choose_outputs(chooser *c, const fe_word_plan *plan, int width, int pitch,
                              const uint32_t *upcoming, int left, outputs *out) {
    uint32_t word = *upcoming;
    int n = 0;
    if (plan->negative) {
        place(out, width, n++, row_of(&c->words, word, pitch), 1);
        for (int j = 0; j < plan->negative; j++) {
            uint32_t other = next_negative(c, plan);
            place(out, width, n++, row_of(&c->words, other, pitch), -1);
            if (FE_RARELY(other == word)) n--;
        }
    }
    if (plan->word_links) {
        if (FE_RARELY(c->climbed % CLIMBERS == 0)) climb(c, plan->word_links, plan->node_links, plan->depths, upcoming, FE_MIN(CLIMBERS, left));
        unsigned climber = c->climbed++ % CLIMBERS;
        const uint32_t *link = c->paths + climber;
        for (int level = c->depths[climber]; level > 0; level--, link += CLIMBERS) {
            static const float SIGNS[2] = {1, -1};
            place(out, width, n++, row_of(&c->nodes, *link / 2, pitch), SIGNS[*link % 2]);
        }
    }
    place(out, width, n, c->spare_row, 0);
    out->count = n;
}

#endif
