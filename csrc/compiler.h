/* The few things that compilers and systems spell differently. */
#ifndef FE_COMPILER_H
#define FE_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#define FE_LINE 64 /* bytes in a cache line */

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define FE_INLINE static __forceinline
#define FE_NOINLINE __declspec(noinline)
#define FE_COLD static __declspec(noinline)
#define FE_RARELY(condition) (condition)
#define FE_UNROLL
#define FE_HOLD(constraint, value) ((void)0)
#ifdef _M_ARM64
#define fe_prefetch(address) __prefetch(address)
#define fe_prefetch_write(address) __prefetch(address)
#else
#define fe_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#define fe_prefetch_write(address) _m_prefetchw(address)
#endif
#else
#define FE_INLINE static inline __attribute__((always_inline))
#define FE_NOINLINE __attribute__((noinline))
#define FE_COLD static __attribute__((noinline, cold, unused))
#define FE_RARELY(condition) __builtin_expect(!!(condition), 0)
#ifdef __clang__
#define FE_UNROLL _Pragma("clang loop unroll(full)")
#else
#define FE_UNROLL _Pragma("GCC unroll 16")
#endif
/* Keeps a value in a register, where the compiler would load or compute it again at each use. */
#define FE_HOLD(constraint, value) __asm__("" : "+" constraint(value))
#define fe_prefetch(address) __builtin_prefetch(address)
#define fe_prefetch_write(address) __builtin_prefetch(address, 1)
#endif

#ifdef _WIN32
__declspec(dllimport) int __stdcall SwitchToThread(void);
#define fe_yield SwitchToThread
#else
#include <sched.h>
#define fe_yield sched_yield
#endif

#define FE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FE_MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
