/* Arithmetic on a few vectors, where choosing an instruction set would take longer than the work. */
#ifndef FE_DOT_H
#define FE_DOT_H

#include "compiler.h"

/* In double, so that no product of two floats overflows or vanishes. */
static inline double fe_dot(const float *a, const float *b, int64_t size) {
    double sums[8] = {0}, total = 0;
    int64_t k = 0;
    for (; k + 8 <= size; k += 8)
        for (int j = 0; j < 8; j++) sums[j] += (double)a[k + j] * b[k + j];
    for (; k < size; k++) total += (double)a[k] * b[k];
    for (int j = 0; j < 8; j++) total += sums[j];
    return total;
}

#endif
