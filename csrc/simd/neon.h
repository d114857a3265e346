/* 64-bit Arm. portable.h says what each operation means. */
#include <arm_neon.h>

#define FE_NAME(name) name##_neon
#define LANES 4
#define REGISTERS 32

typedef float32x4_t vec;

FE_INLINE vec vset(float x) { return vdupq_n_f32(x); }
FE_INLINE vec vload(const float *p) { return vld1q_f32(p); }
FE_INLINE void vstore(float *p, vec a) { vst1q_f32(p, a); }

FE_INLINE vec vload_first(const float *p, int n) {
    float lanes[LANES] = {0};
    for (int i = 0; i < n; i++) lanes[i] = p[i];
    return vload(lanes);
}

FE_INLINE void vstore_first(float *p, vec a, int n) {
    float lanes[LANES];
    vstore(lanes, a);
    for (int i = 0; i < n; i++) p[i] = lanes[i];
}

FE_INLINE vec vadd(vec a, vec b) { return vaddq_f32(a, b); }
FE_INLINE vec vsub(vec a, vec b) { return vsubq_f32(a, b); }
FE_INLINE vec vmul(vec a, vec b) { return vmulq_f32(a, b); }
FE_INLINE vec vdiv(vec a, vec b) { return vdivq_f32(a, b); }
FE_INLINE vec vfma(vec a, vec b, vec c) { return vfmaq_f32(c, a, b); }
FE_INLINE vec vmin(vec a, vec b) { return vminq_f32(a, b); }
FE_INLINE vec vmax(vec a, vec b) { return vmaxq_f32(a, b); }
FE_INLINE vec vround(vec a) { return vrndnq_f32(a); }

FE_INLINE vec vscale(vec a, vec n) {
    int32x4_t biased = vaddq_s32(vcvtq_s32_f32(n), vdupq_n_s32(127));
    return vmulq_f32(a, vreinterpretq_f32_s32(vshlq_n_s32(biased, 23)));
}

FE_INLINE vec vexponent(vec a) {
    return vcvtq_f32_s32(vsubq_s32(vshrq_n_s32(vreinterpretq_s32_f32(a), 23), vdupq_n_s32(127)));
}

FE_INLINE vec vmantissa(vec a) { return vbslq_f32(vdupq_n_u32(0x7fffff), a, vset(1)); }
FE_INLINE vec vfold(vec a, vec b) { return vpaddq_f32(a, b); }
FE_INLINE int vany_less(vec a, vec b) { return vmaxvq_u32(vcltq_f32(a, b)) != 0; }

FE_INLINE vec vrsqrt(vec a) {
    vec guess = vrsqrteq_f32(a);
    return vmul(guess, vrsqrtsq_f32(vmul(a, guess), guess));
}
FE_INLINE vec vtotal(vec a) { return vset(vaddvq_f32(a)); }

typedef float64x2_t dvec;
FE_INLINE dvec dset(double x) { return vdupq_n_f64(x); }
FE_INLINE dvec dload(const double *p) { return vld1q_f64(p); }
FE_INLINE void dstore(double *p, dvec a) { vst1q_f64(p, a); }
FE_INLINE dvec dfma(dvec a, dvec b, dvec c) { return vfmaq_f64(c, a, b); }
