/* Doc2Vec (Le and Mikolov 2014): a document's tags join every window in it. Every step writes them,
 * and other threads may have the same tags, so a thread trains copies, as it does of hot rows. */
#ifndef FE_WORDS_LOANS_H
#define FE_WORDS_LOANS_H

#include "words/matrix.h"

typedef struct {
    float *shared, *copy, *start;
    float lock;
} loan;

typedef struct {
    loan *each;
    int count;
} loans;

static loans open_loans(int most, size_t stride, fe_arena *arena) {
    loans all = {FE_TAKE(arena, loan, most), 0};
    float *rows = FE_TAKE(arena, float, 2 * most * stride);
    for (int i = 0; !arena->failed && i < most; i++, rows += 2 * stride)
        all.each[i].copy = rows, all.each[i].start = rows + stride;
    return all;
}

static void borrow(loans *all, fe_table table, size_t row, int size) {
    loan *l = all->each + all->count++;
    l->shared = table_row(table, row, size), l->lock = table_lock(table, row);
    memcpy(l->copy, l->shared, size * sizeof(float));
    memcpy(l->start, l->copy, size * sizeof(float));
}

static void give_back(loans *all, int size, int threads) {
    for (loan *l = all->each; all->count; l++, all->count--) merge(l->shared, l->copy, l->start, size, threads);
}

#endif
