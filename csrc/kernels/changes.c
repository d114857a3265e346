/* Conversions to and from fe_half are plain loops, which the compiler vectorises. */
#include "changes.h"

#include <string.h>

#include "vector.h"

#define AHEAD 4 /* rows between a prefetch and its use */

FE_INLINE fe_half narrow(float x) {
    uint32_t bits;
    memcpy(&bits, &x, 4);
    return (fe_half)((bits + 0x8000) >> 16);
}

FE_INLINE float widen(fe_half half) {
    uint32_t bits = (uint32_t)half << 16;
    float x;
    memcpy(&x, &bits, 4);
    return x;
}

FE_INLINE void expect(fe_copies copies, int64_t row) {
    for (int k = 0; k < copies.size; k += FE_LINE / 4)
        fe_prefetch(copies.trained + row * copies.stride + k), fe_prefetch(copies.agreed + row * copies.stride + k);
}

void FE_NAME(fe_take_changes)(fe_copies copies, const int32_t *rows, int64_t n, fe_half *changes) {
    for (int64_t i = 0; i < n; i++, changes += copies.size) {
        expect(copies, rows[FE_MIN(i + AHEAD, n - 1)]);
        const float *trained = copies.trained + rows[i] * copies.stride, *agreed = copies.agreed + rows[i] * copies.stride;
        for (int k = 0; k < copies.size; k++) changes[k] = narrow(trained[k] - agreed[k]);
    }
}

void FE_NAME(fe_apply_changes)(fe_copies copies, const int32_t *rows, int64_t n, const fe_half *changes) {
    for (int64_t i = 0; i < n; i++, changes += copies.size) {
        expect(copies, rows[FE_MIN(i + AHEAD, n - 1)]);
        float *restrict trained = copies.trained + rows[i] * copies.stride;
        float *restrict agreed = copies.agreed + rows[i] * copies.stride;
        for (int k = 0; k < copies.size; k++) trained[k] = agreed[k] += widen(changes[k]);
    }
}

FE_INLINE vec products(const float *a, const float *b, int64_t stride) {
    vec sum = vzero();
    for (int64_t k = 0; k < stride; k += LANES) sum = vfma(vload(a + k), vload(b + k), sum);
    return sum;
}

/* (1 - e^-x) / x, with e^x to its cubic term: within 4%, and with no cancellation near 0. */
FE_INLINE vec yield(vec x) {
    vec series = vfma(x, vfma(x, vset(1.0f / 6), vset(0.5f)), vset(1));
    return vdiv(series, vfma(x, series, vset(1)));
}

/* Along a direction, steps of total effort t remove 1 - e^-x of a row's error, where x = t * stiffness.
 * Each of n machines removed 1 - e^(-x/n) of it. So to end where one machine would, their sum is scaled
 * by the ratio of the two: 1 where little was done, and 1/n where each machine did all there was to do. */
void FE_NAME(fe_merge_changes)(fe_axes axes, const fe_half **changes, int n, float effort, float *sum, fe_half *merged) {
    if (n == 1) {
        memcpy(merged, changes[0], axes.size * sizeof(fe_half));
        return;
    }
    memset(sum, 0, axes.stride * sizeof(float));
    for (int i = 0; i < n; i++)
        for (int k = 0; k < axes.size; k++) sum[k] += widen(changes[i][k]);

    float scales[FE_AXES], along[FE_AXES];
    for (int j = 0; j < FE_AXES; j += LANES) {
        vec x = vmin(vmul(vset(effort), vload(axes.stiffness + j)), vset(1e9f)), dots[LANES];
        vstore(scales + j, vdiv(yield(x), yield(vmul(x, vset(1.0f / n)))));
        FE_UNROLL for (int i = 0; i < LANES; i++) dots[i] = products(sum, axes.directions + (j + i) * axes.stride, axes.stride);
        vstore(along + j, vsums(dots, LANES));
    }
    float usual = scales[FE_AXES - 1];
    for (int j = 0; j < FE_AXES; j++) along[j] *= scales[j] - usual;
    for (int64_t k = 0; k < axes.stride; k += LANES) {
        vec x = vmul(vload(sum + k), vset(usual));
        FE_UNROLL for (int j = 0; j < FE_AXES - 1; j++) x = vfma(vset(along[j]), vload(axes.directions + j * axes.stride + k), x);
        vstore(sum + k, x);
    }
    for (int k = 0; k < axes.size; k++) merged[k] = narrow(sum[k]);
}
