/* The softmax of short rows of bfloat16. A block of rows is converted at a time, as one run. */
#include "softmax.h"

#include <string.h>

#include "vector.h"

#define BLOCK (4 * FE_WIDEST_SOFTMAX)
#define FLOOR -60.0f /* within the range of vexp, and far above the subnormal numbers */

FE_INLINE void widen(const uint16_t *restrict halves, int n, float scale, float *restrict values) {
    for (int k = 0; k < n; k++) {
        uint32_t bits = (uint32_t)halves[k] << 16;
        float value;
        memcpy(&value, &bits, sizeof value);
        values[k] = scale * value;
    }
}

FE_INLINE void narrow(const float *restrict values, int n, uint16_t *restrict halves) {
    for (int k = 0; k < n; k++) {
        uint32_t bits;
        memcpy(&bits, values + k, sizeof bits);
        halves[k] = (uint16_t)((bits + 0x8000) >> 16);
    }
}

/* Rows are read in whole vectors. `ceiling` pulls down whatever lies beyond their used part. */
FE_INLINE float largest(const float *row, const float *ceiling, int width) {
    vec most = vmin(vload(row), vload(ceiling));
    for (int k = LANES; k < width; k += LANES) most = vmax(most, vmin(vload(row + k), vload(ceiling + k)));
    float lanes[LANES];
    vstore(lanes, most);
    FE_UNROLL for (int half = LANES / 2; half; half /= 2)
        for (int i = 0; i < half; i++) lanes[i] = FE_MAX(lanes[i], lanes[i + half]);
    return lanes[0];
}

/* Writes whole vectors too, so the rows of `out` must be filled in order. */
FE_INLINE void normalize(const float *row, const float *ceiling, int width, float top, float *out) {
    vec sum = vzero(), powers[FE_WIDEST_SOFTMAX / LANES];
    for (int k = 0; k < width; k += LANES) {
        vec score = vsub(vmin(vload(row + k), vload(ceiling + k)), vset(top));
        sum = vadd(sum, powers[k / LANES] = vexp(vmax(score, vset(FLOOR))));
    }
    vec share = vdiv(vset(1), vtotal(sum));
    for (int k = 0; k < width; k += LANES) vstore(out + k, vmul(powers[k / LANES], share));
}

void FE_NAME(fe_softmax)(uint16_t *scores, int64_t count, int width, int used, float scale) {
    float in[BLOCK + LANES] = {0}, out[BLOCK + LANES], ceiling[FE_WIDEST_SOFTMAX], tops[BLOCK];
    for (int k = 0; k < FE_WIDEST_SOFTMAX; k++) ceiling[k] = k < used ? 1e38f : -1e38f;
    for (int64_t first = 0; first < count; first += BLOCK / width) {
        int rows = (int)FE_MIN(count - first, BLOCK / width);
        widen(scores + first * width, rows * width, scale, in);
        for (int i = 0; i < rows; i++) tops[i] = largest(in + i * width, ceiling, width);
        for (int i = 0; i < rows; i++) normalize(in + i * width, ceiling, width, tops[i], out + i * width);
        narrow(out, rows * width, scores + first * width);
    }
}
