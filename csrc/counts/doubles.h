/* Vectors of doubles, as wide as `vec`: the few operations that sums of products need. */
#ifndef FE_DOUBLES_H
#define FE_DOUBLES_H

#include "vector.h"

#if LANES == 16
typedef __m512d dvec;
FE_INLINE dvec dset(double x) { return _mm512_set1_pd(x); }
FE_INLINE dvec dload(const double *p) { return _mm512_loadu_pd(p); }
FE_INLINE void dstore(double *p, dvec a) { _mm512_storeu_pd(p, a); }
FE_INLINE dvec dfma(dvec a, dvec b, dvec c) { return _mm512_fmadd_pd(a, b, c); }
#elif LANES == 8
typedef __m256d dvec;
FE_INLINE dvec dset(double x) { return _mm256_set1_pd(x); }
FE_INLINE dvec dload(const double *p) { return _mm256_loadu_pd(p); }
FE_INLINE void dstore(double *p, dvec a) { _mm256_storeu_pd(p, a); }
FE_INLINE dvec dfma(dvec a, dvec b, dvec c) { return _mm256_fmadd_pd(a, b, c); }
#elif !defined(LANEWISE)
typedef float64x2_t dvec;
FE_INLINE dvec dset(double x) { return vdupq_n_f64(x); }
FE_INLINE dvec dload(const double *p) { return vld1q_f64(p); }
FE_INLINE void dstore(double *p, dvec a) { vst1q_f64(p, a); }
FE_INLINE dvec dfma(dvec a, dvec b, dvec c) { return vfmaq_f64(c, a, b); }
#else
typedef struct {
    double low, high;
} dvec;
FE_INLINE dvec dset(double x) { return (dvec){x, x}; }
FE_INLINE dvec dload(const double *p) { return (dvec){p[0], p[1]}; }
FE_INLINE void dstore(double *p, dvec a) { p[0] = a.low, p[1] = a.high; }
FE_INLINE dvec dfma(dvec a, dvec b, dvec c) { return (dvec){a.low * b.low + c.low, a.high * b.high + c.high}; }
#endif

#endif
