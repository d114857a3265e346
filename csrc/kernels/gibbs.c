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
#define LINE (FE_LINE / 4)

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

/* Each lane sums the weights of its own topics; `running` gets the sums after each `span` vectors. */
FE_INLINE vec weigh(const fe_gibbs *s, int stride, int span, const fe_token *token, const fe_token *next,
                    const float *inverse, float *running) {
    const int32_t *document = row_of(s->by_document, token->document, stride);
    const int32_t *word = row_of(s->by_word, token->word, stride);
    const int32_t *next_document = row_of(s->by_document, next->document, stride);
    const int32_t *next_word = row_of(s->by_word, next->word, stride);
    const int unrolled = FE_MAX(LINE, span * LANES);
    vec sum = vzero(), part = vzero(), beta = vset(s->beta);
    for (ptrdiff_t start = 0; start < stride; start += unrolled)
        FE_UNROLL for (int i = 0; i < unrolled / LANES; i++) {
            ptrdiff_t k = start + i * LANES;
            if (i * LANES % LINE == 0) fe_prefetch(next_document + k), fe_prefetch(next_word + k);
            vec in_document = vadd(vcounts(document + k), vload(s->alpha + k));
            vec in_topic = vmul(vadd(vcounts(word + k), beta), vload(inverse + k));
            part = i % span ? vfma(in_document, in_topic, part) : vmul(in_document, in_topic);
            if (i % span == span - 1) vstore(running, sum = vadd(sum, part)), running += LANES;
        }
    return sum;
}

/* Of the `span` topics behind running[at], the one at which the weights pass `target`. */
FE_INLINE int within_span(const fe_gibbs *s, int span, const fe_token *token, const float *inverse,
                          const float *running, int at, float target) {
    const int32_t *document = row_of(s->by_document, token->document, s->stride);
    const int32_t *word = row_of(s->by_word, token->word, s->stride);
    int first = at / LANES * span * LANES + at % LANES, topic = first;
    float sum = at < LANES ? 0 : running[at - LANES];
    for (int k = first; k < first + (span - 1) * LANES; k += LANES) {
        sum += ((float)document[k] + s->alpha[k]) * ((float)word[k] + s->beta) * inverse[k];
        topic += LANES * (sum <= target);
    }
    return topic;
}

/* Where each token's running sums pass its target: first the lane, down the tree, then the vector. */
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
FE_INLINE void draw(const fe_gibbs *s, int span, fe_token *tokens, int64_t gap, int n, int ahead,
                    float *tree, fe_random *random) {
    int stride = s->stride, sums = stride / span, topic[STRANDS];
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
        /* Long rows would not stay in the cache until the next step. */
        const fe_token *token = tokens + t * gap, *soon = t + 1 < n ? token + gap : tokens + ahead;
        const fe_token *next = span > 1 ? soon : token + ahead;
        vstore(tree + (STRANDS + t) * LANES, weigh(s, stride, span, token, next, inverse, running + t * sums));
    }
    /* A heap of sums: node i has the children 2i and 2i + 1. */
    FE_UNROLL for (int i = (STRANDS - 1) * LANES; i >= STRANDS; i -= LANES)
        vstore(tree + i, vfold(vload(tree + 2 * i), vload(tree + 2 * i + LANES)));
    for (int t = 0; t < n; t++) target[t] *= tree[STRANDS + t] * (1.0f / (1 << 24));
    choose(tree, running, sums, n, target, topic);
    for (int t = 0; t < n && span > 1; t++)
        topic[t] = within_span(s, span, tokens + t * gap, inverse, running + t * sums, topic[t], target[t]);
    for (int t = 0; t < n; t++) {
        if (!FE_RARELY(topic[t] >= s->topics)) tokens[t * gap].topic = topic[t]; /* rounding can reach the padding */
        count(s, stride, tokens + t * gap, 1);
    }
}

FE_INLINE double resample(const fe_gibbs *state, int span, fe_token *tokens, int64_t n, int strands) {
    const fe_gibbs s = *state;
    fe_random random = {s.seed, 0};
    float room[2 * STRANDS * LANES + LANES] = {0};
    float *tree = room + (-(uintptr_t)room / sizeof(float)) % LANES;
    int64_t length = strands == STRANDS ? n / STRANDS : 0;
    double logarithms = 0;
    for (int64_t step = 0; step < length;) {
        vec product = vset(1), exponent = vzero(); /* one logarithm serves many draws */
        for (int64_t end = FE_MIN(length, step + 256); step < end; step++) {
            draw(&s, span, tokens + step, length, STRANDS, step + 1 < length, tree, &random);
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
        draw(&s, span, tokens + i, 0, 1, 0, tree, &random);
        logarithms += logf(tree[STRANDS]);
    }
    return logarithms;
}

/* Many topics are bound by the cache, so fewer of their running sums are stored. */
double FE_NAME(fe_resample)(const fe_gibbs *state, fe_token *tokens, int64_t n, int strands) {
    if (state->stride > FE_FEW_TOPICS && state->stride % FE_SPAN == 0)
        return resample(state, FE_SPAN / LANES, tokens, n, strands);
    return resample(state, 1, tokens, n, strands);
}
