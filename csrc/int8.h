/* The two ends of an int8 matrix product. A row is a token, and has a scale of its own. */
#ifndef FE_INT8_H
#define FE_INT8_H

#include "dispatch.h"

/* A row's value is about low + step * byte. */
typedef struct {
    float low, step;
} fe_range;

/* Rounds `count` rows of `width` floats to 256 even levels between each row's extremes. */
FE_KERNEL(void, fe_quantize, (const float *rows, int64_t count, int64_t width, uint8_t *bytes, fe_range *ranges))
#define fe_quantize(isa, ...) FE_CALL(fe_quantize, isa, __VA_ARGS__)

/* Turns products of the bytes into those of the values, in place: step * product + low * sum + bias,
 * where `sums` has the sum of each output's weights. Then applies GELU, if asked to. */
FE_KERNEL(void, fe_restore, (float *products, int64_t count, int64_t width, const fe_range *ranges,
                             const float *sums, const float *bias, int gelu))
#define fe_restore(isa, ...) FE_CALL(fe_restore, isa, __VA_ARGS__)

#endif
