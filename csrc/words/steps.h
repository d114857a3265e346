/* Skip-gram and CBOW (Mikolov et al. 2013): input rows predict a word one by one, or together. */
#ifndef FE_WORDS_STEPS_H
#define FE_WORDS_STEPS_H

#include "words/inputs.h"
#include "words/targets.h"

#define RUNAWAY 12.0f
/* Real text has a few scores past 12, and each would shrink n-grams that thousands of words share.
 * The top of a tree is visited far more often than any word, and needs the tighter limit. */
#define BAG_RUNAWAY 24.0f

typedef struct {
    block b;
    inputs in;
    float locks[2]; /* skip-gram: those of the block's two inputs */
    float share;    /* CBOW: how much of the gradient each input gets */
    int ready;
} step;

/* Each step is taken one turn after it is scored, while the next one waits for its sigmoid. */
typedef struct {
    learner learn;
    step *now, *before;
    float *gradients[2], *zeros;
    sources from;
    const fe_word_plan *shared; /* for calls that are not inlined */
} worker;

FE_INLINE void clear(float *gradient, int stride) {
    for (int k = 0; k < stride; k += LANES) vstore(gradient + k, vzero());
}

/* Shrinks each distinct row of n. */
FE_INLINE void shrink_inputs(const fe_word_plan *plan, const worker *w, float *const *rows, const float *locks, int n,
                             float factor) {
    for (int i = 0; i < n; i++) {
        int first = 0;
        while (rows[first] != rows[i]) first++;
        if (first < i) continue;
        if (plan->wholes.rows) shrink_bag(w->shared, w->from.bags, rows[i], factor);
        else shrink_row(rows[i], plan->input_stride, factor, has_locks(plan) ? locks[i] : 1);
    }
}

FE_INLINE void next_turn(worker *w) {
    step *taken = w->before;
    taken->ready = 0;
    w->before = w->now, w->now = taken;
}

FE_INLINE void take_skip_gram(const fe_word_plan *plan, worker *w) {
    const step *s = w->before;
    if (s->ready) {
        int locked = has_locks(plan);
        float *sums[2] = {locked ? w->gradients[0] : s->b.x[0], locked ? w->gradients[1] : s->b.x[1]};
        update(&w->learn, 2, &s->b, sums);
        for (int i = 0; locked && i < 2; i++) {
            if (s->locks[i]) add_row(s->b.x[i], sums[i], s->locks[i], plan->stride);
            clear(sums[i], plan->stride);
        }
    }
    next_turn(w);
}

/* Each input predicts the centre, two at a time, against the same negatives (Ji et al. 2016).
 * Loss is measured on the first two. The others meet outputs just fitted to this window, so their
 * loss would follow the learning rate, and rise as it falls. */
FE_INLINE void skip_gram(const fe_word_plan *plan, worker *w, const outputs *out, const outputs *ahead, float rate) {
    inputs in = w->now->in;
    in.rows[in.count] = w->zeros; /* partners an odd one out */
    if (has_locks(plan)) in.locks[in.count] = 0;
    for (int i = 0; i < in.count; i += 2) {
        step *s = w->now;
        s->b.x[0] = in.rows[i], s->b.x[1] = in.rows[i + 1], s->b.out = out, s->b.ahead = ahead;
        if (has_locks(plan)) s->locks[0] = in.locks[i], s->locks[1] = in.locks[i + 1];
        if (score(&w->learn, 2, &s->b, i + 1 < in.count ? ALL_LANES : EVEN_LANES, rate, i == 0)) s->ready = 1;
        else
            for (int j = 0; j < 2; j++)
                shrink_inputs(plan, w, s->b.x + j, s->locks + j, 1, rein_in(plan->stride, w->learn.runaway, 2, s->b.x[j], out));
        take_skip_gram(plan, w);
        if (plan->wholes.rows) fetch_ngrams(w->shared, w->from.bags, FETCHED_AT_ONCE);
    }
}

FE_INLINE void gather_columns(const step *s, int weighted, float scale, ptrdiff_t k, int n) {
    vec sum[8];
    FE_UNROLL for (int c = 0; c < n; c++) sum[c] = vzero();
    for (int i = 0; i < s->in.count; i++) {
        const float *x = from(s->in.rows[i], k);
        FE_UNROLL for (int c = 0; c < n; c++)
            sum[c] = weighted ? vfma(vload(x + c * LANES), vset(s->in.weights[i]), sum[c]) : vadd(sum[c], vload(x + c * LANES));
    }
    float *hidden = from(s->b.x[0], k);
    FE_UNROLL for (int c = 0; c < n; c++) vstore(hidden + c * LANES, vmul(sum[c], vset(scale)));
}

/* The inputs' mean, sum or concatenation. Each gets the whole gradient of a mean; as in gensim, that
 * of a sum is divided among them. */
FE_INLINE void gather(const fe_word_plan *plan, step *s, int frozen) {
    size_t size = plan->size;
    s->share = 1;
    if (plan->concatenate) {
        for (int i = 0; i < s->in.count; i++) memcpy(s->b.x[0] + i * size, s->in.rows[i], size * sizeof(float));
        return;
    }
    float total = plan->wholes.rows ? 0 : (float)s->in.count;
    for (int i = 0; plan->wholes.rows && i < s->in.count; i++) total += s->in.weights[i];
    if (!plan->mean) s->share = 1 / total;
#define GATHER(k, n) gather_columns(s, plan->wholes.rows != NULL, plan->mean ? 1 / total : 1, k, n)
    IN_STRIPS(plan->stride, 7, GATHER);
#undef GATHER
    /* In place of padding, frozen rows have the start of the next row. */
    for (int k = plan->size / LANES * LANES; frozen && k < plan->stride; k += LANES)
        vstore(s->b.x[0] + k, vload_first(s->b.x[0] + k, FE_MAX(0, plan->size - k)));
}

FE_INLINE void scatter_columns(const step *s, int learners, float *gradient, ptrdiff_t k, int n) {
    vec change[8], share = vset(s->share);
    gradient = from(gradient, k);
    FE_UNROLL for (int c = 0; c < n; c++) {
        change[c] = vload(gradient + c * LANES);
        vstore(gradient + c * LANES, vzero());
    }
    for (float **row = s->in.rows, **end = row + learners; row < end; row++) {
        float *x = from(*row, k);
        FE_UNROLL for (int c = 0; c < n; c++) vstore(x + c * LANES, vfma(change[c], share, vload(x + c * LANES)));
    }
}

FE_INLINE void take_cbow(const fe_word_plan *plan, worker *w) {
    const step *s = w->before;
    if (s->ready) {
        int learners = w->learn.frozen ? 1 : s->in.count; /* the tag comes first */
        float *gradient = w->gradients[0];
        update(&w->learn, 1, &s->b, w->gradients);
        if (has_locks(plan) || plan->concatenate) {
            for (int i = 0; i < learners; i++) {
                float share = has_locks(plan) ? s->share * s->in.locks[i] : s->share;
                if (share) add_row(s->in.rows[i], gradient + (plan->concatenate ? i * plan->size : 0), share, plan->size);
            }
            clear(gradient, plan->stride);
        } else {
#define SCATTER(k, n) scatter_columns(s, learners, gradient, k, n)
            IN_STRIPS(plan->stride, 7, SCATTER);
#undef SCATTER
        }
    }
    next_turn(w);
}

/* The inputs together predict the centre. Against frozen outputs nothing can run away. */
FE_INLINE void cbow(const fe_word_plan *plan, worker *w, const outputs *out, const outputs *ahead, float rate) {
    step *s = w->now;
    int frozen = w->learn.frozen;
    s->b.out = out, s->b.ahead = ahead;
    gather(plan, s, frozen);
    if (plan->wholes.rows) fetch_ngrams(w->shared, w->from.bags, FETCHED_AT_ONCE);
    if (score(&w->learn, 1, &s->b, ALL_LANES, rate, !frozen) || frozen) s->ready = 1;
    else shrink_inputs(plan, w, s->in.rows, s->in.locks, s->in.count, rein_in(plan->stride, w->learn.runaway, 1, s->b.x[0], out));
    take_cbow(plan, w);
}

/* Takes the step that is waiting, if there is one. */
FE_INLINE void catch_up(const fe_word_plan *plan, worker *w) {
    if (plan->skip_gram) take_skip_gram(plan, w);
    else take_cbow(plan, w);
}

FE_INLINE worker open_worker(const fe_word_plan *plan, const fe_word_plan *shared, step *steps, int frozen,
                             fe_arena *arena) {
    for (int i = 0; i < 2; i++)
        steps[i] = (step){
            .b.x[0] = FE_TAKE(arena, float, plan->stride),
            .b.steps = FE_TAKE(arena, float, 2 * most_outputs(plan) + SCORE_ROOM),
            .in = open_inputs(plan, arena),
        };
    float runaway = plan->wholes.rows && !plan->word_links ? BAG_RUNAWAY : RUNAWAY;
    return (worker){
        .learn = {vset(1), vzero(), plan->stride, plan->interleave, 0, frozen, runaway},
        .now = steps,
        .before = steps + 1,
        .gradients = {FE_TAKE(arena, float, plan->stride), FE_TAKE(arena, float, plan->stride)},
        .zeros = FE_TAKE(arena, float, plan->stride),
        .shared = shared,
    };
}

#endif
