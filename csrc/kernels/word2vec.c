/* Skip-gram and CBOW (Mikolov et al. 2013). They differ only in how a window becomes input rows. */
#include "words/passage.h"
#include "words/targets.h"

typedef struct {
    block b;
    float **context; /* CBOW: the rows behind the input */
    int size, ready;
} step;

/* Each step is taken one turn after it is scored, while the next one waits for its sigmoid. */
typedef struct {
    learner learn;
    step *now, *before;
    float *gradients[2], *zeros;
    matrix inputs;
    const float *locks;
} worker;

FE_INLINE float lock_of(const worker *w, const float *row) {
    return w->locks && row != w->zeros ? w->locks[number_of(&w->inputs, row, w->learn.stride)] : 1;
}

/* Gives n input rows as much of a gradient as their locks allow, and clears it. */
FE_INLINE void pass_locks(const worker *w, float *const *rows, int n, float *gradient, float weight) {
    for (int i = 0; i < n; i++) {
        float share = weight * lock_of(w, rows[i]), *x = rows[i];
        if (share == 0) continue;
        for (int k = 0; k < w->learn.stride; k += LANES) vstore(x + k, vfma(vload(gradient + k), vset(share), vload(x + k)));
    }
    for (int k = 0; k < w->learn.stride; k += LANES) vstore(gradient + k, vzero());
}

/* Shrinks each distinct input row, as far as its lock allows. */
FE_INLINE void shrink_inputs(const worker *w, float *const *rows, int n, float factor) {
    for (int i = 0; i < n; i++) {
        int first = 0;
        while (rows[first] != rows[i]) first++;
        float lock = lock_of(w, rows[i]);
        if (first == i) scale_row(rows[i], w->learn.stride, lock < 1 ? 1 - lock * (1 - factor) : factor);
    }
}

FE_INLINE void next_turn(worker *w) {
    step *taken = w->before;
    taken->ready = 0;
    w->before = w->now, w->now = taken;
}

FE_INLINE void take_skip_gram(worker *w) {
    const block *b = &w->before->b;
    if (w->before->ready) {
        float *sums[2] = {w->locks ? w->gradients[0] : b->x[0], w->locks ? w->gradients[1] : b->x[1]};
        update(&w->learn, 2, b, sums);
        if (w->locks)
            for (int i = 0; i < 2; i++) pass_locks(w, b->x + i, 1, sums[i], 1);
    }
    next_turn(w);
}

/* Each context word predicts the centre, two at a time, against the same negatives (Ji et al. 2016).
 * Loss is measured on the first two. The others meet outputs just fitted to this window, so their
 * loss would follow the learning rate, and rise as it falls. */
FE_INLINE void skip_gram(worker *w, float **context, int n, const outputs *out, const outputs *ahead,
                         float rate) {
    int stride = w->learn.stride;
    context[n] = w->zeros; /* partners an odd one out */
    for (int i = 0; i < n; i += 2) {
        block *b = &w->now->b;
        b->x[0] = context[i], b->x[1] = context[i + 1], b->out = out, b->ahead = ahead;
        const float *live = i + 1 < n ? ALL_LANES : EVEN_LANES;
        if (score(&w->learn, 2, b, live, rate, i == 0)) w->now->ready = 1;
        else for (int j = 0; j < 2; j++) shrink_inputs(w, b->x + j, 1, rein_in(stride, 2, b->x[j], out));
        take_skip_gram(w);
    }
}

FE_INLINE void gather_columns(const step *s, float weight, ptrdiff_t k, int n) {
    vec sum[8];
    FE_UNROLL for (int c = 0; c < n; c++) sum[c] = vzero();
    for (int i = 0; i < s->size; i++) {
        const float *x = from(s->context[i], k);
        FE_UNROLL for (int c = 0; c < n; c++) sum[c] = vadd(sum[c], vload(x + c * LANES));
    }
    float *hidden = from(s->b.x[0], k);
    FE_UNROLL for (int c = 0; c < n; c++) vstore(hidden + c * LANES, vmul(sum[c], vset(weight)));
}

FE_INLINE void scatter_columns(const step *s, float *gradient, float weight, ptrdiff_t k, int n) {
    vec change[8];
    gradient = from(gradient, k);
    FE_UNROLL for (int c = 0; c < n; c++) {
        change[c] = vload(gradient + c * LANES);
        vstore(gradient + c * LANES, vzero());
    }
    for (float **row = s->context, **end = row + s->size; row < end; row++) {
        float *x = from(*row, k);
        FE_UNROLL for (int c = 0; c < n; c++)
            vstore(x + c * LANES, vfma(change[c], vset(weight), vload(x + c * LANES)));
    }
}

FE_INLINE void take_cbow(worker *w, int mean) {
    const step *s = w->before;
    if (s->ready) {
        float weight = mean ? 1 : 1.0f / s->size;
        update(&w->learn, 1, &s->b, w->gradients);
#define SCATTER(k, columns) scatter_columns(s, w->gradients[0], weight, k, columns)
        if (w->locks) pass_locks(w, s->context, s->size, w->gradients[0], weight);
        else IN_STRIPS(w->learn.stride, 7, SCATTER);
    }
    next_turn(w);
}

/* The context's mean predicts the centre, and each row gets the whole gradient.
 * As in gensim, a sum in place of the mean divides the gradient instead. */
FE_INLINE void cbow(worker *w, int n, int mean, const outputs *out, const outputs *ahead, float rate) {
    int stride = w->learn.stride;
    step *s = w->now;
    s->size = n, s->b.out = out, s->b.ahead = ahead;
#define GATHER(k, columns) gather_columns(s, mean ? 1.0f / n : 1, k, columns)
    IN_STRIPS(stride, 7, GATHER);
    if (score(&w->learn, 1, &s->b, ALL_LANES, rate, 1)) s->ready = 1;
    else shrink_inputs(w, s->context, n, rein_in(stride, 1, s->b.x[0], out));
    take_cbow(w, mean);
}

FE_INLINE void train_passage(const fe_word_plan *plan, const fe_chunk *chunk, const passage *text,
                             worker *w, chooser *choose, int is_skip_gram, fe_tally *tally) {
    int stride = plan->stride;
    float slope = (chunk->last_rate - chunk->first_rate) / (text->end - text->first);
    int64_t predictions = 0, measured = 0, scores = 0;
    for (int i = text->first - AHEAD; i < text->end; i++) {
        int next = i + AHEAD, entering = next + plan->window;
        if (next < text->end)
            choose_outputs(choose, plan, is_skip_gram ? 2 : 1, text->rows + next, text->end - next, outputs_at(choose, next));
        if (entering < text->end) claim_row(row_of(&w->inputs, text->rows[entering], stride), stride);
        if (i < text->first) continue;

        span window = window_at(plan, text, i, &choose->random);
        int n = window.end - window.first - 1;
        if (n == 0) continue;
        float **context = w->now->context;
        for (int j = 0, p = window.end - 1; j < n; j++, p--)
            context[j] = row_of(&w->inputs, text->rows[p - (p <= i)], stride);

        const outputs *out = outputs_at(choose, i), *ahead = outputs_at(choose, next);
        float rate = chunk->first_rate + slope * (i - text->first);
        if (is_skip_gram) skip_gram(w, context, n, out, ahead, rate);
        else cbow(w, n, plan->mean, out, ahead, rate);
        predictions += is_skip_gram ? n : 1;
        int first = is_skip_gram ? FE_MIN(n, 2) : 1;
        measured += first, scores += first * out->count;
    }
    if (is_skip_gram) take_skip_gram(w);
    else take_cbow(w, plan->mean);
    tally->loss += total_loss(&w->learn);
    tally->predictions += predictions;
    tally->measured += measured;
    tally->scores += scores;
    tally->words += text->end - text->first;
}

/* Inlined for each constant `is_skip_gram` and `stride`, and for `locks` that are NULL. */
FE_INLINE int train_chunk(const fe_word_plan *shared, const fe_chunk *chunk, int is_skip_gram, int stride,
                          const float *locks, fe_tally *tally) {
    fe_word_plan plan = *shared; /* a local cannot change under a vector store */
    plan.stride = stride;
    fe_arena arena = {0};
    float *scratch = chunk->scratch;
    passage text = read_passage(shared, chunk, &arena);
    chooser choose;
    open_chooser(&choose, shared, chunk, &arena, &scratch);
    step steps[2];
    for (int i = 0; i < 2; i++)
        steps[i] = (step){
            .b.x[0] = FE_TAKE(&arena, float, stride),
            .b.steps = FE_TAKE(&arena, float, 2 * most_outputs(shared) + SCORE_ROOM),
            .context = FE_TAKE(&arena, float *, 2 * plan.window + 1),
        };
    worker w = {
        .learn = {vset(1), vzero(), stride, plan.interleave, 0},
        .now = steps,
        .before = steps + 1,
        .gradients = {FE_TAKE(&arena, float, stride), FE_TAKE(&arena, float, stride)},
        .zeros = FE_TAKE(&arena, float, stride),
        .inputs = open_matrix(plan.inputs, stride, &scratch),
        .locks = locks,
    };
    if (!arena.failed && text.end > text.first) {
        train_passage(&plan, chunk, &text, &w, &choose, is_skip_gram, tally);
        close_matrix(w.inputs, stride, plan.threads);
        close_matrix(choose.words, stride, plan.threads);
        close_matrix(choose.nodes, stride, plan.threads);
    }
    fe_arena_free(&arena);
    return -arena.failed;
}

#define USUAL_STRIDE 112 /* of the default vector size; unrolling for it gains a tenth */

int FE_NAME(fe_train_words)(const fe_word_plan *plan, const fe_chunk *chunk, fe_tally *tally) {
#define TRAIN(stride, locks) \
    (plan->skip_gram ? train_chunk(plan, chunk, 1, stride, locks, tally) : train_chunk(plan, chunk, 0, stride, locks, tally))
    if (plan->locks) return TRAIN(plan->stride, plan->locks);
    if (LANES >= 8 && plan->stride == USUAL_STRIDE) return TRAIN(USUAL_STRIDE, NULL);
    return TRAIN(plan->stride, NULL);
}
