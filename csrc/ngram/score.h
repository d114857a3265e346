/* The log10 probability of each token of a text, a window of tokens at a time. */
#ifndef FE_NGRAM_SCORE_H
#define FE_NGRAM_SCORE_H

#include <string.h>

#include "ngram/trie.h"

/* Tokens that have `length` tokens before them in their sentence start again from `unseen`. */
static inline void fe_forget_shorter(const fe_trie *trie, const int32_t *ids, int count, int bos,
                                     int length, float *values) {
    for (int i = 0, before = 0; i < count; i++) {
        if (before >= length) values[i] = trie->unseen;
        before = ids[i] == FE_START ? bos : before + 1;
    }
}

/* FE_START opens a sentence, and is part of its contexts if `bos`. Its own value means nothing.
 * Going up the levels, an n-gram that is listed replaces the value; else its context's backoff is added. */
static inline void fe_score_window(const fe_trie *trie, const int32_t *ids, int count, int bos, float *values) {
    fe_node nodes[FE_WINDOW], contexts[FE_WINDOW];
    for (int i = 0; i < count; i++) {
        nodes[i] = ids[i] == FE_START && !bos ? FE_NO_NODE : (fe_node)ids[i];
        values[i] = trie->levels[0].probabilities[ids[i]];
        if (trie->order > 1) fe_expect_start(trie->levels, ids[i]);
    }
    for (int length = 1; length < FE_MIN(trie->order, count); length++) {
        const fe_level *level = trie->levels + length - 1;
        contexts[0] = FE_NO_NODE;
        for (int i = 1; i < count; i++) contexts[i] = ids[i] == FE_START ? FE_NO_NODE : nodes[i - 1];
        fe_descend(level, contexts, ids, nodes, count);
        if (trie->flat) fe_forget_shorter(trie, ids, count, bos, length, values);

        /* No branch on what was found, which cannot be predicted. */
        int slots[FE_WINDOW + 1], n = 0;
        for (int i = 0; i < count; i++) slots[n] = i, n += contexts[i] != FE_NO_NODE;
        const float *tables[2] = {level[1].probabilities, level->backoffs};
        const fe_node *rows[2] = {nodes, contexts};
        const float kept[2] = {0, !trie->flat};
        for (int j = 0; j < n; j++) {
            int i = slots[j], missed = nodes[i] == FE_NO_NODE;
            values[i] = kept[missed] * values[i] + tables[missed][rows[missed][i]];
        }
    }
}

typedef struct {
    double total, known; /* over all tokens, and over those in the vocabulary */
    int64_t tokens, unknown;
} fe_score;

/* Sentence d is ids[ends[d - 1]:ends[d]], and the first begins at `start`. */
typedef struct {
    const int32_t *ids;
    const int32_t *rows; /* the model's id for each of ours, or NULL if they are the same */
    const int64_t *ends;
    int64_t start, count;
    int bos, eos;
} fe_sentences;

typedef struct {
    int32_t ids[FE_WINDOW];
    int history, count, bos; /* the first `history` ids have been scored */
    fe_score *scores;
    int64_t sentence;
    float *values;
} fe_scoring;

static inline void fe_score_pending(const fe_trie *trie, fe_scoring *s) {
    float values[FE_WINDOW];
    fe_score_window(trie, s->ids, s->count, s->bos, values);
    fe_score sum = s->sentence < 0 ? (fe_score){0} : s->scores[s->sentence];
    for (int i = s->history; i < s->count; i++) {
        if (s->ids[i] == FE_START) {
            if (s->sentence >= 0) s->scores[s->sentence] = sum;
            s->sentence++, sum = (fe_score){0};
            continue;
        }
        int unknown = s->ids[i] == FE_UNKNOWN;
        sum.total += values[i], sum.known += values[i] * (1 - unknown);
        sum.tokens++, sum.unknown += unknown;
        if (s->values) *s->values++ = values[i];
    }
    if (s->sentence >= 0) s->scores[s->sentence] = sum;
    s->history = FE_MIN(trie->order - 1, s->count);
    memmove(s->ids, s->ids + s->count - s->history, s->history * sizeof *s->ids);
    s->count = s->history;
}

FE_INLINE void fe_score_push(const fe_trie *trie, fe_scoring *s, int32_t id) {
    s->ids[s->count++] = id;
    if (FE_RARELY(s->count == FE_WINDOW)) fe_score_pending(trie, s);
}

/* Writes a score for each sentence, and a value for each token unless `values` is NULL. Ids that
 * the model lacks are unknown words, and so are the markers: in a text they are no part of the vocabulary. */
static inline void fe_score_sentences(const fe_trie *trie, fe_sentences text, fe_score *scores,
                                      float *values, const volatile int *stopped) {
    fe_scoring s;
    uint32_t ordinary = (uint32_t)trie->levels[0].size - FE_MARKERS;
    s.history = s.count = 0, s.bos = text.bos, s.scores = scores, s.sentence = -1, s.values = values;
    for (int64_t d = 0, at = text.start; d < text.count; d++) {
        fe_score_push(trie, &s, FE_START);
        for (; at < text.ends[d] && !*stopped; at++) {
            int32_t id = text.rows ? text.rows[text.ids[at]] : text.ids[at];
            fe_score_push(trie, &s, (uint32_t)id - FE_MARKERS < ordinary ? id : FE_UNKNOWN);
        }
        if (text.eos) fe_score_push(trie, &s, FE_END);
    }
    fe_score_pending(trie, &s);
}

#endif
