/* AVX2 with FMA. portable.h says what each operation means. */
#include <immintrin.h>

#define FE_NAME(name) name##_avx2
#define LANES 8
#define REGISTERS 16

typedef __m256 vec;

FE_INLINE vec vset(float x) { return _mm256_set1_ps(x); }
FE_INLINE vec vload(const float *p) { vec a = _mm256_loadu_ps(p); FE_HOLD("x", a); return a; }
FE_INLINE void vstore(float *p, vec a) { _mm256_storeu_ps(p, a); }
FE_INLINE __m256i lanes_below(int n) { return _mm256_cmpgt_epi32(_mm256_set1_epi32(n), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)); }
FE_INLINE vec vload_first(const float *p, int n) { return _mm256_maskload_ps(p, lanes_below(n)); }
FE_INLINE void vstore_first(float *p, vec a, int n) { _mm256_maskstore_ps(p, lanes_below(n), a); }
FE_INLINE vec vadd(vec a, vec b) { return _mm256_add_ps(a, b); }
FE_INLINE vec vsub(vec a, vec b) { return _mm256_sub_ps(a, b); }
FE_INLINE vec vmul(vec a, vec b) { return _mm256_mul_ps(a, b); }
FE_INLINE vec vdiv(vec a, vec b) { return _mm256_div_ps(a, b); }
FE_INLINE vec vfma(vec a, vec b, vec c) { return _mm256_fmadd_ps(a, b, c); }
FE_INLINE vec vmin(vec a, vec b) { return _mm256_min_ps(a, b); }
FE_INLINE vec vmax(vec a, vec b) { return _mm256_max_ps(a, b); }
FE_INLINE vec vround(vec a) { return _mm256_round_ps(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); }

FE_INLINE vec vscale(vec a, vec n) {
    __m256i biased = _mm256_add_epi32(_mm256_cvtps_epi32(n), _mm256_set1_epi32(127));
    return _mm256_mul_ps(a, _mm256_castsi256_ps(_mm256_slli_epi32(biased, 23)));
}

FE_INLINE vec vexponent(vec a) {
    __m256i biased = _mm256_srli_epi32(_mm256_castps_si256(a), 23);
    return _mm256_cvtepi32_ps(_mm256_sub_epi32(biased, _mm256_set1_epi32(127)));
}

FE_INLINE vec vmantissa(vec a) {
    return _mm256_or_ps(_mm256_and_ps(a, _mm256_castsi256_ps(_mm256_set1_epi32(0x7fffff))), vset(1));
}

FE_INLINE vec vfold(vec a, vec b) {
    vec halves = _mm256_add_ps(_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xdd));
    return _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(halves), 0xd8));
}

FE_INLINE int vany_less(vec a, vec b) { return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ)); }

FE_INLINE vec vrsqrt(vec a) { return _mm256_rsqrt_ps(a); }
FE_INLINE vec vtotal(vec a) {
    a = vadd(a, _mm256_permute2f128_ps(a, a, 1));
    a = vadd(a, _mm256_permute_ps(a, 0x4e));
    return vadd(a, _mm256_permute_ps(a, 0xb1));
}

typedef __m256d dvec;
FE_INLINE dvec dset(double x) { return _mm256_set1_pd(x); }
FE_INLINE dvec dload(const double *p) { return _mm256_loadu_pd(p); }
FE_INLINE void dstore(double *p, dvec a) { _mm256_storeu_pd(p, a); }
FE_INLINE dvec dfma(dvec a, dvec b, dvec c) { return _mm256_fmadd_pd(a, b, c); }
