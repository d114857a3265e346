/* Sums for one row of a sparse matrix at a time (Gustavson 1978), given out in column order. */
#ifndef FE_TALLY_H
#define FE_TALLY_H

#include <string.h>

#include "bits.h"

#define FE_SINKS 32 /* cells past the last column, which take what is not wanted */

/* All zeros between rows. A bit of `marks` is a column, and a bit of `summary` a word of `marks`. */
typedef struct {
    double *sums;
    int32_t *touched;
    uint64_t *marks, *summary;
    int64_t used;
    int32_t width;
} fe_tally;

static inline int64_t fe_tally_words(int64_t width) {
    return 3 * (width + FE_SINKS) / 2 + width / 64 + width / 4096 + 32;
}

/* `room` is fe_tally_words(width) zeroed 8-byte words. */
static inline fe_tally fe_tally_in(void *room, int32_t width) {
    double *sums = room;
    uint64_t *marks = (uint64_t *)(sums + width + FE_SINKS), *summary = marks + width / 64 + 1;
    for (int k = 0; k < FE_SINKS; k++) sums[width + k] = 1; /* so that they never seem new */
    return (fe_tally){sums, (int32_t *)(summary + width / 4096 + 1), marks, summary, 0, width};
}

/* For value > 0. Whether a column is new cannot be predicted, so there is no branch on it. */
FE_INLINE void fe_tally_add(fe_tally *tally, int32_t column, double value) {
    uint64_t before;
    memcpy(&before, tally->sums + column, 8);
    tally->touched[tally->used] = column;
    tally->used += !before;
    tally->sums[column] += value;
}

/* Writes the row's cells, with their sums divided by `unit`, and returns how many. */
static inline int64_t fe_tally_flush(fe_tally *tally, double unit, int32_t *columns, double *values) {
    int64_t used = tally->used, n = 0;
    for (int64_t k = 0; k < used; k++) {
        uint32_t column = tally->touched[k];
        tally->marks[column / 64] |= (uint64_t)1 << column % 64;
        tally->summary[column / 4096] |= (uint64_t)1 << column / 64 % 64;
    }
    for (int32_t top = 0; n < used; tally->summary[top++] = 0)
        for (uint64_t words = tally->summary[top]; words; words &= words - 1) {
            int32_t word = 64 * top + fe_lowest_bit(words);
            for (uint64_t bits = tally->marks[word]; bits; bits &= bits - 1)
                columns[n++] = 64 * word + fe_lowest_bit(bits);
            tally->marks[word] = 0;
        }
    for (int64_t k = 0; k < used; k++) {
        values[k] = tally->sums[columns[k]] / unit;
        tally->sums[columns[k]] = 0;
    }
    tally->used = 0;
    return used;
}

/* A text as rows, in which -1 precedes and follows each document. */
typedef struct {
    const int32_t *text;
    const double *weights; /* by distance, from 1 */
    int window, symmetric;
} fe_windows;

FE_INLINE void tally_side(fe_tally *tally, const fe_windows *w, const int32_t *at, int32_t last, const int step) {
    for (int distance = 1; distance <= w->window; distance++) {
        int32_t column = at[step * distance], sink = tally->width + (step * distance & (FE_SINKS - 1));
        if (column < 0) break;
        FE_HOLD("r", sink); /* or the choice becomes a branch */
        fe_tally_add(tally, column <= last ? column : sink, w->weights[distance]);
    }
}

/* Adds the neighbours of `row` at n places: those after it; or if symmetric, those on both sides
 * whose column is at most `row`. `places` can be read FE_PLACES_AHEAD further. */
#define FE_PLACES_AHEAD 12
static inline void fe_tally_windows(fe_tally *shared, const fe_windows *windows, int32_t row,
                                    const uint32_t *places, int64_t n) {
    fe_tally tally = *shared;
    const fe_windows w = *windows;
    const int reach = FE_MIN(w.window, 16);
    for (int64_t k = 0; k < n; k++) {
        const int32_t *at = w.text + places[k], *soon = w.text + places[k + FE_PLACES_AHEAD];
        fe_prefetch(soon - reach), fe_prefetch(soon), fe_prefetch(soon + reach);
        tally_side(&tally, &w, at, w.symmetric ? row : INT32_MAX, 1);
        if (w.symmetric) tally_side(&tally, &w, at, row, -1);
    }
    *shared = tally;
}

#endif
