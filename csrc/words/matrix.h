/* A thread's view of a weight matrix while it trains on one chunk.
 *
 * Rows are shared and updated without locks (Hogwild), except the few that every thread wants all
 * the time: passing those between cores would cost more than the arithmetic. A thread trains its
 * own copy of those, and merges it when the chunk ends. */
#ifndef FE_WORDS_MATRIX_H
#define FE_WORDS_MATRIX_H

#include <string.h>

#include "vector.h"
#include "words/plan.h"

typedef struct {
    float *bases[2]; /* of the shared rows, and of the copies */
    uint32_t hot;
} matrix;

FE_INLINE float *row_of(const matrix *m, uint32_t row, size_t stride) {
    return m->bases[row < m->hot] + row * stride;
}

FE_INLINE size_t number_of(const matrix *m, const float *row, size_t stride) {
    int is_copy = (uintptr_t)row - (uintptr_t)m->bases[1] < m->hot * stride * sizeof(float);
    return (size_t)(row - m->bases[is_copy]) / stride;
}

/* Takes room from `scratch` for the copies, and after them for the values they started from. */
static matrix open_matrix(fe_weights weights, size_t stride, float **scratch) {
    matrix m = {{weights.rows, *scratch}, weights.hot};
    size_t size = weights.hot * stride;
    if (size) {
        memcpy(*scratch, weights.rows, size * sizeof(float));
        memcpy(*scratch + size, *scratch, size * sizeof(float));
        *scratch += 2 * size;
    }
    return m;
}

/* A row becomes our copy, plus a share of what other threads have done to it meanwhile.
 *
 * Every thread corrects the same errors, so with the whole of their changes (a plain sum) the row
 * overshoots. A share below a half is stable for any number of threads, and below one for two.
 * Averaging the copies is stable too, but it damps these rows, and that costs quality. */
static void close_matrix(matrix m, size_t stride, int threads) {
    size_t size = m.hot * stride;
    float *shared = m.bases[0], *copy = m.bases[1], *start = copy + size;
    vec share = vset(0.45f + 0.4f / FE_MAX(1, threads - 1));
    for (size_t k = 0; k < size; k += LANES) {
        fe_prefetch_write(shared + k + 512);
        vec theirs = vsub(vload(shared + k), vload(start + k));
        vstore(shared + k, vfma(theirs, share, vload(copy + k)));
    }
}

#endif
