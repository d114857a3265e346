/* Finding the n-grams of a corpus that are frequent enough, one shard of first units at a time.
 * A shard's table is small and private, and the rare n-grams of all shards are never held at once. */
#ifndef FE_TERMS_CENSUS_H
#define FE_TERMS_CENSUS_H

#include "terms/grams.h"
#include "terms/order.h"

typedef struct {
    int64_t documents, total;
    int64_t latest; /* the last document that had it, plus one */
} fe_tally;

#define FE_NO_SHARD 255

/* The n-grams that start with a unit are in `parts` shards from `shard` on, cut by their second unit's `place`. */
typedef struct {
    uint8_t role, shard, parts;
    uint8_t place; /* in 256ths: how much of the text has units that sort before this one */
} fe_lot;

/* A single unit as a term. */
typedef struct {
    int64_t id, documents, total;
} fe_single;

typedef struct {
    fe_documents text;
    int64_t documents;
    const uint8_t *shards; /* for each position, the shard of the n-grams that start there */
    int64_t fewest, most;  /* documents in which a term may occur */
    const volatile int *stopped;
} fe_census;

typedef struct {
    fe_table terms;  /* those that are kept, in order and without an index */
    int64_t *counts; /* for each: its documents, and its total */
    int64_t seen;
} fe_shard;

/* Fills `shards` for documents first..end-1. It goes backwards, so as to know each position's second unit. */
static inline void fe_label(const fe_documents *text, const fe_lot *lots, int64_t first, int64_t end, uint8_t *shards) {
    const int32_t *ids = text->ids;
    int alone = text->least == 1;
    for (int64_t d = first; d < end; d++) {
        int followed = 0, place = 0;
        for (int64_t at = text->offsets[d + 1], start = text->offsets[d]; at-- > start;) { /* no branch */
            fe_lot lot = lots[ids[at]];
            int kept = lot.role == FE_KEPT, skipped = lot.role == FE_SKIPPED;
            shards[at] = (uint8_t)((lot.shard + (lot.parts * place >> 8)) | ((kept & (followed | alone)) - 1));
            followed = kept | (skipped & followed);
            place = lot.place | (place & -skipped);
        }
    }
}

/* The batch holds the n-grams of `n` positions: those of the i-th end at ends[i], and are in documents[i]. */
static inline int fe_tally_batch(fe_batch *batch, const int64_t *ends, const int64_t *documents, int n, fe_table *table,
                                 fe_buffer *memory, fe_buffer *scratch) {
    int64_t known = table->size, size = batch->size;
    int32_t *ids = FE_ROOM(scratch, int32_t, size);
    if (!ids || fe_look_up_grams(batch, table, table, ids)) return -1;
    fe_tally *tallies = FE_ROOM(memory, fe_tally, table->size);
    if (!tallies) return -1;
    memset(tallies + known, 0, (table->size - known) * sizeof *tallies);
    for (int64_t gram = 0; gram < size; gram++) fe_prefetch_write(tallies + ids[gram]);
    for (int64_t i = 0, gram = 0; i < n; i++) {
        for (; gram < ends[i]; gram++) {
            fe_tally *tally = tallies + ids[gram];
            tally->documents += tally->latest != documents[i] + 1;
            tally->latest = documents[i] + 1;
            tally->total++;
        }
    }
    return 0;
}

/* The document that holds a position, searching on from an earlier one. */
FE_INLINE int64_t fe_document_at(const fe_census *census, int64_t document, int64_t position) {
    const int64_t *ends = census->text.offsets + 1;
    for (int passed = 8; passed == 8 && document + 8 <= census->documents; document += passed) {
        passed = 0; /* eight at a time, as the number to pass cannot be predicted */
        for (int i = 0; i < 8; i++) passed += ends[document + i] <= position;
    }
    while (ends[document] <= position) document++;
    return document;
}

/* Fetches the first two units at each position. */
FE_INLINE void fe_expect_units(const fe_documents *text, const int64_t *starts, int n, int64_t size) {
    for (int i = 0; i < 2 * n; i++) fe_prefetch(text->units->offsets + text->ids[FE_MIN(starts[i / 2] + i % 2, size - 1)]);
    for (int i = 0; i < 2 * n; i++) fe_prefetch(fe_key(text->units, text->ids[FE_MIN(starts[i / 2] + i % 2, size - 1)]));
}

static inline int fe_tally_shard(const fe_census *census, int shard, fe_table *table, fe_buffer *tallies) {
    const fe_documents *text = &census->text;
    const uint8_t *next = census->shards, *end = next + text->offsets[census->documents];
    fe_batch batch = {0};
    fe_buffer scratch = {0};
    int failed = fe_table_widen(table, 0) || fe_table_reserve(table, 0, 0);
    for (int64_t document = 0; next && !failed && !*census->stopped;) {
        int64_t starts[FE_GRAM_BATCH], ends[FE_GRAM_BATCH], documents[FE_GRAM_BATCH];
        int n = 0;
        for (; n < FE_GRAM_BATCH && (next = memchr(next, shard, end - next)); next++) {
            starts[n++] = next - census->shards;
            fe_prefetch(text->ids + (next - census->shards));
        }
        fe_expect_units(text, starts, n, text->offsets[census->documents]);
        for (int i = 0; i < n && !failed; i++) {
            documents[i] = document = fe_document_at(census, document, starts[i]);
            failed = fe_spell(text, document, starts[i], &batch);
            ends[i] = batch.size;
        }
        failed = failed || fe_tally_batch(&batch, ends, documents, n, table, tallies, &scratch);
    }
    fe_batch_free(&batch);
    free(scratch.data);
    return failed ? -1 : 0;
}

/* These were counted beforehand, and no n-gram is spelled like one. */
static inline int fe_add_singles(const fe_table *units, const fe_single *singles, int64_t n, fe_table *table, fe_buffer *memory) {
    fe_tally *tallies = FE_ROOM(memory, fe_tally, table->size + n);
    for (int64_t i = 0; tallies && i < n; i++) {
        int32_t id = fe_table_add(table, fe_key(units, singles[i].id), fe_key_size(units, singles[i].id));
        if (id < 0) return -1;
        tallies[id] = (fe_tally){singles[i].documents, singles[i].total, 0};
    }
    return tallies ? 0 : -1;
}

static inline int fe_keep_terms(const fe_census *census, const fe_table *table, const fe_tally *tallies, fe_shard *out) {
    fe_item *items = malloc((2 * table->size + 1) * sizeof *items);
    if (!items) return -1;
    int64_t n = 0, bytes = 0;
    for (int64_t id = 0; id < table->size; id++) {
        if (tallies[id].documents < census->fewest || tallies[id].documents > census->most) continue;
        items[n++] = fe_item_at(table, id, 0);
        bytes += fe_key_size(table, id);
    }
    fe_table *terms = &out->terms;
    int failed = fe_sort_range((fe_sorting){table, items, items + n}, (fe_range){0, n, 0}) ||
                 fe_table_reserve(terms, n, bytes) || !(out->counts = malloc((2 * n + 1) * sizeof *out->counts));
    for (int64_t i = 0; i < n && !failed; i++) {
        int64_t id = items[i].id, size = fe_key_size(table, id);
        memcpy(terms->bytes + terms->offsets[i], fe_key(table, id), size);
        terms->offsets[++terms->size] = terms->offsets[i] + size;
        out->counts[2 * i] = tallies[id].documents, out->counts[2 * i + 1] = tallies[id].total;
    }
    out->seen = table->size;
    free(items);
    return -failed;
}

/* Returns -1 if out of memory. */
static inline int fe_take_census(const fe_census *census, int shard, const fe_single *singles, int64_t n, fe_shard *out) {
    fe_table table = {0};
    fe_buffer tallies = {0};
    int failed = fe_tally_shard(census, shard, &table, &tallies) ||
                 fe_add_singles(census->text.units, singles, n, &table, &tallies) ||
                 (!*census->stopped && fe_keep_terms(census, &table, tallies.data, out));
    fe_table_free(&table);
    free(tallies.data);
    return -failed;
}

static inline void fe_shard_free(fe_shard *shard) {
    fe_table_free(&shard->terms);
    free(shard->counts);
    shard->counts = NULL;
}

#endif
