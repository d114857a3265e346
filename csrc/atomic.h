/* Integers that several threads change. Whoever loads a value sees what was written before it. */
#ifndef FE_ATOMIC_H
#define FE_ATOMIC_H

#include "compiler.h"

#if defined(_MSC_VER) && !defined(__clang__)
#define fe_atomic_load(place) _InterlockedOr((volatile long *)(place), 0)
#define fe_atomic_store(place, value) ((void)_InterlockedExchange((volatile long *)(place), value))
#define fe_atomic_swap_if(place, old, value) (_InterlockedCompareExchange((volatile long *)(place), value, old) == (old))
#define fe_atomic_next(counter) _InterlockedExchangeAdd64(counter, 1)
#else
/* These three take an int32_t. */
#define fe_atomic_load(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define fe_atomic_store(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define fe_atomic_swap_if(place, old, value) __sync_bool_compare_and_swap(place, old, value)
/* Adds one to an int64_t, and gives what it was. */
#define fe_atomic_next(counter) __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED)
#endif

#endif
