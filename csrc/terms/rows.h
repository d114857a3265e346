/* Rows of a document-term matrix: each document's columns, sorted and counted. */
#ifndef FE_TERMS_ROWS_H
#define FE_TERMS_ROWS_H

#include "terms/grams.h"

#define FE_SHORT_ROW 64
#define FE_WIDEST_DIGIT 11
#define FE_TOGETHER 2048 /* units of the rows that are sorted as one */

/* Until the matrix's size is known, a cell is its column; with this bit set, its count follows. */
#define FE_REPEATED 0x80000000u

typedef struct {
    const int32_t *of_ids;    /* each id's column, or -1; NULL if single units are not terms */
    const fe_table *of_grams; /* an n-gram's id here is its column; NULL if there are none */
    int64_t width;
} fe_columns;

/* Each value goes straight to its rank. There is no branch to mispredict, and compilers vectorize it. */
static inline int32_t *fe_sort_short(int32_t *values, int32_t *spare, int n) {
    int padded = (n + 7) & ~7;
    for (int i = 0; i < 8; i++) values[n + i] = INT32_MAX;
    memset(spare, 0, FE_SHORT_ROW * sizeof *spare);
    for (int i = 0; i < n; i++) {
        int rank = 0;
        for (int j = 0; j < padded; j += 8)
            for (int k = 0; k < 8; k++) rank += values[j + k] < values[i];
        spare[rank] = values[i];
    }
    for (int i = 1; i < n; i++) spare[i] = FE_MAX(spare[i], spare[i - 1]); /* equal values share a rank */
    return spare;
}

/* Returns whichever array holds the result. Both have FE_SHORT_ROW places to spare. */
static inline int32_t *fe_sort_columns(int32_t *values, int32_t *spare, int64_t n, int bits) {
    bits = FE_MAX(bits, 1);
    if (n <= FE_SHORT_ROW) return fe_sort_short(values, spare, (int)n);
    int widest = n < 256 ? 7 : n < 1024 ? 9 : FE_WIDEST_DIGIT;
    int passes = (bits + widest - 1) / widest, digit = (bits + passes - 1) / passes, mask = (1 << digit) - 1;
    uint32_t starts[1 << FE_WIDEST_DIGIT];
    for (int shift = 0; shift < bits; shift += digit) {
        memset(starts, 0, sizeof *starts << digit);
        for (int64_t i = 0; i < n; i++) starts[values[i] >> shift & mask]++;
        for (uint32_t d = 0, total = 0; d <= (uint32_t)mask; d++) total += starts[d], starts[d] = total - starts[d];
        for (int64_t i = 0; i < n; i++) spare[starts[values[i] >> shift & mask]++] = values[i];
        int32_t *sorted = spare;
        spare = values, values = sorted;
    }
    return values;
}

/* The n-grams of a run of documents. They are looked up ahead, so short documents share a batch. */
typedef struct {
    fe_batch batch;
    fe_buffer columns;
    int64_t starts[FE_GRAM_BATCH + 1]; /* of each position's n-grams among `columns` */
    int64_t first, end;                /* positions */
} fe_ahead;

static inline int fe_read_ahead(const fe_documents *in, int64_t document, int64_t last, const fe_table *terms, fe_ahead *ahead) {
    fe_batch *batch = &ahead->batch;
    int64_t at = ahead->first = ahead->end;
    for (; at < FE_MIN(last, ahead->first + FE_GRAM_BATCH); at++) {
        while (in->offsets[document + 1] <= at) document++;
        if (in->roles[in->ids[at]] == FE_KEPT && fe_spell(in, document, at, batch)) return -1;
        ahead->starts[at - ahead->first + 1] = batch->size;
    }
    ahead->end = at;
    int32_t *columns = FE_ROOM(&ahead->columns, int32_t, batch->size);
    return columns ? fe_look_up_grams(batch, terms, NULL, columns) : -1;
}

/* Appends the columns of a document's n-grams, with `tag`, to the `n` in `found`. Returns how many there are now. */
static inline int64_t fe_find_grams(const fe_documents *in, int64_t document, int64_t last, const fe_table *terms,
                                    fe_ahead *ahead, int32_t tag, fe_buffer *found, int64_t n) {
    for (int64_t at = in->offsets[document], end = in->offsets[document + 1], stop; at < end; at = stop) {
        if (at == ahead->end && fe_read_ahead(in, document, last, terms, ahead)) return -1;
        stop = FE_MIN(end, ahead->end);
        int64_t from = ahead->starts[at - ahead->first], to = ahead->starts[stop - ahead->first];
        int32_t *columns = FE_ROOM(found, int32_t, n + to - from + FE_SHORT_ROW);
        if (!columns) return -1;
        for (int64_t i = from; i < to; i++) {
            int32_t column = columns[n] = ((int32_t *)ahead->columns.data)[i] | tag;
            n += column >= 0;
        }
    }
    return n;
}

/* The same for its single units. */
FE_INLINE int64_t fe_find_units(const fe_documents *in, int64_t document, const int32_t *of_ids, int32_t tag, fe_buffer *found,
                                int64_t n) {
    int64_t at = in->offsets[document], end = of_ids ? in->offsets[document + 1] : at;
    int32_t *columns = FE_ROOM(found, int32_t, n + end - at + FE_SHORT_ROW);
    if (!columns) return -1;
    for (; at < end; at++) {
        int32_t column = columns[n] = of_ids[in->ids[at]] | tag;
        n += column >= 0;
    }
    return n;
}

/* Packs sorted values as cells, in at most n + 1 places, and returns the end. A value has a column in its
 * low `bits`, and one of `rows` above them. `sizes` gets the number of cells in each row. */
static inline uint32_t *fe_pack_cells(int32_t *sorted, int32_t *spare, int64_t n, int bits, int64_t rows, uint32_t *cells,
                                      int64_t *sizes) {
    int64_t runs = 0;
    uint32_t *ends = (uint32_t *)spare, start = 0, mask = (1u << bits) - 1;
    sorted[n] = -1;
    for (int64_t i = 0; i < n; i++) {
        ends[runs] = (uint32_t)i + 1;
        runs += sorted[i] != sorted[i + 1];
    }
    memset(sizes, 0, rows * sizeof *sizes);
    for (int64_t run = 0; run < runs; start = ends[run++]) {
        uint32_t count = ends[run] - start, value = sorted[start];
        cells[0] = (value & mask) | (count > 1 ? FE_REPEATED : 0);
        cells[1] = count;
        cells += 1 + (count > 1);
        sizes[value >> bits] = run + 1;
    }
    for (int64_t row = 0, before = 0; row < rows; before += sizes[row++]) sizes[row] = FE_MAX(sizes[row] - before, 0);
    return cells;
}

FE_INLINE int fe_bits_of(int64_t value) {
    int bits = 0;
    while (value >> bits) bits++;
    return bits;
}

/* The cells of documents first..end-1, and in `sizes` how many each has. NULL if out of memory.
 * Short rows are sorted together: loops of a few steps each would mostly be mispredicted. */
static inline uint32_t *fe_count_rows(const fe_documents *in, fe_columns columns, int64_t first, int64_t end, int64_t *sizes) {
    fe_buffer found = {0}, spare = {0}, cells = {0};
    fe_ahead ahead = {.end = in->offsets[first]};
    int bits = fe_bits_of(columns.width);
    int64_t used = 0, d = first;
    for (int64_t rows; d < end; d += rows) {
        int64_t n = 0, most = FE_MIN(end - d, (int64_t)1 << (31 - bits));
        rows = 0;
        do {
            int32_t tag = (int32_t)(rows << bits);
            n = fe_find_units(in, d + rows, columns.of_ids, tag, &found, n);
            if (columns.of_grams && n >= 0)
                n = fe_find_grams(in, d + rows, in->offsets[end], columns.of_grams, &ahead, tag, &found, n);
        } while (++rows < most && n >= 0 && in->offsets[d + rows + 1] - in->offsets[d] <= FE_TOGETHER);
        if (n < 0 || n > UINT32_MAX) break;
        if (!FE_ROOM(&spare, int32_t, n + FE_SHORT_ROW) || !FE_ROOM(&cells, uint32_t, used + n + 1)) break;
        int32_t *sorted = fe_sort_columns(found.data, spare.data, n, bits + fe_bits_of(rows - 1));
        int32_t *other = sorted == found.data ? spare.data : found.data;
        used = fe_pack_cells(sorted, other, n, bits, rows, (uint32_t *)cells.data + used, sizes + d) - (uint32_t *)cells.data;
    }
    free(found.data);
    free(spare.data);
    free(ahead.columns.data);
    fe_batch_free(&ahead.batch);
    uint32_t *result = d == end ? realloc(cells.data, (used + 1) * sizeof *result) : NULL;
    if (!result) free(cells.data);
    return result;
}

/* The arrays of a CSR matrix. Its data is of one of four kinds, and its indices have 64 bits if `wide`. */
typedef struct {
    void *data, *indices;
    int kind, wide;
} fe_sparse;

FE_INLINE void fe_unpack_as(const uint32_t *cells, int64_t first, int64_t end, fe_sparse out, int kind) {
    for (int64_t i = first; i < end; i++) {
        uint32_t repeated = cells[0] >= FE_REPEATED, count = 1 + ((cells[1] - 1) & (0 - repeated));
        if (out.wide) ((int64_t *)out.indices)[i] = cells[0] & ~FE_REPEATED;
        if (!out.wide) ((uint32_t *)out.indices)[i] = cells[0] & ~FE_REPEATED;
        if (kind == 0) ((int64_t *)out.data)[i] = count;
        if (kind == 1) ((uint32_t *)out.data)[i] = count;
        if (kind == 2) ((float *)out.data)[i] = (float)count;
        if (kind == 3) ((double *)out.data)[i] = count;
        cells += 1 + repeated;
    }
}

/* Writes cells to places first..end-1. */
static inline void fe_unpack(const uint32_t *cells, int64_t first, int64_t end, fe_sparse out) {
    FE_UNROLL for (int kind = 0; kind < 4; kind++)
        if (out.kind == kind) fe_unpack_as(cells, first, end, out, kind);
}

#endif
