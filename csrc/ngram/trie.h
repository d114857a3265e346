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
#define FE_NO_NODE UINT32_MAX
#define FE_NEVER (-1e30f) /* stands for log10(0) */

typedef struct {
    const int32_t *words; /* the last word of each n-gram; a unigram's index is its word */
    const float *probabilities, *backoffs; /* log10 */
    const uint32_t *starts; /* node i is followed by nodes starts[i] to starts[i + 1] of the next level */
    uint32_t size;
} fe_level;

typedef struct {
    fe_level levels[FE_MOST_ORDER];
    int order;
    /* A flat model never shortens a context. Its `backoffs` are the probability of each word that
     * did not follow the context, and `unseen` is that of any word after an unseen context. */
    int flat;
    float unseen;
} fe_trie;

typedef struct {
    uint32_t at, size;
} fe_span;

FE_INLINE fe_span fe_children(const fe_level *level, uint32_t node) {
    uint32_t end = FE_MIN(level->starts[node + 1], level[1].size), start = FE_MIN(level->starts[node], end);
    return (fe_span){start, end - start};
}

/* Halves a span that is not empty. Returns the word's node if it is the middle one. */
FE_INLINE uint32_t fe_bisect(const int32_t *words, fe_span *span, int32_t word) {
    uint32_t half = span->size / 2, middle = span->at + half;
    uint32_t beyond = -(uint32_t)(words[middle] < word), missed = -(uint32_t)(words[middle] != word);
    span->at += (half + 1) & beyond;
    span->size = (half - (~span->size & beyond & 1)) & missed;
    return middle | missed;
}

static inline uint32_t fe_search(const int32_t *words, fe_span span, int32_t word) {
    uint32_t node = FE_NO_NODE;
    while (span.size) node = fe_bisect(words, &span, word);
    return node;
}

/* Fetches the middle of a span. Few searches leave memory idle, so they fetch a step further ahead. */
FE_INLINE void fe_expect(const int32_t *words, fe_span span, int searches) {
    fe_prefetch(words + span.at + span.size / 2);
    if (searches > 32) return;
    fe_prefetch(words + span.at + span.size / 4);
    fe_prefetch(words + span.at + span.size / 4 * 3);
}

/* The child of each parent that has its word; either may be FE_NO_NODE, and `found` may be
 * `parents`. The searches take turns at a step, so their cache misses overlap. */
static inline void fe_descend(const fe_level *level, const uint32_t *parents, const int32_t *wanted,
                              uint32_t *found, int count) {
    struct search {
        fe_span span;
        int32_t word, slot;
    } searches[FE_WINDOW + 1];
    const int32_t *words = level[1].words;
    int known = 0, open = 0;
    for (int i = 0; i < count; i++) {
        uint32_t parent = parents[i];
        searches[known] = (struct search){{parent, 0}, wanted[i], i};
        known += parent != FE_NO_NODE;
        fe_prefetch(level->starts + (parent + 1));
        found[i] = FE_NO_NODE;
    }
    for (int j = 0; j < known; j++) {
        struct search search = searches[j];
        search.span = fe_children(level, search.span.at);
        fe_expect(words, search.span, count);
        searches[open] = search;
        open += search.span.size != 0;
    }
    while (open) {
        int left = 0;
        for (int j = 0; j < open; j++) {
            struct search search = searches[j];
            found[search.slot] = fe_bisect(words, &search.span, search.word);
            fe_expect(words, search.span, count);
            searches[left] = search;
            left += search.span.size != 0;
        }
        open = left;
    }
}

#endif
