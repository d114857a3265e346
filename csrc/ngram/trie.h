/* An n-gram model as a trie of sorted arrays. Level k holds the (k + 1)-grams, ordered by their
 * first word, then their second, and so on; so the words that follow a context lie together.
 *
 * The arrays may be a mapped file: their lengths are trusted, and their contents are not. */
#ifndef FE_NGRAM_TRIE_H
#define FE_NGRAM_TRIE_H

#include "compiler.h"

enum { FE_UNKNOWN, FE_START, FE_END, FE_MARKERS }; /* the ids of <unk>, <s> and </s> */

#define FE_MOST_ORDER 64
#define FE_WINDOW 320 /* searches that are under way at once */
#define FE_FEW 16     /* so many are too few to keep memory busy */
#define FE_SHORT_SPAN 16 /* a cache line of words */
#define FE_FETCHED_SPAN 96
#define FE_NO_NODE UINT64_MAX
#define FE_NEVER (-1e30f) /* stands for log10(0) */

typedef uint64_t fe_node;

typedef struct {
    const int32_t *words; /* the last word of each n-gram; a unigram's index is its word */
    const float *probabilities, *backoffs; /* log10 */
    const void *starts; /* node i is followed by nodes starts[i] to starts[i + 1] of the next level */
    int wide;           /* starts have 64 bits and not 32 */
    fe_node size;
} fe_level;

typedef struct {
    fe_level levels[FE_MOST_ORDER + 1]; /* empty beyond the order */
    int order;
    /* A flat model never shortens a context. Its `backoffs` are the probability of each word that
     * did not follow the context, and `unseen` is that of any word after an unseen context. */
    int flat;
    float unseen;
} fe_trie;

typedef struct {
    fe_node at;
    uint32_t size; /* at most the number of words */
} fe_span;

FE_INLINE fe_node fe_start(const fe_level *level, fe_node node) {
    return FE_RARELY(level->wide) ? ((const uint64_t *)level->starts)[node] : ((const uint32_t *)level->starts)[node];
}

FE_INLINE void fe_expect_start(const fe_level *level, fe_node node) {
    fe_prefetch((const uint32_t *)level->starts + (node << level->wide));
}

FE_INLINE fe_span fe_children(const fe_level *level, fe_node node) {
    fe_node start = fe_start(level, node), end = fe_start(level, node + 1);
    end = FE_MIN(end, level[1].size), start = FE_MIN(start, end);
    return (fe_span){start, (uint32_t)(end - start)};
}

/* Where a child with this word could be: no further in than its id. Frequent words have low ids. */
FE_INLINE fe_span fe_candidates(const fe_level *level, fe_node node, int32_t word) {
    fe_span span = fe_children(level, node);
    return (fe_span){span.at, FE_MIN(span.size, (uint32_t)word + 1)};
}

/* Keeps the half of a span that would hold the word. A span of one node stays as it is. */
FE_INLINE fe_span fe_halve(const int32_t *words, fe_span span, int32_t word) {
    uint32_t half = span.size / 2;
    return (fe_span){span.at + (half & -(uint32_t)(words[span.at + half] <= word)), span.size - half};
}

/* As three halvings, but the loads do not wait for each other. */
FE_INLINE fe_span fe_eighth(const int32_t *words, fe_span span, int32_t word) {
    size_t part = span.size / 8, passed = 0;
    FE_UNROLL
    for (int k = 1; k < 8; k++) passed += words[span.at + k * part] <= word;
    return (fe_span){span.at + passed * part, span.size - 7 * (uint32_t)part};
}

/* The word's node in a span of 1 to FE_SHORT_SPAN, or FE_NO_NODE. */
FE_INLINE fe_node fe_pick(const int32_t *words, fe_span span, int32_t word) {
    FE_UNROLL
    for (int left = FE_SHORT_SPAN; left > 1; left /= 2) span = fe_halve(words, span, word);
    return span.at | -(fe_node)(words[span.at] != word);
}

static inline fe_node fe_search(const int32_t *words, fe_span span, int32_t word) {
    while (span.size > FE_SHORT_SPAN) span = fe_halve(words, span, word);
    return span.size ? fe_pick(words, span, word) : FE_NO_NODE;
}

FE_INLINE void fe_expect_cells(const void *cells, fe_node first, fe_node last) {
    for (; first < last; first += FE_LINE / 4) fe_prefetch((const uint32_t *)cells + first);
    fe_prefetch((const uint32_t *)cells + last);
}

/* As `fe_descend`, for so few that the time is a chain of cache misses, while memory is idle. So
 * the steps are long, and all that may be needed after the last is fetched along with it. */
static inline void fe_descend_few(const fe_level *level, const fe_node *parents, const int32_t *wanted, fe_node *found, int count) {
    const fe_level *below = level + 1;
    const int32_t *words = below->words;
    fe_span spans[FE_FEW];
    int far = 0;
    for (int i = 0; i < count; i++) {
        spans[i] = (fe_span){0, 0};
        if (parents[i] == FE_NO_NODE) continue;
        fe_prefetch(level->backoffs + parents[i]);
        spans[i] = fe_candidates(level, parents[i], wanted[i]);
        fe_prefetch(words + spans[i].at + spans[i].size / 2);
        far |= spans[i].size > FE_FETCHED_SPAN;
    }
    while (far) {
        far = 0;
        for (int i = 0; i < count; i++)
            if (spans[i].size > FE_FETCHED_SPAN) spans[i] = fe_eighth(words, spans[i], wanted[i]), far |= spans[i].size > FE_FETCHED_SPAN;
    }
    for (int i = 0; i < count; i++) {
        fe_node first = spans[i].at, end = first + spans[i].size;
        if (first == end) continue;
        fe_expect_cells(words, first, end - 1);
        fe_expect_cells(below->probabilities, first, end - 1);
        if (below[1].size) fe_expect_cells(below->starts, first << below->wide, end << below->wide);
    }
    for (int i = 0; i < count; i++) found[i] = fe_search(words, spans[i], wanted[i]);
}

/* The child of each parent that has its word; either may be FE_NO_NODE, and `found` may be
 * `parents`. The searches take turns at a step, so their cache misses overlap. */
static inline void fe_descend(const fe_level *level, const fe_node *parents, const int32_t *wanted, fe_node *found, int count) {
    if (count <= FE_FEW) {
        fe_descend_few(level, parents, wanted, found, count);
        return;
    }
    const int32_t *words = level[1].words;
    fe_span spans[FE_WINDOW + 1];
    uint16_t slots[FE_WINDOW + 1], open[FE_WINDOW + 1];
    int known = 0, some = 0, left = 0;
    for (int i = 0; i < count; i++) {
        fe_node parent = parents[i];
        fe_expect_start(level, parent + 1);
        spans[i].at = parent, slots[known] = (uint16_t)i, found[i] = FE_NO_NODE;
        known += parent != FE_NO_NODE;
    }
    for (int j = 0; j < known; j++) {
        fe_span span = spans[slots[j]] = fe_candidates(level, spans[slots[j]].at, wanted[slots[j]]);
        fe_prefetch(words + span.at + span.size / 2);
    }
    for (int j = 0; j < known; j++) {
        int i = slots[some] = open[left] = slots[j];
        some += spans[i].size != 0, left += spans[i].size > FE_SHORT_SPAN;
    }
    while (left) {
        int searches = left;
        left = 0;
        for (int j = 0; j < searches; j++) {
            int i = open[left] = open[j];
            fe_span span = spans[i] = fe_halve(words, spans[i], wanted[i]);
            fe_prefetch(words + span.at + span.size / 2);
            left += span.size > FE_SHORT_SPAN;
        }
    }
    for (int j = 0; j < some; j++) found[slots[j]] = fe_pick(words, spans[slots[j]], wanted[slots[j]]);
}

#endif
