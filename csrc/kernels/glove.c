/* GloVe's AdaGrad step (Pennington, Socher and Manning 2014), with Stanford's clipping. */
#include "counts/glove.h"

#include "vector.h"

#define CLIP 100.0f
#define BATCH 128 /* records whose weights f(x) are computed together */
#define AHEAD 1800 /* floats of each row, over the records between a prefetch and its use */

/* The bias lies in the last vector of a row. Seen from the other row, its lane holds a 1. */
typedef struct {
    vec in_vector, is_bias; /* 1 in those lanes of the last vector, and 0 in the others */
    vec rate, limit, last_rate, last_limit;
    int last, stride; /* where the last vector starts, and where the accumulators do */
} shape;

/* The two rows of a record. */
typedef struct {
    float *w, *c;
} pair;

FE_INLINE shape shape_of(const fe_glove *model) {
    float in_vector[LANES], is_bias[LANES];
    for (int i = 0; i < LANES; i++) in_vector[i] = i < model->size % LANES, is_bias[i] = i == model->size % LANES;
    shape s = {vload(in_vector), vload(is_bias), vset(model->rate), vset(model->rate * CLIP)};
    s.last_rate = vfma(s.rate, s.in_vector, s.is_bias);   /* a bias has no rate, */
    s.last_limit = vfma(vset(1e30f), s.is_bias, s.limit); /* and is not clipped */
    s.last = model->size / LANES * LANES, s.stride = model->stride;
    return s;
}

FE_INLINE vec as_other(const shape *s, vec last) { return vfma(last, s->in_vector, s->is_bias); }

/* What the last vector adds to w.c + b + b'. */
FE_INLINE vec last_terms(const shape *s, pair p) {
    vec c = vload(p.c + s->last);
    return vfma(vload(p.w + s->last), as_other(s, c), vmul(c, s->is_bias));
}

/* w.c + b + b', in every lane. */
FE_INLINE vec score(const shape *s, pair p) {
    vec sum = vzero();
    for (int k = 0; k < s->last; k += LANES) sum = vfma(vload(p.w + k), vload(p.c + k), sum);
    return vtotal(vadd(sum, last_terms(s, p)));
}

FE_INLINE void claim(const shape *s, pair p, ptrdiff_t k) {
    fe_prefetch_write(p.w + k), fe_prefetch_write(p.w + s->stride + k);
    fe_prefetch_write(p.c + k), fe_prefetch_write(p.c + s->stride + k);
}

/* `descent` is minus the gradient, times the rate. */
FE_INLINE void adagrad(float *weights, int stride, vec old, vec descent, vec limit) {
    vec squares = vload(weights + stride);
    descent = vmin(vmax(descent, vsub(vzero(), limit)), limit);
    vstore(weights, vfma(descent, vrsqrt(squares), old));
    vstore(weights + stride, vfma(descent, descent, squares));
}

/* Updates `p`, given f(x) * (log x - score). The same loop fetches the rows of `soon`, and takes the
 * score of `next`, which is returned: their latency then hides behind the arithmetic. */
FE_INLINE vec step(const shape *s, pair p, vec error, pair next, pair soon) {
    vec scaled = vmul(error, s->rate), sum = vzero();
    ptrdiff_t k = 0;
    for (; k < s->last; k += LANES) {
        if (k % (FE_LINE / 4) == 0) claim(s, soon, k);
        sum = vfma(vload(next.w + k), vload(next.c + k), sum);
        vec w = vload(p.w + k), c = vload(p.c + k);
        adagrad(p.w + k, s->stride, w, vmul(scaled, c), s->limit);
        adagrad(p.c + k, s->stride, c, vmul(scaled, w), s->limit);
    }
    claim(s, soon, k);
    sum = vtotal(vadd(sum, last_terms(s, next)));
    vec w = vload(p.w + k), c = vload(p.c + k);
    scaled = vmul(error, s->last_rate);
    adagrad(p.w + k, s->stride, w, vmul(scaled, as_other(s, c)), s->last_limit);
    adagrad(p.c + k, s->stride, c, vmul(scaled, as_other(s, w)), s->last_limit);
    return FE_RARELY(next.w == p.w || next.c == p.c) ? score(s, next) : sum;
}

/* f(x) = min(1, x / x_max)^exponent, for n <= BATCH records. */
FE_INLINE void weigh(const fe_glove *model, const fe_record *records, int n, int skip_diagonal, float *f,
                     fe_glove_sums *sums) {
    float logs[BATCH];
    for (int i = 0; i < n; i++) logs[i] = records[i].log_count, f[i] = 1;
    for (int i = n; i % LANES; i++) logs[i] = f[i] = 0;
    sums->trained += n;
    for (int i = 0; skip_diagonal && i < n; i++)
        if (records[i].row == records[i].column) f[i] = 0, sums->trained--;
    vec scale = vzero();
    for (int i = 0; i < n; i += LANES) {
        vec x = vload(logs + i), power = vmul(vsub(x, vset(model->log_x_max)), vset(model->exponent));
        vec weight = vmul(vload(f + i), vexp(vmax(vmin(power, vzero()), vset(-79))));
        vstore(f + i, weight);
        scale = vfma(weight, vfma(x, x, vset(1)), scale);
    }
    sums->scale += 0.5 * vsum(scale);
}

void FE_NAME(fe_glove_train)(const fe_glove *model, float *rows, float *columns, const fe_record *records,
                             int64_t n, int skip_diagonal, fe_glove_sums *sums) {
    if (!n) return;
    const shape s = shape_of(model);
    const int64_t spacing = model->spacing, ahead = FE_MAX(2, FE_MIN(24, AHEAD / s.stride));
#define PAIR(i) ((pair){rows + records[i].row * spacing, columns + records[i].column * spacing})
    pair p = PAIR(0);
    vec current = score(&s, p);
    for (int64_t first = 0; first < n; first += BATCH) {
        float f[BATCH];
        int count = (int)FE_MIN(BATCH, n - first);
        weigh(model, records + first, count, skip_diagonal, f, sums);
        vec cost = vzero();
        for (int64_t i = first; i < first + count; i++) {
            pair next = PAIR(FE_MIN(i + 1, n - 1)), soon = PAIR(FE_MIN(i + ahead, n - 1));
            vec residual = vsub(vset(records[i].log_count), current), error = vmul(vset(f[i - first]), residual);
            cost = vfma(error, residual, cost);
            current = step(&s, p, error, next, soon);
            p = next;
        }
        sums->cost += 0.5 * vsum(cost) / LANES;
    }
}
