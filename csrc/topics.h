/* Latent Dirichlet allocation. A row holds one value for each topic, and zeros up to `stride`. */
#ifndef FE_TOPICS_H
#define FE_TOPICS_H

#include "dispatch.h"

#define FE_STRANDS 16 /* tokens that are drawn side by side */
#define FE_FEW_TOPICS 192
#define FE_SPAN 64 /* for more topics than that, a stride should be a multiple of this */

typedef struct {
    int32_t document, word, topic;
} fe_token;

/* What one thread samples with. No other thread may hold its documents or its words. */
typedef struct {
    int topics, stride;
    int32_t *by_document, *by_word; /* rows of counts */
    int32_t *change;                /* a row: what this thread has added to `totals` */
    const float *totals;            /* a row: each topic's tokens, plus beta for every word */
    const float *alpha;             /* a row */
    float beta;
    float *scratch; /* FE_STRANDS + 1 rows */
    uint64_t seed;
} fe_gibbs;

/* Draws a new topic for each of n tokens, `strands` at a time (1 or FE_STRANDS). Returns the sum of
 * the logarithms of the draws' normalisers. */
FE_KERNEL(double, fe_resample, (const fe_gibbs *state, fe_token *tokens, int64_t n, int strands))
#define fe_resample(isa, ...) FE_CALL(fe_resample, isa, __VA_ARGS__)

/* One document, with the topics held fixed. */
typedef struct {
    int stride;
    const float *word_topics; /* rows: p(word | topic) */
    const float *alpha;       /* a row */
    const int32_t *words;     /* n distinct words */
    const float *counts;      /* how often each occurs */
    int64_t n;
    float *shares; /* n rows: how one token of each word is shared among the topics */
    float *sums;   /* a row: the shares of all tokens */
    float *scratch; /* two rows */
} fe_mixture;

/* Updates every word's shares once, and returns how many tokens' worth moved between topics. */
FE_KERNEL(float, fe_refine, (const fe_mixture *document, int first))
#define fe_refine(isa, ...) FE_CALL(fe_refine, isa, __VA_ARGS__)

#endif
