/* The one training loop of Word2Vec, FastText and Doc2Vec. */
#include "words/steps.h"

#define USUAL_STRIDE 112    /* of the default vector size; unrolling for it gains a tenth */
#define INFERRED_AT_ONCE 4096 /* tokens */

FE_INLINE int output_size(const fe_word_plan *plan) {
    return plan->size * (plan->concatenate ? plan->most_tags + 2 * plan->window : 1);
}

/* Words first..end-1 of a passage, which have the same tags. */
FE_INLINE void train_words(const fe_word_plan *plan, const fe_chunk *chunk, const passage *text, span words,
                           worker *w, chooser *choose, fe_tally *tally) {
    int frozen = w->learn.frozen, width = plan->skip_gram ? 2 : 1, pitch = frozen ? output_size(plan) : plan->stride;
    float slope = (chunk->last_rate - chunk->first_rate) / (text->end - text->first);
    int64_t predictions = 0, measured = 0, scores = 0;
    for (int i = words.first > text->first ? words.first : words.first - AHEAD; i < words.end; i++) {
        int next = i + AHEAD, entering = next + plan->window;
        if (next < text->end)
            choose_outputs(choose, plan, width, pitch, text->rows + next, text->end - next, outputs_at(choose, next));
        if (!plan->wholes.rows && plan->window && entering < text->end) {
            const float *row = row_of(&w->from.words, text->rows[entering], w->from.pitch);
            for (int k = 0; k < plan->input_stride; k += FE_LINE / 4) fetch(row + k, frozen);
        }
        if (i < words.first) continue;

        if (plan->wholes.rows) slide_bags(w->shared, w->from.bags, text, i);
        form_inputs(plan, &w->now->in, &w->from, text, i, &choose->random);
        int n = w->now->in.count;
        if (n == 0) {
            catch_up(plan, w); /* before its bags leave, and its outputs are chosen anew */
            continue;
        }
        const outputs *out = outputs_at(choose, i), *ahead = outputs_at(choose, next);
        float rate = chunk->first_rate + slope * (i - text->first);
        if (plan->skip_gram) skip_gram(plan, w, out, ahead, rate);
        else cbow(plan, w, out, ahead, rate);
        predictions += plan->skip_gram ? n : 1;
        measured += FE_MIN(n, width), scores += FE_MIN(n, width) * out->count;
    }
    catch_up(plan, w);
    tally->predictions += predictions, tally->measured += measured, tally->scores += scores;
}

FE_INLINE void train_passage(const fe_word_plan *plan, const fe_chunk *chunk, const passage *text, worker *w,
                             chooser *choose, fe_tally *tally) {
    if (text->end == text->first) return;
    start_choosing(choose, w->shared, chunk);
    if (plan->wholes.rows) start_bags(w->from.bags, text);
    for (span words = {text->first, text->end}; words.first < text->end; words.first = words.end) {
        if (plan->tags.rows) {
            const int64_t *own = plan->tags_of.starts + text->numbers[words.first];
            for (int64_t j = own[0]; j < own[1]; j++) borrow(w->from.tags, plan->tags, plan->tags_of.numbers[j], plan->size);
            words.end = FE_MIN(text->end, text->documents[words.first].end);
        }
        train_words(plan, chunk, text, words, w, choose, tally);
        if (plan->tags.rows) give_back(w->from.tags, plan->size, plan->threads);
    }
    if (plan->wholes.rows) close_bags(w->shared, w->from.bags);
    tally->words += text->end - text->first;
}

/* `plan` is a copy of `shared`: a local cannot change under a vector store, and this is compiled
 * anew for whatever the caller has made constant in it. */
FE_INLINE int train_chunk(const fe_word_plan *plan, const fe_word_plan *shared, const fe_chunk *chunk, fe_tally *tally) {
    fe_arena arena = {0};
    float *scratch = chunk->scratch;
    passage text = open_passage(shared, chunk->end - chunk->begin, &arena);
    chooser choose;
    open_chooser(&choose, shared, chunk->end - chunk->begin, &arena);
    choose.words = open_matrix(plan->word_outputs, plan->stride, &scratch);
    choose.nodes = open_matrix(plan->node_outputs, plan->stride, &scratch);
    bags in_window;
    if (plan->wholes.rows) in_window = open_bags(shared, &arena);
    loans tags = open_loans(plan->most_tags, plan->input_stride, &arena);
    loans filler = open_loans(plan->concatenate, plan->input_stride, &arena);
    step steps[2];
    worker w = open_worker(plan, shared, steps, 0, &arena);
    w.from = (sources){open_matrix(plan->inputs, plan->input_stride, &scratch), plan->input_stride, &in_window, &tags, &filler};

    if (!arena.failed) {
        if (plan->concatenate) borrow(&filler, plan->filler, 0, plan->size);
        text = read_passage(shared, chunk, text);
        train_passage(plan, chunk, &text, &w, &choose, tally);
        tally->loss += total_loss(&w.learn);
        give_back(&filler, plan->size, plan->threads);
        close_matrix(w.from.words, plan->input_stride, plan->threads);
        close_matrix(choose.words, plan->stride, plan->threads);
        close_matrix(choose.nodes, plan->stride, plan->threads);
    }
    fe_arena_free(&arena);
    return -arena.failed;
}

/* Defines a copy of the loop. Without `extras` it is plain Word2Vec's; a `fixed_stride` may be 0. */
#define TRAINER(name, is_skip_gram, extras, fixed_stride) \
    static FE_NOINLINE int name(const fe_word_plan *shared, const fe_chunk *chunk, fe_tally *tally) { \
        fe_word_plan plan = *shared; \
        plan.skip_gram = is_skip_gram; \
        if (fixed_stride) plan.stride = fixed_stride; \
        if (!extras) plan.locks = NULL, plan.wholes = plan.tags = (fe_table){0}, plan.most_tags = 0; \
        if (!extras || is_skip_gram || fixed_stride) plan.concatenate = 0, plan.input_stride = plan.stride; \
        return train_chunk(&plan, shared, chunk, tally); \
    }

TRAINER(any_skip_gram, 1, 1, 0)
TRAINER(any_cbow, 0, 1, 0)
TRAINER(plain_skip_gram, 1, 0, 0)
TRAINER(plain_cbow, 0, 0, 0)
TRAINER(usual_skip_gram, 1, 0, USUAL_STRIDE)
TRAINER(usual_cbow, 0, 0, USUAL_STRIDE)

int FE_NAME(fe_train_words)(const fe_word_plan *plan, const fe_chunk *chunk, fe_tally *tally) {
    if (plan->locks || plan->wholes.rows || plan->tags.rows) return (plan->skip_gram ? any_skip_gram : any_cbow)(plan, chunk, tally);
    if (LANES >= 8 && plan->stride == USUAL_STRIDE) return (plan->skip_gram ? usual_skip_gram : usual_cbow)(plan, chunk, tally);
    return (plan->skip_gram ? plain_skip_gram : plain_cbow)(plan, chunk, tally);
}

/* A seed that depends on the document's words, and not on their ids in this corpus. */
static uint64_t seed_of(const fe_word_plan *plan, int64_t length) {
    uint64_t seed = plan->seed;
    for (int64_t p = 0; p < length; p++) seed = fe_random_at(seed, plan->fates[plan->ids[p]].row);
    return seed;
}

int FE_NAME(fe_infer_tags)(const fe_word_plan *all, const fe_inference *task) {
    /* Each document in turn is a corpus of its own, with one tag. */
    static const int64_t ONE_TAG[2] = {0, 1};
    static const int32_t ROW_0[1] = {0};
    int64_t offsets[2] = {0, 0}, longest = FE_MIN(INFERRED_AT_ONCE, all->offsets[task->end] - all->offsets[task->first]);
    fe_word_plan shared = *all;
    shared.offsets = offsets, shared.documents = 1, shared.tags_of = (fe_lists){ONE_TAG, ROW_0};
    fe_word_plan plan = shared;
    plan.skip_gram = plan.interleave = 0, plan.locks = plan.tags.locks = NULL, plan.wholes.rows = NULL;

    fe_arena arena = {0};
    passage text = open_passage(&shared, longest, &arena);
    chooser choose;
    open_chooser(&choose, &shared, longest, &arena);
    choose.words = open_unpadded(plan.word_outputs, plan.words, output_size(&plan), plan.stride, &arena);
    choose.nodes = open_unpadded(plan.node_outputs, plan.words, output_size(&plan), plan.stride, &arena);
    loans tags = open_loans(1, plan.input_stride, &arena), filler = open_loans(1, plan.input_stride, &arena);
    step steps[2];
    worker w = open_worker(&plan, &shared, steps, 1, &arena);
    w.from = (sources){open_unpadded(plan.inputs, plan.words, plan.size, plan.input_stride, &arena), plan.size, NULL, &tags, &filler};
    if (!arena.failed && plan.concatenate) borrow(&filler, plan.filler, 0, plan.size);

    fe_tally unused = {0};
    for (int64_t d = task->first; d < task->end && !arena.failed; d++) {
        int64_t length = offsets[1] = all->offsets[d + 1] - all->offsets[d];
        shared.ids = all->ids + all->offsets[d], shared.seed = all->seed;
        plan.tags.rows = table_row(all->tags, d, plan.size);
        uint64_t seed = seed_of(&shared, length);
        double slope = (task->last_rate - task->first_rate) / ((double)task->epochs * FE_MAX(1, length));
        for (int64_t epoch = 0; length && epoch < task->epochs && !*task->stopped; epoch++) {
            shared.seed = fe_random_at(seed, epoch);
            double rate = task->first_rate + slope * epoch * length;
            for (int64_t begin = 0, end; begin < length && !*task->stopped; begin = end) {
                end = FE_MIN(length, begin + longest);
                fe_chunk chunk = {begin, end, (float)(rate + slope * begin), (float)(rate + slope * end), NULL};
                text = read_passage(&shared, &chunk, text);
                train_passage(&plan, &chunk, &text, &w, &choose, &unused);
            }
        }
    }
    fe_arena_free(&arena);
    return -arena.failed;
}
