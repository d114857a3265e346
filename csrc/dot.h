/* Arithmetic on a few vectors, where choosing an instruction set would take longer than the work. */
#ifndef FE_DOT_H
#define FE_DOT_H

#include <float.h>
#include <math.h>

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

/* A vector's length, or -1 if its square is not a finite float. */
static inline double fe_length(const float *vector, int64_t size) {
    double square = fe_dot(vector, vector, size);
    return square <= FLT_MAX ? sqrt(square) : -1;
}

/* The vector at length 1; a zero vector stays zero. `out` may be `vector`. */
static inline void fe_to_unit(const float *vector, int64_t size, double length, float *out) {
    double scale = length ? 1 / length : 1;
    for (int64_t k = 0; k < size; k++) out[k] = (float)(vector[k] * scale);
}

#endif
