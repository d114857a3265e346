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

static inline int fe_tally_batch(fe_batch *batch, fe_table *table, fe_buffer *memory) {
    if (fe_table_widen(table, table->size + batch->size)) return -1;
    int64_t size = fe_take_grams(batch, table);
    fe_tally *tallies = FE_ROOM(memory, fe_tally, table->size + size);
    if (!tallies) return -1;
    fe_gram *grams = batch->grams.data;
    for (fe_gram *gram = grams; gram < grams + size; gram++) {
        const uint8_t *text = fe_gram_text(batch, gram);
        int32_t id = fe_probe(table, gram->sign, text, gram->size)->number - 1;
        if (id < 0) {
            if ((id = fe_table_add(table, text, gram->size)) < 0) return -1;
            tallies[id] = (fe_tally){0, 0, 0};
        }
        fe_prefetch_write(tallies + id);
        gram->sign.number = id;
    }
    for (fe_gram *gram = grams; gram < grams + size; gram++) {
        fe_tally *tally = tallies + gram->sign.number;
        tally->documents += tally->latest != gram->document + 1;
        tally->latest = gram->document + 1;
        tally->total++;
    }
    return 0;
}

static inline int fe_tally_shard(const fe_census *census, int shard, fe_table *table, fe_buffer *tallies) {
    const fe_documents *text = &census->text;
    const uint8_t *next = census->shards, *end = next + text->offsets[census->documents];
    fe_batch batch = {0};
    int failed = 0;
    for (int64_t document = 0; next && !failed && !*census->stopped;) {
        int64_t starts[FE_GRAM_BATCH], n = 0;
        for (; n < FE_GRAM_BATCH && (next = memchr(next, shard, end - next)); next++) {
            starts[n++] = next - census->shards;
            fe_prefetch(text->ids + (next - census->shards));
        }
        for (int64_t i = 0; i < n && !failed; i++) {
            while (text->offsets[document + 1] <= starts[i]) document++;
            failed = fe_spell(text, document, starts[i], &batch);
        }
        failed = failed || fe_tally_batch(&batch, table, tallies);
    }
    fe_batch_free(&batch);
    return -failed;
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
static inline int fe_take_census(const fe_census *census, int shard, fe_shard *out) {
    fe_table table = {0};
    fe_buffer tallies = {0};
    int failed = fe_tally_shard(census, shard, &table, &tallies) ||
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
