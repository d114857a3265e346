/* Rounding rows to bytes, and scaling their products back. */
#include "int8.h"

#include <float.h>
#include <string.h>

#include "vector.h"

#define CHAINS 4 /* extremes that are found side by side, to hide the latency of each step */

FE_INLINE fe_range range_of(const float *row, int64_t width) {
    vec lows[CHAINS], highs[CHAINS];
    FE_UNROLL for (int c = 0; c < CHAINS; c++) lows[c] = highs[c] = vset(row[0]);
    int64_t k = 0;
    for (; k + CHAINS * LANES <= width; k += CHAINS * LANES) {
        FE_UNROLL for (int c = 0; c < CHAINS; c++) {
            vec x = vload(row + k + c * LANES);
            lows[c] = vmin(lows[c], x), highs[c] = vmax(highs[c], x);
        }
    }
    FE_UNROLL for (int c = 1; c < CHAINS; c++)
        lows[0] = vmin(lows[0], lows[c]), highs[0] = vmax(highs[0], highs[c]);
    float least[LANES], most[LANES], low = row[0], high = row[0];
    vstore(least, lows[0]), vstore(most, highs[0]);
    for (int i = 0; i < LANES; i++) low = FE_MIN(low, least[i]), high = FE_MAX(high, most[i]);
    for (; k < width; k++) low = FE_MIN(low, row[k]), high = FE_MAX(high, row[k]);
    return (fe_range){low, FE_MAX((high - low) / 255, FLT_MIN)};
}

FE_INLINE void round_row(const float *restrict row, int64_t width, fe_range range, uint8_t *restrict bytes) {
    float scale = 1 / range.step;
    for (int64_t k = 0; k < width; k++) {
        /* Adding 2^23 leaves the nearest whole number in the low bits. Unlike a cast, it is defined for NaN. */
        float shifted = (row[k] - range.low) * scale + 0x1p23f;
        uint32_t bits;
        memcpy(&bits, &shifted, sizeof bits);
        bytes[k] = (uint8_t)bits;
    }
}

void FE_NAME(fe_quantize)(const float *rows, int64_t count, int64_t width, uint8_t *bytes, fe_range *ranges) {
    for (int64_t i = 0; i < count; i++) {
        ranges[i] = range_of(rows + i * width, width);
        round_row(rows + i * width, width, ranges[i], bytes + i * width);
    }
}

/* x * Phi(x), to within 1e-4, with Phi as the logistic function of an odd polynomial. */
FE_INLINE vec vgelu(vec x) {
    vec near = vmin(vmax(x, vset(-7)), vset(7)), square = vmul(near, near);
    vec slope = vfma(vfma(square, vset(7.03033577e-4f), vset(-7.40112921e-2f)), square, vset(-1.59501576f));
    return vdiv(x, vadd(vset(1), vexp(vmul(near, slope))));
}

FE_INLINE void restore_lanes(float *products, fe_range range, const float *sums, const float *bias, int gelu) {
    vec x = vfma(vload(products), vset(range.step), vfma(vload(sums), vset(range.low), vload(bias)));
    vstore(products, gelu ? vgelu(x) : x);
}

void FE_NAME(fe_restore)(float *products, int64_t count, int64_t width, const fe_range *ranges,
                         const float *sums, const float *bias, int gelu) {
    int64_t whole = width - width % LANES;
    size_t rest = (size_t)(width - whole) * sizeof(float);
    float last[LANES] = {0}, last_sums[LANES] = {0}, last_bias[LANES] = {0};
    memcpy(last_sums, sums + whole, rest), memcpy(last_bias, bias + whole, rest);
    for (int64_t i = 0; i < count; i++) {
        float *row = products + i * width;
        fe_range range = ranges[i];
        for (int64_t k = 0; k < whole; k += LANES) restore_lanes(row + k, range, sums + k, bias + k, gelu);
        if (rest) {
            memcpy(last, row + whole, rest);
            restore_lanes(last, range, last_sums, last_bias, gelu);
            memcpy(row + whole, last, rest);
        }
    }
}
