/* Vector arithmetic for kernels: one instruction set's header, and what is built on it. */
#ifndef FE_VECTOR_H
#define FE_VECTOR_H

#include "compiler.h"
#include FE_SIMD_HEADER

FE_INLINE vec vzero(void) { return vset(0); }

/* p + k, so that the vectors from there on are addressed by constant offsets. */
FE_INLINE float *from(float *p, ptrdiff_t k) {
    p += k;
    FE_HOLD("r", p);
    return p;
}

/* Lane i of the result is the sum of all lanes of v[i], for i < n <= LANES. Overwrites v. */
FE_INLINE vec vsums(vec *v, int n) {
    FE_UNROLL for (int width = LANES; width > 1; width /= 2) {
        FE_UNROLL for (int i = 0; i < LANES; i += 2)
            if (i < n) v[i / 2] = vfold(v[i], i + 1 < n ? v[i + 1] : vzero());
        n = (n + 1) / 2;
    }
    return v[0];
}

FE_INLINE float vsum(vec a) {
    float lanes[LANES];
    vstore(lanes, vsums(&a, 1));
    return lanes[0];
}

/* e^x for |x| < 80, to a relative error of 4e-6. */
FE_INLINE vec vexp(vec x) {
    vec power = vmul(x, vset(1.44269504f)), whole = vround(power);
    vec f = vsub(power, whole), square = vmul(f, f);
    vec low = vfma(f, vset(0.693121034f), vset(1));
    vec high = vfma(square, vset(0.00966636852f), vfma(f, vset(0.0559219758f), vset(0.240223490f)));
    return vscale(vfma(high, square, low), whole);
}

/* y += weight * x, for exactly `size` floats. */
FE_INLINE void add_row(float *y, const float *x, float weight, int size) {
    int k = 0;
    for (; k + LANES <= size; k += LANES) vstore(y + k, vfma(vload(x + k), vset(weight), vload(y + k)));
    if (k < size) vstore_first(y + k, vfma(vload_first(x + k, size - k), vset(weight), vload_first(y + k, size - k)), size - k);
}

/* Fetches a row that is about to be updated. Asking for it as a writer saves a second trip to the
 * core that had it last. */
FE_INLINE void claim_row(const float *row, int size) {
    for (int k = 0; k < size; k += FE_LINE / 4) fe_prefetch_write(row + k);
}

#endif
