/* AVX-512F. portable.h says what each operation means. */
#include <immintrin.h>

#define FE_NAME(name) name##_avx512
#define LANES 16
#define REGISTERS 32

typedef __m512 vec;

FE_INLINE vec vset(float x) { return _mm512_set1_ps(x); }
FE_INLINE vec vload(const float *p) { vec a = _mm512_loadu_ps(p); FE_HOLD("v", a); return a; }
FE_INLINE void vstore(float *p, vec a) { _mm512_storeu_ps(p, a); }
FE_INLINE vec vload_first(const float *p, int n) { return _mm512_maskz_loadu_ps((__mmask16)((1 << n) - 1), p); }
FE_INLINE void vstore_first(float *p, vec a, int n) { _mm512_mask_storeu_ps(p, (__mmask16)((1 << n) - 1), a); }
FE_INLINE vec vadd(vec a, vec b) { return _mm512_add_ps(a, b); }
FE_INLINE vec vsub(vec a, vec b) { return _mm512_sub_ps(a, b); }
FE_INLINE vec vmul(vec a, vec b) { return _mm512_mul_ps(a, b); }
FE_INLINE vec vdiv(vec a, vec b) { return _mm512_div_ps(a, b); }
FE_INLINE vec vfma(vec a, vec b, vec c) { return _mm512_fmadd_ps(a, b, c); }
FE_INLINE vec vmin(vec a, vec b) { return _mm512_min_ps(a, b); }
FE_INLINE vec vmax(vec a, vec b) { return _mm512_max_ps(a, b); }
FE_INLINE vec vround(vec a) { return _mm512_roundscale_ps(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); }
FE_INLINE vec vscale(vec a, vec n) { return _mm512_scalef_ps(a, n); }
FE_INLINE vec vexponent(vec a) { return _mm512_getexp_ps(a); }
FE_INLINE vec vmantissa(vec a) { return _mm512_getmant_ps(a, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_zero); }

FE_INLINE vec vfold(vec a, vec b) {
    __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    __m512i odd = _mm512_setr_epi32(1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
    return _mm512_add_ps(_mm512_permutex2var_ps(a, even, b), _mm512_permutex2var_ps(a, odd, b));
}

FE_INLINE int vany_less(vec a, vec b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ) != 0; }

FE_INLINE vec vrsqrt(vec a) { return _mm512_rsqrt14_ps(a); }
FE_INLINE vec vtotal(vec a) {
    a = vadd(a, _mm512_shuffle_f32x4(a, a, 0x4e));
    a = vadd(a, _mm512_shuffle_f32x4(a, a, 0xb1));
    a = vadd(a, _mm512_permute_ps(a, 0x4e));
    return vadd(a, _mm512_permute_ps(a, 0xb1));
}

typedef __m512d dvec;
FE_INLINE dvec dset(double x) { return _mm512_set1_pd(x); }
FE_INLINE dvec dload(const double *p) { return _mm512_loadu_pd(p); }
FE_INLINE void dstore(double *p, dvec a) { _mm512_storeu_pd(p, a); }
FE_INLINE dvec dfma(dvec a, dvec b, dvec c) { return _mm512_fmadd_pd(a, b, c); }
