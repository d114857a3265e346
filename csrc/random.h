/* SplitMix64 (Steele, Lea and Flood 2014): a hash of a counter, so any draw can be had out of turn. */
#ifndef FE_RANDOM_H
#define FE_RANDOM_H

#include "compiler.h"

/* Draw number `index` of the stream `seed`. */
FE_INLINE uint64_t fe_random_at(uint64_t seed, uint64_t index) {
    uint64_t z = seed + (index + 1) * 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return z ^ z >> 31;
}

typedef struct {
    uint64_t seed, drawn;
} fe_random;

FE_INLINE uint64_t fe_random_next(fe_random *random) {
    return fe_random_at(random->seed, random->drawn++);
}

/* Scales the top half of `bits` to 0..limit-1. */
FE_INLINE uint32_t fe_below(uint64_t bits, uint32_t limit) {
    return (uint32_t)((bits >> 32) * limit >> 32);
}

/* One cell of Walker's alias table: its own index with probability keep / 2^32, else `other`. */
typedef struct {
    uint32_t keep, other;
} fe_alias;

FE_INLINE uint32_t fe_draw(const fe_alias *table, uint32_t size, uint64_t bits) {
    uint32_t cell = fe_below(bits, size), other = table[cell].other;
    return (uint32_t)bits < table[cell].keep ? cell : other;
}

#endif
