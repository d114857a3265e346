/* Finding the set bits of a word. */
#ifndef FE_BITS_H
#define FE_BITS_H

#include "compiler.h"

/* Of a word that is not zero. */
FE_INLINE int fe_lowest_bit(uint64_t bits) {
#if defined(_MSC_VER) && !defined(__clang__)
    unsigned long index;
    _BitScanForward64(&index, bits);
    return (int)index;
#else
    return __builtin_ctzll(bits);
#endif
}

/* Bit i of the result is the top bit of byte i. */
FE_INLINE uint64_t fe_top_bits(uint64_t bytes) { return (bytes & 0x8080808080808080u) * 0x0002040810204081u >> 56; }

#endif
