/* GloVe's AdaGrad step (Pennington, Socher and Manning 2014), with Stanford's clipping. */
#include "counts/glove.h"

#include "counts/adagrad.h"

#define CLIP 100.0f
#define BATCH 128 /* records whose weights f(x) are computed together */
#ifndef AHEAD
#define AHEAD 4 /* records between the prefetch of a row and its use */
#endif

/* The bias lies in the last vector of a row. Seen from the other row, its lane holds a 1. */
typedef struct {
    vec in_vector, is_bias; /* 1 in those lanes of the last vector, and 0 in the others */
    vec rate, limit, last_rate, last_limit;
    int stride;
} shape;

FE_INLINE shape shape_of(const fe_glove *model) {
    float in_vector[LANES], is_bias[LANES];
    for (int i = 0; i < LANES; i++) in_vector[i] = i < model->size % LANES, is_bias[i] = i == model->size % LANES;
    shape s = {vload(in_vector), vload(is_bias), vset(model->rate), vset(model->rate * CLIP)};
    s.last_rate = vfma(s.rate, s.in_vector, s.is_bias);   /* a bias has no rate, */
    s.last_limit = vfma(vset(1e30f), s.is_bias, s.limit); /* and is not clipped */
    s.stride = model->stride;
    return s;
}

FE_INLINE vec as_other(const shape *s, vec last) { return vfma(last, s->in_vector, s->is_bias); }

/* w.c + b + b', in every lane. `last` is where the last vector starts. */
FE_INLINE vec score(const shape *s, const float *w, const float *c, const int last) {
    vec end = vload(c + last), sum = vfma(vload(w + last), as_other(s, end), vmul(end, s->is_bias));
    for (int k = 0; k < last; k += LANES) sum = vfma(vload(w + k), vload(c + k), sum);
    return vtotal(sum);
}

/* `descent` is minus the gradient, times the rate. */
FE_INLINE void adagrad(float *weights, int stride, vec old, vec descent, vec limit) {
    vec squares = vload(weights + stride);
    descent = vmin(vmax(descent, vsub(vzero(), limit)), limit);
    vstore(weights, vfma(descent, vrsqrt(squares), old));
    vstore(weights + stride, vfma(descent, descent, squares));
}

/* `error` is f(x) * (log x - score). */
FE_INLINE void step(const shape *s, float *w, float *c, vec error, const int last) {
    vec scaled = vmul(error, s->rate);
    for (int k = 0; k < last; k += LANES) {
        vec a = vload(w + k), b = vload(c + k);
        adagrad(w + k, s->stride, a, vmul(scaled, b), s->limit);
        adagrad(c + k, s->stride, b, vmul(scaled, a), s->limit);
    }
    vec a = vload(w + last), b = vload(c + last);
    scaled = vmul(error, s->last_rate);
    adagrad(w + last, s->stride, a, vmul(scaled, as_other(s, b)), s->last_limit);
    adagrad(c + last, s->stride, b, vmul(scaled, as_other(s, a)), s->last_limit);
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

FE_INLINE void train(const fe_glove *model, float *rows, float *columns, const fe_record *records, int64_t n,
                     int skip_diagonal, fe_glove_sums *sums, const int last) {
    shape s = shape_of(model);
    s.stride = (last / 16 + 1) * 16;
    const int64_t spacing = model->spacing;
    float *w = rows + records->row * spacing, *c = columns + records->column * spacing, f[BATCH];
    vec current = score(&s, w, c, last);
    for (int64_t first = 0; first < n; first += BATCH) {
        int count = (int)FE_MIN(BATCH, n - first);
        weigh(model, records + first, count, skip_diagonal, f, sums);
        vec cost = vzero();
        for (int64_t i = first; i < first + count; i++) {
            fe_record soon = records[FE_MIN(i + AHEAD, n - 1)], next = records[FE_MIN(i + 1, n - 1)];
            claim_row(rows + soon.row * spacing, 2 * s.stride);
            claim_row(columns + soon.column * spacing, 2 * s.stride);
            /* The next score is started before this step, which hides the latency of its sum. */
            float *next_w = rows + next.row * spacing, *next_c = columns + next.column * spacing;
            vec residual = vsub(vset(records[i].log_count), current), error = vmul(vset(f[i - first]), residual);
            current = score(&s, next_w, next_c, last);
            cost = vfma(error, residual, cost);
            step(&s, w, c, error, last);
            if (FE_RARELY(next_w == w || next_c == c)) current = score(&s, next_w, next_c, last);
            w = next_w, c = next_c;
        }
        sums->cost += 0.5 * vsum(cost) / LANES;
    }
}

void FE_NAME(fe_glove_train)(const fe_glove *model, float *rows, float *columns, const fe_record *records,
                             int64_t n, int skip_diagonal, fe_glove_sums *sums) {
    if (!n) return;
    int last = model->size / LANES * LANES;
    if (last == 96) train(model, rows, columns, records, n, skip_diagonal, sums, 96);
    else train(model, rows, columns, records, n, skip_diagonal, sums, last);
}
