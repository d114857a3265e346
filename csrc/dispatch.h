/* Choosing, at run time, among the copies of a kernel that setup.py compiles.
 *
 * A header declares   FE_KERNEL(void, fe_scale, (float *x, int n))
 * kernels/scale.c has void FE_NAME(fe_scale)(float *x, int n) { ... }
 * and a caller writes fe_scale(isa, x, n), given
 *                     #define fe_scale(isa, ...) FE_CALL(fe_scale, isa, __VA_ARGS__)
 */
#ifndef FE_DISPATCH_H
#define FE_DISPATCH_H

#include "compiler.h"

enum { FE_PORTABLE, FE_NEON, FE_AVX2, FE_AVX512 };

#if defined(__x86_64__) || defined(_M_X64)
#define FE_X86
#define FE_CALL(name, isa, ...) \
    ((isa) == FE_AVX512 ? name##_avx512 : (isa) == FE_AVX2 ? name##_avx2 : name##_portable)(__VA_ARGS__)
#elif defined(__aarch64__) || defined(_M_ARM64)
#define FE_ARM
#define FE_CALL(name, isa, ...) ((isa) == FE_NEON ? name##_neon : name##_portable)(__VA_ARGS__)
#else
#define FE_CALL(name, isa, ...) name##_portable(__VA_ARGS__)
#endif

#define FE_KERNEL(result, name, parameters) \
    result name##_portable parameters, name##_neon parameters, name##_avx2 parameters, \
        name##_avx512 parameters;

/* Whether both the processor and the operating system can run an instruction set. */
static inline int fe_supports(int isa) {
#if defined(FE_X86) && defined(_MSC_VER)
    int basic[4], extended[4];
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    uint64_t saved = basic[2] >> 27 & 1 ? _xgetbv(0) : 0; /* registers that the system saves */
    if (isa == FE_AVX2) return (saved & 0x06) == 0x06 && basic[2] >> 12 & extended[1] >> 5 & 1;
    if (isa == FE_AVX512) return (saved & 0xe6) == 0xe6 && extended[1] >> 16 & 1;
#elif defined(FE_X86)
    if (isa == FE_AVX2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == FE_AVX512) return __builtin_cpu_supports("avx512f") != 0;
#elif defined(FE_ARM)
    if (isa == FE_NEON) return 1;
#endif
    return isa == FE_PORTABLE;
}

#endif
