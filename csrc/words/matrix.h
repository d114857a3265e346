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

/* Adds each copy's change to the shared row, less the part of it that other threads have made
 * meanwhile. Unrelated changes add up, and a correction that many threads found is made once.
 * (A plain sum diverges on many threads, and an average costs quality.) */
static void close_matrix(matrix m, size_t stride) {
    for (size_t i = 0; i < m.hot; i++) {
        float *shared = m.bases[0] + i * stride, *copy = m.bases[1] + i * stride, *start = copy + m.hot * stride;
        vec square = vzero(), overlap = vzero();
        for (size_t k = 0; k < stride; k += LANES) {
            fe_prefetch_write(shared + k + 512);
            vec ours = vsub(vload(copy + k), vload(start + k)), theirs = vsub(vload(shared + k), vload(start + k));
            square = vfma(ours, ours, square), overlap = vfma(ours, theirs, overlap);
        }
        float whole = vsum(square), done = FE_MAX(0, vsum(overlap));
        if (done >= whole) continue;
        vec left = vset(1 - done / whole);
        for (size_t k = 0; k < stride; k += LANES)
            vstore(shared + k, vfma(vsub(vload(copy + k), vload(start + k)), left, vload(shared + k)));
    }
}

#endif
