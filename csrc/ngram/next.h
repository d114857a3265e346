/* The word after a context: the likeliest ones, or one at random. Neither scans the vocabulary. */
#ifndef FE_NGRAM_NEXT_H
#define FE_NGRAM_NEXT_H

#include <math.h>

#include "best.h"
#include "ngram/trie.h"
#include "random.h"

/* The words listed after a context or an ending of it, and the backoffs paid to reach them. */
typedef struct {
    const fe_level *level;
    fe_span span;
    float weight;
} fe_list;

/* A word takes its probability from the first list that has it. If none has, it gets `rest`, plus
 * its unigram probability unless `uniform`. */
typedef struct {
    fe_list lists[FE_MOST_ORDER];
    int count, uniform;
    float rest;
} fe_next;

/* Returns whether the model can say what follows. The context is shorter than the order. */
static inline int fe_next_after(const fe_trie *trie, const int32_t *context, int length, fe_next *next) {
    next->count = 0, next->uniform = trie->flat && length, next->rest = next->uniform ? trie->unseen : 0;
    for (int from = 0; from < (next->uniform ? 1 : length); from++) {
        const fe_level *level = trie->levels;
        fe_node node = context[from];
        for (int i = from + 1; i < length && node != FE_NO_NODE; i++, level++)
            node = fe_search(level[1].words, fe_children(level, node), context[i]);
        if (node == FE_NO_NODE) continue;
        fe_span span = fe_children(level, node);
        float weight = next->uniform ? 0 : next->rest;
        if (span.size) next->lists[next->count++] = (fe_list){level + 1, span, weight};
        next->rest = weight + level->backoffs[node];
    }
    return next->count || next->rest > FE_NEVER;
}

/* Whether a word can be predicted, and is in none of the first `lists`. */
FE_INLINE int fe_is_new(const fe_trie *trie, const fe_next *next, int lists, int32_t word) {
    if ((uint32_t)word >= trie->levels[0].size || word == FE_START) return 0;
    for (const fe_list *list = next->lists; list < next->lists + lists; list++)
        if (fe_search(list->level->words, list->span, word) != FE_NO_NODE) return 0;
    return 1;
}

/* Offers words to an empty heap (best.h). `ranked` is every word, by falling unigram probability. */
static inline void fe_likeliest(const fe_trie *trie, const fe_next *next, const int32_t *ranked,
                                uint64_t *heap, int64_t size) {
    for (int l = 0; l < next->count; l++) {
        fe_list list = next->lists[l];
        float bar = fe_bar(heap, 0);
        for (fe_node i = list.span.at; i < list.span.at + list.span.size; i++) {
            float value = list.weight + list.level->probabilities[i];
            if (value > bar && fe_is_new(trie, next, l, list.level->words[i]))
                bar = fe_offer(heap, size, value, list.level->words[i]);
        }
    }
    for (uint32_t i = 0; i < trie->levels[0].size; i++) {
        float value = next->rest + (next->uniform ? 0 : trie->levels[0].probabilities[ranked[i]]);
        if (value <= FE_NEVER || value <= fe_entry_score(heap[0])) break;
        if (fe_is_new(trie, next, next->count, ranked[i])) fe_offer(heap, size, value, ranked[i]);
    }
}

#define FE_LOG2_10 3.32192809f
#define FE_MOST_DRAWS 65536

/* A word, by its probability; `unigrams` is an alias table of theirs. */
static inline int32_t fe_sample_next(const fe_trie *trie, const fe_next *next, const fe_alias *unigrams, fe_random *random) {
    double left = (fe_random_next(random) >> 11) * 0x1p-53;
    int32_t last = FE_END; /* takes what rounding leaves over */
    for (int l = 0; l < next->count; l++) {
        fe_list list = next->lists[l];
        for (fe_node i = list.span.at; i < list.span.at + list.span.size; i++) {
            if (!fe_is_new(trie, next, l, list.level->words[i])) continue;
            last = list.level->words[i];
            left -= exp2f(FE_LOG2_10 * (list.weight + list.level->probabilities[i]));
            if (left < 0) return last;
        }
    }
    /* Many draws are needed only where the lists hold nearly every word, and then we seldom get here. */
    for (int draws = 0; draws < FE_MOST_DRAWS && next->rest > FE_NEVER; draws++) {
        uint64_t bits = fe_random_next(random);
        uint32_t words = (uint32_t)trie->levels[0].size;
        int32_t word = next->uniform ? fe_below(bits, words) : fe_draw(unigrams, words, bits);
        if (fe_is_new(trie, next, next->count, word)) return word;
    }
    return last;
}

#endif
