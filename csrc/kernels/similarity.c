#include "similarity.h"

#include "vector.h"

#define ROWS 4

static const float LAST_LANES[32] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                     1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

/* Needs size >= LANES: the last vector overlaps the one before, and the overlap is masked. */
FE_INLINE void scan(const float *rows, int n, int64_t stride, int size, const float *query,
                    float *dots, float *squares) {
    vec dot[ROWS], square[ROWS];
    int last = size - LANES, whole = (size - 1) / LANES * LANES;
    FE_UNROLL for (int r = 0; r < n; r++) {
        vec x = vmul(vload(rows + r * stride + last), vload(LAST_LANES + 16 - (whole - last)));
        dot[r] = vmul(x, vload(query + last));
        square[r] = vmul(x, x);
    }
    for (int k = 0; k < whole; k += LANES)
        FE_UNROLL for (int r = 0; r < n; r++) {
            vec x = vload(rows + r * stride + k);
            fe_prefetch(rows + (r + 2 * ROWS) * stride + k);
            dot[r] = vfma(x, vload(query + k), dot[r]);
            square[r] = vfma(x, x, square[r]);
        }
    float sums[2][LANES];
    vstore(sums[0], vsums(dot, n));
    vstore(sums[1], vsums(square, n));
    FE_UNROLL for (int r = 0; r < n; r++) dots[r] = sums[0][r], squares[r] = sums[1][r];
}

void FE_NAME(fe_scan_rows)(const float *rows, int64_t n, int64_t stride, int size, const float *query,
                           float *dots, float *squares) {
    int64_t i = 0;
    if (size >= LANES) {
        for (; i + ROWS <= n; i += ROWS) scan(rows + i * stride, ROWS, stride, size, query, dots + i, squares + i);
        for (; i < n; i++) scan(rows + i * stride, 1, stride, size, query, dots + i, squares + i);
    }
    for (; i < n; i++) {
        float dot = 0, square = 0;
        for (const float *x = rows + i * stride, *q = query; q < query + size; x++, q++)
            dot += *x * *q, square += *x * *x;
        dots[i] = dot, squares[i] = square;
    }
}
