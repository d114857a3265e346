/* The log-probability that hierarchical softmax gives to a text (Taddy 2015). */
#ifndef FE_WORDS_LIKELIHOOD_H
#define FE_WORDS_LIKELIHOOD_H

#include "dispatch.h"

typedef struct {
    const int32_t *rows;          /* the text, without its unknown words */
    const float *inputs, *nodes;  /* `size` floats a row, with no padding */
    const uint32_t *word_links, *node_links;
    const uint8_t *depths;
    int size, deepest, skip_gram, mean, window;
} fe_scoring;

/* Words begin..end-1 of the document first..stop-1. */
typedef struct {
    int64_t begin, end, first, stop;
} fe_piece;

/* Writes the log-probability of each of n pieces. Returns -1 if out of memory. */
FE_KERNEL(int, fe_score_pieces, (const fe_scoring *model, const fe_piece *pieces, int64_t n, double *scores))
#define fe_score_pieces(isa, ...) FE_CALL(fe_score_pieces, isa, __VA_ARGS__)

#endif
