/* Plain C, which compilers turn into their baseline vectors. It defines what every header provides. */
#include <math.h>
#include <string.h>

#define FE_NAME(name) name##_portable
#define LANES 4
#define REGISTERS 16

typedef struct {
    float lane[LANES];
} vec;

#define LANEWISE(expression) \
    vec result; \
    for (int i = 0; i < LANES; i++) result.lane[i] = (expression); \
    return result

FE_INLINE uint32_t bits_of(float x) { uint32_t bits; memcpy(&bits, &x, 4); return bits; }
FE_INLINE float float_of(uint32_t bits) { float x; memcpy(&x, &bits, 4); return x; }

FE_INLINE vec vset(float x) { LANEWISE(x); }
/* Addresses need no alignment. */
FE_INLINE vec vload(const float *p) { LANEWISE(p[i]); }
FE_INLINE void vstore(float *p, vec a) { for (int i = 0; i < LANES; i++) p[i] = a.lane[i]; }
/* The first n < LANES lanes alone. The others load as 0, and their memory is not touched. */
FE_INLINE vec vload_first(const float *p, int n) { LANEWISE(i < n ? p[i] : 0); }
FE_INLINE void vstore_first(float *p, vec a, int n) { for (int i = 0; i < n; i++) p[i] = a.lane[i]; }
FE_INLINE vec vadd(vec a, vec b) { LANEWISE(a.lane[i] + b.lane[i]); }
FE_INLINE vec vsub(vec a, vec b) { LANEWISE(a.lane[i] - b.lane[i]); }
FE_INLINE vec vmul(vec a, vec b) { LANEWISE(a.lane[i] * b.lane[i]); }
FE_INLINE vec vdiv(vec a, vec b) { LANEWISE(a.lane[i] / b.lane[i]); }
FE_INLINE vec vfma(vec a, vec b, vec c) { LANEWISE(a.lane[i] * b.lane[i] + c.lane[i]); }
FE_INLINE vec vmin(vec a, vec b) { LANEWISE(FE_MIN(a.lane[i], b.lane[i])); }
FE_INLINE vec vmax(vec a, vec b) { LANEWISE(FE_MAX(a.lane[i], b.lane[i])); }
/* A nearest whole number, for |a| < 127. */
FE_INLINE vec vround(vec a) { LANEWISE((float)((int32_t)(a.lane[i] + 127.5f) - 127)); }
/* a * 2^n, for whole |n| < 127. */
FE_INLINE vec vscale(vec a, vec n) {
    LANEWISE(a.lane[i] * float_of((uint32_t)((int32_t)n.lane[i] + 127) << 23));
}
/* For a > 0: a = mantissa * 2^exponent, with 1 <= mantissa < 2. */
FE_INLINE vec vexponent(vec a) { LANEWISE((float)((int32_t)(bits_of(a.lane[i]) >> 23) - 127)); }
FE_INLINE vec vmantissa(vec a) { LANEWISE(float_of((bits_of(a.lane[i]) & 0x7fffff) | 0x3f800000)); }

/* The sums of neighbouring lanes: those of a, then those of b. */
FE_INLINE vec vfold(vec a, vec b) {
    vec sums = {{a.lane[0] + a.lane[1], a.lane[2] + a.lane[3],
                 b.lane[0] + b.lane[1], b.lane[2] + b.lane[3]}};
    return sums;
}

FE_INLINE int vany_less(vec a, vec b) {
    int any = 0;
    for (int i = 0; i < LANES; i++) any |= a.lane[i] < b.lane[i];
    return any;
}

/* 1 / sqrt(a), to a relative error of 4e-4. */
FE_INLINE vec vrsqrt(vec a) { LANEWISE(1 / sqrtf(a.lane[i])); }
/* The sum of the lanes, in every lane. */
FE_INLINE vec vtotal(vec a) { return vset((a.lane[0] + a.lane[1]) + (a.lane[2] + a.lane[3])); }

/* Vectors of doubles, as wide as `vec`. */
typedef struct {
    double low, high;
} dvec;
FE_INLINE dvec dset(double x) { return (dvec){x, x}; }
FE_INLINE dvec dload(const double *p) { return (dvec){p[0], p[1]}; }
FE_INLINE void dstore(double *p, dvec a) { p[0] = a.low, p[1] = a.high; }
FE_INLINE dvec dfma(dvec a, dvec b, dvec c) { return (dvec){a.low * b.low + c.low, a.high * b.high + c.high}; }
