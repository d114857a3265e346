#include "sketch.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "dot.h"
#include "vector.h"

#define STEP 16777216.0f      /* what 1 in the top byte is worth */
#define LARGEST (126 * STEP)  /* for a row's largest number, with room to round */
#define LEAST_SQUARE 1e-25    /* below this, the scan's own float sums are too rough to bound */
#define SLAB 64               /* numbers of a row that are coded together */
#define AHEAD 1024            /* words */

/* What a row's numbers are multiplied by to be coded, or 0 if they cannot be. */
static float gain_of(const float *row, int size, float *scale) {
    double square = fe_dot(row, row, size);
    if (!(square > LEAST_SQUARE && square < FLT_MAX / 2)) return 0;
    int32_t top = 0, bits;
    float largest;
    for (int k = 0; k < size; k++) memcpy(&bits, row + k, 4), top = FE_MAX(top, bits & 0x7fffffff);
    memcpy(&largest, &top, 4);
    *scale = (float)(largest / (LARGEST * sqrt(square)));
    return LARGEST / largest;
}

void FE_NAME(fe_sketch_group)(const float *rows, int n, int size, uint32_t *words, float *scales) {
    float gains[FE_GROUP];
    for (int r = 0; r < FE_GROUP; r++) {
        scales[r] = NAN;
        gains[r] = r < n ? gain_of(rows + (int64_t)r * size, size, scales + r) : 0;
    }
    for (int start = 0; start < size; start += SLAB)
        for (int j = 0, count = FE_MIN(SLAB, size - start); j < FE_WORDS; j++) {
            uint32_t slab[SLAB] = {0};
            for (int r = j; r < FE_GROUP; r += FE_WORDS) {
                for (int k = 0; k < count; k++) slab[k] >>= 8;
                if (!gains[r]) continue;
                const float *row = rows + (int64_t)r * size + start;
                for (int k = 0; k < count; k++)
                    slab[k] |= ((uint32_t)(int32_t)(row[k] * gains[r]) - slab[k] + 0x800000u) & 0xff000000u;
            }
            for (int k = 0; k < count; k++) words[(start + k) * FE_WORDS + j] = slab[k];
        }
}

FE_INLINE vec numbers(const uint32_t *words, int shift) {
    float lanes[LANES];
    for (int j = 0; j < LANES; j++) lanes[j] = (float)(int32_t)(words[j] << shift);
    return vload(lanes);
}

int FE_NAME(fe_bound_groups)(const uint32_t *words, const float *scales, int groups, int size,
                             const float *query, float bar, float *bounds) {
    /* Each number is within half a step, and each sum, ours and the scan's, is rounded. */
    float sizes[LANES] = {0}, slack = 0, rounding = 2 * FLT_EPSILON * (size + 16);
    int whole = size / LANES * LANES;
    for (int k = 0; k < whole; k += LANES)
        for (int j = 0; j < LANES; j++) sizes[j] += fabsf(query[k + j]);
    for (int j = 0; j < LANES; j++) slack += 0.51f * STEP * (sizes[j] + (whole + j < size ? fabsf(query[whole + j]) : 0));
    for (int g = 0; g < groups; g++, words += size * FE_WORDS)
        for (int j = 0; j < FE_WORDS; j += LANES) {
            vec dots[4];
            FE_UNROLL for (int b = 0; b < 4; b++) dots[b] = vset(slack);
            for (ptrdiff_t k = 0; k < size; k++) {
                fe_prefetch(words + k * FE_WORDS + AHEAD);
                FE_UNROLL for (int b = 0; b < 4; b++)
                    dots[b] = vfma(numbers(words + k * FE_WORDS + j, 24 - 8 * b), vset(query[k]), dots[b]);
            }
            FE_UNROLL for (int b = 0; b < 4; b++) {
                int row = g * FE_GROUP + b * FE_WORDS + j;
                vstore(bounds + row, vfma(dots[b], vload(scales + row), vset(rounding)));
            }
        }
    int over = 0;
    for (int i = 0; i < groups * FE_GROUP; i++) over += !(bounds[i] <= bar);
    return over;
}
