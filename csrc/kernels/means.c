#include "means.h"

#include "vector.h"

#define SLAB 8 /* vectors of the sum that stay in registers */
#define AHEAD 8

void FE_NAME(fe_sum_rows)(const float **rows, const float *weights, int n, int size, float *sum) {
    if (size < LANES) {
        for (int k = 0; k < size; k++) sum[k] = 0;
        for (int i = 0; i < n; i++)
            for (int k = 0; k < size; k++) sum[k] += weights[i] * rows[i][k];
        return;
    }
    for (int start = 0; start < size; start += SLAB * LANES) {
        vec total[SLAB];
        int at[SLAB]; /* the last vectors overlap, and store the same sums twice */
        FE_UNROLL for (int j = 0; j < SLAB; j++) total[j] = vzero(), at[j] = FE_MIN(start + j * LANES, size - LANES);
        for (int i = 0; i < n; i++) {
            const float *soon = rows[FE_MIN(i + AHEAD, n - 1)];
            FE_UNROLL for (int j = 0; j < SLAB; j++) {
                if (j * LANES % 16 == 0) fe_prefetch(soon + at[j]);
                total[j] = vfma(vset(weights[i]), vload(rows[i] + at[j]), total[j]);
            }
        }
        FE_UNROLL for (int j = 0; j < SLAB; j++) vstore(sum + at[j], total[j]);
    }
}
