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
#define FE_FEW 16
#define FE_SHORT_SPAN 16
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

/* Keeps the half of a span that would hold the word. A span of one node stays as it is. */
FE_INLINE fe_span fe_halve(const int32_t *words, fe_span span, int32_t word) {
    uint32_t half = span.size / 2;
    return (fe_span){span.at + (half & -(uint32_t)(words[span.at + half] <= word)), span.size - half};
}

/* As two halvings, but the three loads do not wait for each other. */
FE_INLINE fe_span fe_quarter(const int32_t *words, fe_span span, int32_t word) {
    size_t quarter = span.size / 4;
    const int32_t *at = words + span.at;
    size_t passed = (at[quarter] <= word) + (at[2 * quarter] <= word) + (at[3 * quarter] <= word);
    return (fe_span){span.at + passed * quarter, span.size - 3 * (uint32_t)quarter};
}

/* The word's node in a span of 1 to FE_SHORT_SPAN, or FE_NO_NODE. */
FE_INLINE fe_node fe_pick(const int32_t *words, fe_span span, int32_t word) {
    FE_UNROLL
    for (int left = FE_SHORT_SPAN; left > 1; left /= 2) span = fe_halve(words, span, word);
    return span.at | -(fe_node)(words[span.at] != word);
}

static inline fe_node fe_search(const int32_t *words, fe_span span, int32_t word) {
    while (span.size > FE_SHORT_SPAN) span = fe_quarter(words, span, word);
    return span.size ? fe_pick(words, span, word) : FE_NO_NODE;
}

/* As `fe_descend`, for so few that the time is one chain of cache misses, and memory is idle. So
 * all that may be needed next is fetched early. No branch waits for a word, so the searches overlap. */
static inline void fe_descend_few(const fe_level *level, const fe_node *parents, const int32_t *wanted, fe_node *found, int count) {
    const fe_level *below = level + 1;
    for (int i = 0; i < count; i++) {
        fe_span span = parents[i] == FE_NO_NODE ? (fe_span){0, 0} : fe_children(level, parents[i]);
        if (!span.size) {
            found[i] = FE_NO_NODE;
            continue;
        }
        while (span.size > FE_SHORT_SPAN) span = fe_quarter(below->words, span, wanted[i]);
        fe_node last = span.at + span.size - 1;
        fe_prefetch(below->words + span.at), fe_prefetch(below->words + last);
        fe_prefetch(below->probabilities + span.at), fe_prefetch(below->probabilities + last);
        if (below[1].size) fe_expect_start(below, span.at), fe_expect_start(below, last + 1);
        found[i] = fe_pick(below->words, span, wanted[i]);
    }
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
        fe_span span = spans[slots[j]] = fe_children(level, spans[slots[j]].at);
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
