/* Two operations beyond those of simd/portable.h, which the last branch defines. */
#ifndef FE_ADAGRAD_H
#define FE_ADAGRAD_H

#include <math.h>

#include "vector.h"

#if LANES == 16
FE_INLINE vec vrsqrt(vec a) { return _mm512_rsqrt14_ps(a); }
FE_INLINE vec vtotal(vec a) {
    a = vadd(a, _mm512_shuffle_f32x4(a, a, 0x4e));
    a = vadd(a, _mm512_shuffle_f32x4(a, a, 0xb1));
    a = vadd(a, _mm512_permute_ps(a, 0x4e));
    return vadd(a, _mm512_permute_ps(a, 0xb1));
}
#elif LANES == 8
FE_INLINE vec vrsqrt(vec a) { return _mm256_rsqrt_ps(a); }
FE_INLINE vec vtotal(vec a) {
    a = vadd(a, _mm256_permute2f128_ps(a, a, 1));
    a = vadd(a, _mm256_permute_ps(a, 0x4e));
    return vadd(a, _mm256_permute_ps(a, 0xb1));
}
#elif !defined(LANEWISE)
FE_INLINE vec vrsqrt(vec a) {
    vec guess = vrsqrteq_f32(a);
    return vmul(guess, vrsqrtsq_f32(vmul(a, guess), guess));
}
FE_INLINE vec vtotal(vec a) { return vset(vaddvq_f32(a)); }
#else
/* 1 / sqrt(a), to a relative error of 4e-4. */
FE_INLINE vec vrsqrt(vec a) { LANEWISE(1 / sqrtf(a.lane[i])); }
/* The sum of the lanes, in every lane. */
FE_INLINE vec vtotal(vec a) { return vset(vsum(a)); }
#endif

#endif
