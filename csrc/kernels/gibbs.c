/* Collapsed Gibbs sampling: p(topic k) is proportional to (n_dk + alpha_k)(n_wk + beta) / total_k.
 *
 * One draw is a long chain of dependent steps. So a list of tokens, sorted by word, is cut into
 * strands, and the next token of every strand is drawn at once: they rarely share a row.
 */
#include "topics.h"

#include <math.h>

#include "random.h"
#include "vector.h"

#define STRANDS FE_STRANDS

FE_INLINE vec vcounts(const int32_t *counts) {
    float lanes[LANES];
    for (int i = 0; i < LANES; i++) lanes[i] = (float)counts[i];
    return vload(lanes);
}

FE_INLINE int32_t *row_of(int32_t *rows, int32_t row, int stride) { return rows + (int64_t)row * stride; }

FE_INLINE void count(const fe_gibbs *s, int stride, const fe_token *token, int step) {
    int topic = token->topic;
    row_of(s->by_document, token->document, stride)[topic] += step;
    row_of(s->by_word, token->word, stride)[topic] += step;
    s->change[topic] += step;
}

/* Each lane sums the weights of its own topics; `running` keeps the sums on the way. */
FE_INLINE vec weigh(const fe_gibbs *s, int stride, const fe_token *token, const fe_token *next,
                    const float *inverse, float *running) {
    const int32_t *document = row_of(s->by_document, token->document, stride);
    const int32_t *word = row_of(s->by_word, token->word, stride);
    const int32_t *next_document = row_of(s->by_document, next->document, stride);
    const int32_t *next_word = row_of(s->by_word, next->word, stride);
    vec sum = vzero(), beta = vset(s->beta);
    for (int line = 0; line < stride; line += FE_LINE / 4) {
        fe_prefetch(next_document + line);
        fe_prefetch(next_word + line);
        FE_UNROLL for (int k = line; k < line + FE_LINE / 4; k += LANES) {
            vec in_topic = vmul(vadd(vcounts(word + k), beta), vload(inverse + k));
            sum = vfma(vadd(vcounts(document + k), vload(s->alpha + k)), in_topic, sum);
            vstore(running + k, sum);
        }
    }
    return sum;
}

/* The topic at which the weights pass `target`: first its lane, down the tree, then its vector. */
FE_INLINE void choose(const float *tree, const float *running, int stride, int n, float *target, int *at) {
    for (int t = 0; t < n; t++) at[t] = STRANDS + t;
    FE_UNROLL for (int width = 1; width < LANES; width *= 2)
        for (int t = 0; t < n; t++) {
            float left = tree[2 * at[t]];
            int right = target[t] >= left;
            target[t] -= left * (float)right;
            at[t] = 2 * at[t] + right;
        }
    for (int t = 0; t < n; t++) at[t] = t * stride + at[t] % LANES;
    for (int left = stride / LANES; left > 1; left -= left / 2) {
        int half = left / 2 * LANES;
        for (int t = 0; t < n; t++) at[t] += half & -(running[at[t] + half - LANES] <= target[t]);
    }
    for (int t = 0; t < n; t++) at[t] -= t * stride;
}

/* Draws tokens[0], tokens[gap], ... Leaves their normalisers at tree[STRANDS], tree[STRANDS + 1], ... */
FE_INLINE void draw(const fe_gibbs *s, fe_token *tokens, int64_t gap, int n, int ahead, float *tree,
                    fe_random *random) {
    int stride = s->stride, topic[STRANDS];
    float *inverse = s->scratch, *running = inverse + stride, target[STRANDS];
    for (int t = 0; t < n; t++) count(s, stride, tokens + t * gap, -1);
    for (int t = 0; t < n; t += 2) {
        uint64_t bits = fe_random_next(random);
        target[t] = (float)(int32_t)(bits >> 40), target[t + 1] = (float)(int32_t)(bits & 0xffffff);
    }
    for (int k = 0; k < stride; k += LANES) {
        vec total = vadd(vload(s->totals + k), vcounts(s->change + k));
        vstore(inverse + k, vdiv(vset(1), vmax(total, vset(s->beta)))); /* beta can be rounded away */
    }
    for (int t = 0; t < n; t++) {
        const fe_token *token = tokens + t * gap;
        vstore(tree + (STRANDS + t) * LANES, weigh(s, stride, token, token + ahead, inverse, running + t * stride));
    }
    /* A heap of sums: node i has the children 2i and 2i + 1. */
    FE_UNROLL for (int i = (STRANDS - 1) * LANES; i >= STRANDS; i -= LANES)
        vstore(tree + i, vfold(vload(tree + 2 * i), vload(tree + 2 * i + LANES)));
    for (int t = 0; t < n; t++) target[t] *= tree[STRANDS + t] * (1.0f / (1 << 24));
    choose(tree, running, stride, n, target, topic);
    for (int t = 0; t < n; t++) {
        if (!FE_RARELY(topic[t] >= s->topics)) tokens[t * gap].topic = topic[t]; /* rounding can reach the padding */
        count(s, stride, tokens + t * gap, 1);
    }
}

double FE_NAME(fe_resample)(const fe_gibbs *state, fe_token *tokens, int64_t n, int strands) {
    const fe_gibbs s = *state;
    fe_random random = {s.seed, 0};
    float room[2 * STRANDS * LANES + LANES] = {0};
    float *tree = room + (-(uintptr_t)room / sizeof(float)) % LANES;
    int64_t length = strands == STRANDS ? n / STRANDS : 0;
    double logarithms = 0;
    for (int64_t step = 0; step < length;) {
        vec product = vset(1), exponent = vzero(); /* one logarithm serves many draws */
        for (int64_t end = FE_MIN(length, step + 256); step < end; step++) {
            draw(&s, tokens + step, length, STRANDS, step + 1 < length, tree, &random);
            for (int t = 0; t < STRANDS; t += LANES) {
                product = vmul(product, vload(tree + STRANDS + t));
                exponent = vadd(exponent, vexponent(product));
                product = vmantissa(product);
            }
        }
        float mantissas[LANES], all = 1;
        vstore(mantissas, product);
        for (int i = 0; i < LANES; i++) all *= mantissas[i];
        logarithms += log(all) + vsum(exponent) * log(2);
    }
    for (int64_t i = length * STRANDS; i < n; i++) {
        draw(&s, tokens + i, 0, 1, 0, tree, &random);
        logarithms += logf(tree[STRANDS]);
    }
    return logarithms;
}
