/* A sketch holds a byte for each number of some vectors. It gives a bound on each one's cosine with
 * a query, for a quarter of the memory traffic, so that only a few need to be scored.
 *
 * Rows come in groups of FE_GROUP. Word [k][j] of a group holds number k of rows j, j + FE_WORDS,
 * ..., from its lowest byte up. A row's number is the word shifted until its byte is on top, times
 * the row's scale: the bytes below are allowed for when it is chosen, so nothing needs masking. */
#ifndef FE_SKETCH_H
#define FE_SKETCH_H

#include "dispatch.h"

#define FE_WORDS 16
#define FE_GROUP (4 * FE_WORDS)

/* Sketches n <= FE_GROUP contiguous rows, into size * FE_WORDS words and FE_GROUP scales. */
FE_KERNEL(void, fe_sketch_group, (const float *rows, int n, int size, uint32_t *words, float *scales))
#define fe_sketch_group(isa, ...) FE_CALL(fe_sketch_group, isa, __VA_ARGS__)

/* For each row of some groups, a bound on its cosine with a query of length 1, or NaN if there is
 * none. Returns how many are not at most `bar`. */
FE_KERNEL(int, fe_bound_groups, (const uint32_t *words, const float *scales, int groups, int size,
                                 const float *query, float bar, float *bounds))
#define fe_bound_groups(isa, ...) FE_CALL(fe_bound_groups, isa, __VA_ARGS__)

#endif
