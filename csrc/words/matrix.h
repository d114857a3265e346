/* A thread's view of a weight matrix while it trains on one chunk.
 *
 * Rows are shared and updated without locks (Hogwild), except the few that every thread wants all
 * the time: passing those between cores would cost more than the arithmetic. A thread trains its
 * own copy of those, and merges it when the chunk ends. */
#ifndef FE_WORDS_MATRIX_H
#define FE_WORDS_MATRIX_H

#include <string.h>

#include "arena.h"
#include "vector.h"
#include "words/plan.h"

typedef struct {
    float *bases[2]; /* of the rows from `hot` on, and of those before */
    uint32_t hot;
} matrix;

FE_INLINE float *row_of(const matrix *m, uint32_t row, size_t pitch) {
    return m->bases[row < m->hot] + row * pitch;
}

FE_INLINE float *table_row(fe_table table, size_t row, int size) { return table.rows + row * size; }
FE_INLINE float table_lock(fe_table table, size_t row) { return table.locks ? table.locks[row] : 1; }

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

/* Rows that have no padding, to be read in whole vectors. The last few are read from a copy with
 * room after it, so that nothing is read past the end. */
static matrix open_unpadded(fe_weights weights, uint32_t rows, size_t size, size_t stride, fe_arena *arena) {
    if (!weights.rows) return (matrix){{NULL, NULL}, 0};
    uint32_t last = (uint32_t)FE_MIN(rows, stride / size), safe = rows - last;
    float *copy = FE_TAKE(arena, float, last * size + stride);
    if (copy) memcpy(copy, weights.rows + safe * size, last * size * sizeof(float));
    return (matrix){{(float *)((uintptr_t)copy - safe * size * sizeof(float)), weights.rows}, safe};
}

/* A row becomes our copy, plus a share of what other threads have done to it meanwhile.
 *
 * Every thread corrects the same errors, so with the whole of their changes (a plain sum) the row
 * overshoots. A share below a half is stable for any number of threads, and below one for two.
 * Averaging the copies is stable too, but it damps these rows, and that costs quality. */
static void merge(float *shared, const float *copy, const float *start, size_t size, int threads) {
    vec share = vset(0.45f + 0.4f / FE_MAX(1, threads - 1));
    size_t k = 0;
    for (; k + LANES <= size; k += LANES) {
        if (k + 512 < size) fe_prefetch_write(shared + k + 512);
        vstore(shared + k, vfma(vsub(vload(shared + k), vload(start + k)), share, vload(copy + k)));
    }
    int rest = (int)(size - k);
    if (!rest) return;
    vec theirs = vsub(vload_first(shared + k, rest), vload_first(start + k, rest));
    vstore_first(shared + k, vfma(theirs, share, vload_first(copy + k, rest)), rest);
}

static void close_matrix(matrix m, size_t stride, int threads) {
    size_t size = m.hot * stride;
    if (size) merge(m.bases[0], m.bases[1], m.bases[1] + size, size, threads);
}

#endif
