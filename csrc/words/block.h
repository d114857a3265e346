/* One step of logistic regression between one or two input rows x and any number of output rows o:
 *
 *     z = sign * (x . o)      loss = log(1 + e^-z)      g = rate * sign / (1 + e^z)
 *     x += sum of g * o       o += sum of g * x
 *
 * `width`, the number of inputs, is a constant at every call, so all of this unrolls into registers. */
#ifndef FE_WORDS_BLOCK_H
#define FE_WORDS_BLOCK_H

#include <math.h>

#include "vector.h"

#define GROUP 6          /* outputs scored together */
#define SCORE_ROOM 16    /* floats that scoring a group may touch */
#define SATURATED 30.0f

typedef struct {
    float **rows;  /* after `count` comes one spare row, with sign 0 */
    float *signs;  /* +1 or -1, `width` times over for each row */
    int count;
} outputs;

typedef struct {
    /* The loss is the logarithm of a running product, kept as mantissas and powers of two. */
    vec mantissas, exponents;
    int stride, interleave, updates;
    int frozen;    /* the outputs do not learn */
    float runaway; /* a score this far on the wrong side means that stale updates have piled up */
} learner;

typedef struct {
    float *x[2];
    const outputs *out;
    const outputs *ahead; /* of a later step; fetched a line at a time, since a burst would stall */
    float *steps; /* g, laid out like `signs` */
} block;

static const float ALL_LANES[2 * SCORE_ROOM] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
static const float EVEN_LANES[2 * SCORE_ROOM] = {1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0};

static double total_loss(const learner *state) {
    float mantissas[LANES], exponents[LANES];
    vstore(mantissas, state->mantissas);
    vstore(exponents, state->exponents);
    double bits = 0;
    for (int i = 0; i < LANES; i++) bits += exponents[i] + log2(mantissas[i]);
    return bits * log(2);
}

/* Sets g for the n outputs from `first` on, and returns the lowest z. */
FE_INLINE vec score_group(learner *state, int width, const block *b, const float *live,
                          int first, int n, vec rate, int measure) {
    const outputs *out = b->out;
    vec dots[2 * GROUP];
    FE_UNROLL for (int p = 0; p < width * n; p++) dots[p] = vzero();
    ptrdiff_t k = 0;
    do {
        vec x[2] = {vload(b->x[0] + k), vload(b->x[width - 1] + k)};
        FE_UNROLL for (int j = 0; j < n; j++) {
            vec o = vload(out->rows[first + j] + k);
            FE_UNROLL for (int i = 0; i < width; i++) dots[width * j + i] = vfma(x[i], o, dots[width * j + i]);
        }
    } while ((k += LANES) < state->stride);

    vec lowest = vzero();
    FE_UNROLL for (int p = 0; p < width * n; p += LANES) {
        vec used = vload(live + SCORE_ROOM - width * n + p);
        vec sign = vmul(used, vload(out->signs + width * first + p));
        vec z = vmul(sign, vsums(dots + p, FE_MIN(LANES, width * n - p)));
        vec odds = vexp(vmax(vmin(vsub(vzero(), z), vset(SATURATED)), vset(-SATURATED)));
        vec surprise = vfma(odds, vmul(sign, sign), vset(1)); /* 1 / P(label); 1 in unused lanes */
        vstore(b->steps + width * first + p, vdiv(vmul(odds, vmul(rate, sign)), surprise));
        lowest = vmin(lowest, z);

        if (!measure) continue;
        vec product = vmul(state->mantissas, surprise);
        state->exponents = vadd(state->exponents, vexponent(product));
        state->mantissas = vmantissa(product);
    }
    return lowest;
}

/* Sets g for every output. Returns 0 if a score has run away, and the step must not be taken.
 * `live` is ALL_LANES, or EVEN_LANES if the second input is only a stand-in.
 * With `measure`, the loss is added up. */
FE_INLINE int score(learner *state, int width, const block *b, const float *live, float rate, int measure) {
    const outputs *out = b->out;
    vec lowest = vzero(), rates = vset(rate);
    int j = 0;
    for (; out->count - j >= GROUP - 1; j += GROUP)
        lowest = vmin(lowest, score_group(state, width, b, live, j, GROUP, rates, measure));
    if (out->count - j > 2)
        lowest = vmin(lowest, score_group(state, width, b, live, j, 4, rates, measure));
    else if (out->count - j > 0)
        lowest = vmin(lowest, score_group(state, width, b, live, j, 2, rates, measure));
    if (FE_RARELY(state->interleave) && ++state->updates % state->interleave == 0) fe_yield();
    return !vany_less(lowest, vset(-state->runaway));
}

FE_INLINE void fetch(const float *line, int frozen) {
    if (frozen) fe_prefetch(line);
    else fe_prefetch_write(line);
}

/* The step for n vectors of every row, from float k on. The inputs' share is added to `sums`. */
FE_INLINE void update_columns(int width, int frozen, const block *b, float *const *sums, ptrdiff_t k, int n) {
    const outputs *out = b->out;
    vec in[2][8], change[2][8];
    FE_UNROLL for (int i = 0; i < width; i++)
        FE_UNROLL for (int c = 0; c < n; c++) {
            in[i][c] = vload(from(b->x[i], k) + c * LANES);
            change[i][c] = vzero();
        }
    const float *g = b->steps;
    float **ahead = b->ahead->rows;
    for (float **row = out->rows, **end = row + out->count; row < end; row++, g += width) {
        float *o = from(*row, k), *later = from(*ahead++, k);
        vec step[2] = {vset(g[0]), vset(g[width - 1])};
        FE_UNROLL for (int c = 0; c < n; c++) {
            if (c * LANES % 16 == 0) fetch(later + c * LANES, frozen);
            vec old = vload(o + c * LANES);
            FE_UNROLL for (int i = 0; i < width; i++) change[i][c] = vfma(step[i], old, change[i][c]);
            if (frozen) continue;
            FE_UNROLL for (int i = 0; i < width; i++) old = vfma(step[i], in[i][c], old);
            vstore(o + c * LANES, old);
        }
    }
    FE_UNROLL for (int i = 0; i < width; i++) {
        float *sum = from(sums[i], k);
        FE_UNROLL for (int c = 0; c < n; c++) vstore(sum + c * LANES, vadd(vload(sum + c * LANES), change[i][c]));
    }
}

/* Runs CALL(k, n) over a row, with n a constant of at most `most` (up to 7) vectors. */
#define IN_STRIPS(stride, most, CALL) \
    do { \
        ptrdiff_t k_ = 0; \
        for (; k_ + (most) * LANES <= (stride); k_ += (most) * LANES) CALL(k_, most); \
        switch (((stride) - k_) / LANES) { \
        case 1: CALL(k_, 1); break; \
        case 2: CALL(k_, 2); break; \
        case 3: if ((most) > 3) CALL(k_, 3); break; \
        case 4: if ((most) > 4) CALL(k_, 4); break; \
        case 5: if ((most) > 5) CALL(k_, 5); break; \
        case 6: if ((most) > 6) CALL(k_, 6); break; \
        } \
    } while (0)

/* Takes the step that `score` prepared. */
FE_INLINE void update(const learner *state, int width, const block *b, float *const *sums) {
    /* A column holds each input and its change; four registers are left for g and o. */
#define STRIP(k, n) update_columns(width, state->frozen, b, sums, k, n)
    IN_STRIPS(state->stride, FE_MIN(7, (REGISTERS - 4) / (2 * width)), STRIP);
#undef STRIP
}

/* Shrinks a row by `factor`, as far as its lock allows. */
FE_COLD void shrink_row(float *row, int size, float factor, float lock) {
    add_row(row, row, FE_MIN(1, lock) * (factor - 1), size);
}

/* In place of a refused step: shrinks the output rows whose score with x has run away, and returns
 * the factor by which to shrink the rows behind x. */
FE_COLD float rein_in(int stride, float runaway, int width, const float *x, const outputs *out) {
    float least = 1;
    for (int j = 0; j < out->count; j++) {
        vec dot = vzero();
        for (int k = 0; k < stride; k += LANES) dot = vfma(vload(x + k), vload(out->rows[j] + k), dot);
        float z = out->signs[width * j] * vsum(dot);
        if (z < -runaway) {
            float factor = FE_MAX(0.5f, sqrtf(runaway / -z));
            shrink_row(out->rows[j], stride, factor, 1);
            least = FE_MIN(least, factor);
        }
    }
    return least;
}

#endif
