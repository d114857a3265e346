/* Forming the input rows of a window, which is all that Word2Vec, FastText and Doc2Vec differ in. */
#ifndef FE_WORDS_INPUTS_H
#define FE_WORDS_INPUTS_H

#include "words/bags.h"
#include "words/loans.h"

typedef struct {
    float **rows;
    float *locks;   /* if the plan has any: the share of its updates that each row takes */
    float *weights; /* FastText: the number of rows of which each is the mean */
    int count;
} inputs;

/* Where input rows come from. */
typedef struct {
    matrix words;
    int pitch; /* floats from one of those rows to the next */
    bags *bags;
    loans *tags, *filler;
} sources;

FE_INLINE int has_locks(const fe_word_plan *plan) { return plan->locks || plan->tags.locks; }

FE_INLINE inputs open_inputs(const fe_word_plan *plan, fe_arena *arena) {
    int room = plan->most_tags + 2 * plan->window + 1;
    return (inputs){
        .rows = FE_TAKE(arena, float *, room),
        .locks = has_locks(plan) ? FE_TAKE(arena, float, room) : NULL,
        .weights = plan->wholes.rows ? FE_TAKE(arena, float, room) : NULL,
    };
}

FE_INLINE void put_loan(const fe_word_plan *plan, inputs *in, int j, const loan *l) {
    in->rows[j] = l->copy;
    if (has_locks(plan)) in->locks[j] = l->lock;
}

FE_INLINE void put_word(const fe_word_plan *plan, inputs *in, int j, const sources *from, const passage *text, int p) {
    if (plan->wholes.rows) {
        const bag *b = bag_at(from->bags, p);
        in->rows[j] = b->mean, in->weights[j] = b->parts;
    } else in->rows[j] = row_of(&from->words, text->rows[p], from->pitch);
    if (has_locks(plan)) in->locks[j] = plan->locks ? plan->locks[text->rows[p]] : 1;
}

/* The document's tags, and then the words around word i. */
FE_INLINE void form_inputs(const fe_word_plan *plan, inputs *in, const sources *from, const passage *text, int i,
                           fe_random *random) {
    int n = 0;
    if (plan->tags.rows)
        for (; n < from->tags->count; n++) put_loan(plan, in, n, from->tags->each + n);
    span window = window_at(plan, text, i, random);
    if (plan->concatenate) {
        for (int p = i - plan->window; p <= i + plan->window; p++)
            if (p < window.first || p >= window.end) put_loan(plan, in, n++, from->filler->each);
            else if (p != i) put_word(plan, in, n++, from, text, p);
    } else
        for (int p = window.end - 1; p > window.first; p--) put_word(plan, in, n++, from, text, p - (p <= i));
    in->count = n;
}

#endif
