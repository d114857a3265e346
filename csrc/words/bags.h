/* FastText (Bojanowski et al. 2017): a word's input is the mean of a bag of rows, its own and its
 * n-grams'. A step moves every row of the bag, and so the mean, by the same amount. So the mean is
 * made once, as the word enters the window, and trained as if it were a row. The bag gets the sum
 * of those steps when the word leaves. */
#ifndef FE_WORDS_BAGS_H
#define FE_WORDS_BAGS_H

#include "words/block.h"
#include "words/matrix.h"
#include "words/passage.h"

#define BAGS_AHEAD 2 /* words between fetching a bag's rows and reading them */
#define FETCHED_AT_ONCE 4

typedef struct {
    float *mean, *start;
    float parts;
    uint32_t word;
    int users; /* the positions in the window that hold this word */
} bag;

/* Positions left..entered-1 of a passage have a bag in `ring`. */
typedef struct {
    bag **ring, **spare;
    int mask, spares, left, entered, end;
    const int32_t *due, *due_end; /* n-grams of a coming word that are not yet fetched */
} bags;

static bags open_bags(const fe_word_plan *plan, fe_arena *arena) {
    int most = 2 * plan->window + 2, room = 1;
    while (room < most) room *= 2;
    bags all = {.ring = FE_TAKE(arena, bag *, room), .spare = FE_TAKE(arena, bag *, most), .mask = room - 1};
    bag *each = FE_TAKE(arena, bag, most);
    float *rows = FE_TAKE(arena, float, 2 * (size_t)most * plan->stride);
    for (; !arena->failed && all.spares < most; each++, rows += 2 * plan->stride) {
        each->mean = rows, each->start = rows + plan->stride;
        all.spare[all.spares++] = each;
    }
    return all;
}

FE_INLINE bag *bag_at(const bags *all, int position) { return all->ring[position & all->mask]; }

/* Vector c of a strip of n, in a row with no padding: the strip ends after `room` floats, or later. */
FE_INLINE int is_whole(int c, int n, int room) { return c < n - 1 || room >= n * LANES; }

FE_INLINE vec load_part(const float *x, int c, int n, int room) {
    return is_whole(c, n, room) ? vload(x + c * LANES) : vload_first(x + c * LANES, room - c * LANES);
}

FE_INLINE int in_whole_vectors(int size) { return (size + LANES - 1) / LANES * LANES; }

/* n vectors of the mean, from float k on. */
FE_INLINE void mean_columns(const fe_word_plan *plan, bag *b, ptrdiff_t k, int n) {
    vec sum[8];
    int room = plan->size - (int)k;
    const float *x = table_row(plan->wholes, b->word, plan->size) + k;
    FE_UNROLL for (int c = 0; c < n; c++) sum[c] = load_part(x, c, n, room);
    for (int64_t j = plan->ngrams_of.starts[b->word]; j < plan->ngrams_of.starts[b->word + 1]; j++) {
        x = from(table_row(plan->ngrams, plan->ngrams_of.numbers[j], plan->size), k);
        FE_UNROLL for (int c = 0; c < n; c++) sum[c] = vadd(sum[c], load_part(x, c, n, room));
    }
    FE_UNROLL for (int c = 0; c < n; c++) {
        vec mean = vmul(sum[c], vset(1 / b->parts));
        vstore(b->mean + k + c * LANES, mean);
        vstore(b->start + k + c * LANES, mean);
    }
}

static void fill_bag(const fe_word_plan *plan, bag *b) {
    b->parts = (float)(1 + plan->ngrams_of.starts[b->word + 1] - plan->ngrams_of.starts[b->word]);
#define MEAN(k, n) mean_columns(plan, b, k, n)
    IN_STRIPS(in_whole_vectors(plan->size), 7, MEAN);
#undef MEAN
}

/* Runs CALL(row, lock) on each distinct row of a bag. If an n-gram that a word repeats moved once
 * for each time, the mean of "hahahaha" would overshoot its step. */
#define EACH_PART(plan, word, CALL) \
    do { \
        CALL(table_row((plan)->wholes, word, (plan)->size), table_lock((plan)->wholes, word)); \
        int32_t previous_ = -1; \
        for (int64_t j_ = (plan)->ngrams_of.starts[word]; j_ < (plan)->ngrams_of.starts[(word) + 1]; j_++) { \
            int32_t number_ = (plan)->ngrams_of.numbers[j_]; \
            if (number_ != previous_) CALL(table_row((plan)->ngrams, number_, (plan)->size), table_lock((plan)->ngrams, number_)); \
            previous_ = number_; \
        } \
    } while (0)

FE_INLINE void move_part(float *x, const vec *change, float lock, int n, int room) {
    FE_UNROLL for (int c = 0; c < n; c++) {
        vec moved = vfma(change[c], vset(lock), load_part(x, c, n, room));
        if (is_whole(c, n, room)) vstore(x + c * LANES, moved);
        else vstore_first(x + c * LANES, moved, room - c * LANES);
    }
}

FE_INLINE void move_columns(const fe_word_plan *restrict plan, const bag *b, ptrdiff_t k, int n) {
    vec change[8];
    uint32_t word = b->word;
    FE_UNROLL for (int c = 0; c < n; c++) change[c] = vsub(vload(b->mean + k + c * LANES), vload(b->start + k + c * LANES));
#define MOVE(row, lock) move_part(from(row, k), change, lock, n, plan->size - (int)k)
    EACH_PART(plan, word, MOVE);
#undef MOVE
}

/* Passes on what the mean has learned. The bag must be filled again before its next use. */
static void empty_bag(const fe_word_plan *restrict plan, const bag *b) {
#define MOVE(k, n) move_columns(plan, b, k, n)
    IN_STRIPS(in_whole_vectors(plan->size), 7, MOVE);
#undef MOVE
}

/* The guard. As a change to the mean, it would add up over words that share n-grams, and overshoot. */
FE_COLD void shrink_bag(const fe_word_plan *plan, const bags *all, const float *mean, float factor) {
    for (int p = all->left; p < all->entered; p++) {
        bag *b = bag_at(all, p);
        if (b->mean != mean) continue;
        empty_bag(plan, b);
#define SHRINK(row, lock) shrink_row(row, plan->size, factor, lock)
        EACH_PART(plan, b->word, SHRINK);
#undef SHRINK
        fill_bag(plan, b);
        return;
    }
}

FE_INLINE void claim_part(const float *row, int size) { claim_row(row, size), fe_prefetch_write(row + size - 1); }

/* A few at a time between other work, as a burst would stall. */
static void fetch_ngrams(const fe_word_plan *restrict plan, bags *all, ptrdiff_t most) {
    const int32_t *due = all->due;
    for (; most && due != all->due_end; most--) claim_part(table_row(plan->ngrams, *due++, plan->size), plan->size);
    all->due = due;
}

static void enter_bag(const fe_word_plan *plan, bags *all, const uint32_t *words) {
    int p = all->entered++, same = all->left;
    if (p + 3 * BAGS_AHEAD < all->end) fe_prefetch(plan->ngrams_of.starts + words[p + 3 * BAGS_AHEAD]);
    if (p + 2 * BAGS_AHEAD < all->end) {
        const int32_t *numbers = plan->ngrams_of.numbers + plan->ngrams_of.starts[words[p + 2 * BAGS_AHEAD]];
        fe_prefetch(numbers), fe_prefetch((const char *)numbers + FE_LINE);
    }
    fetch_ngrams(plan, all, PTRDIFF_MAX);
    if (p + BAGS_AHEAD < all->end) {
        uint32_t word = words[p + BAGS_AHEAD];
        claim_part(table_row(plan->wholes, word, plan->size), plan->size);
        all->due = plan->ngrams_of.numbers + plan->ngrams_of.starts[word];
        all->due_end = plan->ngrams_of.numbers + plan->ngrams_of.starts[word + 1];
    }

    while (words[same] != words[p]) same++;
    bag *b = same < p ? bag_at(all, same) : all->spare[--all->spares];
    all->ring[p & all->mask] = b;
    b->word = words[p];
    if (!b->users++) fill_bag(plan, b);
    fetch_ngrams(plan, all, FETCHED_AT_ONCE);
}

static void leave_bag(const fe_word_plan *plan, bags *all) {
    bag *b = bag_at(all, all->left++);
    fetch_ngrams(plan, all, FETCHED_AT_ONCE);
    empty_bag(plan, b);
    if (--b->users) fill_bag(plan, b);
    else all->spare[all->spares++] = b;
}

FE_INLINE void start_bags(bags *all, const passage *text) {
    all->left = all->entered = text->documents[text->first].first;
    all->end = text->documents[text->end - 1].end;
}

/* Gives bags to the window of word i, and keeps those of the word before, whose step is not yet taken. */
FE_INLINE void slide_bags(const fe_word_plan *plan, bags *all, const passage *text, int i) {
    while (all->left < i - 1 - plan->window) leave_bag(plan, all);
    while (all->entered < FE_MIN(all->end, i + plan->window + 1)) enter_bag(plan, all, text->rows);
}

FE_INLINE void close_bags(const fe_word_plan *plan, bags *all) {
    while (all->left < all->entered) leave_bag(plan, all);
}

#endif
