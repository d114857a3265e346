/* A chunk of text as the trainer sees it: rare and subsampled words removed, ids turned into rows. */
#ifndef FE_WORDS_PASSAGE_H
#define FE_WORDS_PASSAGE_H

#include "arena.h"
#include "words/plan.h"

typedef struct {
    int first, end;
} span;

/* rows[first:end] are the chunk's own words. Up to a window of neighbours lies on either side,
 * so that cutting a document into chunks loses no pair. */
typedef struct {
    uint32_t *rows;
    span *documents; /* for each of the chunk's own words, the extent of its document in `rows` */
    int64_t *numbers; /* with tags: the number of that document */
    int first, end;
} passage;

static passage open_passage(const fe_word_plan *plan, int64_t longest_chunk, fe_arena *arena) {
    int64_t room = longest_chunk + 2 * plan->window + 1;
    return (passage){
        .rows = FE_TAKE(arena, uint32_t, room),
        .documents = FE_TAKE(arena, span, room),
        .numbers = plan->tags.rows ? FE_TAKE(arena, int64_t, room) : NULL,
    };
}

/* Depends on the position alone, so that neighbouring chunks agree. */
FE_INLINE int survives(const fe_word_plan *plan, int64_t position, uint32_t *row) {
    fe_fate fate = plan->fates[plan->ids[position]];
    *row = fate.row;
    return (fate.row != FE_NO_ROW) & ((uint32_t)fe_random_at(plan->seed, position) <= fate.keep);
}

static int64_t document_at(const fe_word_plan *plan, int64_t position) {
    int64_t low = 0, high = plan->documents;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (plan->offsets[middle] <= position) low = middle;
        else high = middle;
    }
    return low;
}

static passage read_passage(const fe_word_plan *plan, const fe_chunk *chunk, passage text) {
    text.first = text.end = plan->window;
    int64_t at = chunk->begin;
    for (int64_t p = at; p < chunk->end; p++) fe_prefetch(plan->fates + plan->ids[p]);
    for (int64_t d = document_at(plan, at); at < chunk->end; d++) {
        int64_t stop = plan->offsets[d + 1];
        int own = text.end;
        for (; at < FE_MIN(stop, chunk->end); at++) text.end += survives(plan, at, text.rows + text.end);
        if (text.end == own) continue;

        span document = {own, text.end};
        for (int64_t p = chunk->begin - 1; p >= plan->offsets[d] && document.first > 0; p--)
            document.first -= survives(plan, p, text.rows + document.first - 1);
        for (int64_t p = chunk->end; p < stop && document.end < text.end + plan->window; p++)
            document.end += survives(plan, p, text.rows + document.end);
        for (int i = own; i < text.end; i++) text.documents[i] = document;
        if (text.numbers)
            for (int i = own; i < text.end; i++) text.numbers[i] = d;
    }
    return text;
}

/* The positions that word i predicts or is predicted from, itself among them. */
FE_INLINE span window_at(const fe_word_plan *plan, const passage *text, int i, fe_random *random) {
    int radius = plan->window;
    if (plan->shrink_windows) radius = 1 + (int)fe_below(fe_random_next(random), radius);
    span document = text->documents[i];
    span window = {FE_MAX(document.first, i - radius), FE_MIN(document.end, i + radius + 1)};
    return window;
}

#endif
