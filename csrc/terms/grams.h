/* N-grams of words or characters, spelled out as the strings by which a vocabulary knows them. */
#ifndef FE_TERMS_GRAMS_H
#define FE_TERMS_GRAMS_H

#include "terms/buffer.h"
#include "text/table.h"

#define FE_GRAM_BATCH 128 /* n-grams whose slots are fetched together */
#define FE_GRAM_SLACK 16

/* What a unit does in an n-gram. A stretch between barriers that is too short counts whole. */
enum { FE_KEPT, FE_SKIPPED, FE_BARRIER };

typedef struct {
    const int32_t *ids;
    const int64_t *offsets; /* document d is ids[offsets[d]:offsets[d + 1]] */
    const fe_table *units;  /* the rest is needed only for n-grams */
    const uint8_t *roles;   /* by id */
    int64_t least, most;    /* units in an n-gram */
    int spaced;             /* whether a space stands between them */
} fe_documents;

typedef struct {
    int64_t start, size, document;
    fe_slot sign;
} fe_gram;

typedef struct {
    fe_buffer text, grams;
    int64_t used, size; /* bytes and n-grams */
} fe_batch;

FE_INLINE int fe_note_gram(fe_batch *batch, int64_t start, int64_t end, int64_t document) {
    fe_gram *grams = FE_ROOM(&batch->grams, fe_gram, batch->size + 1);
    if (!grams) return -1;
    fe_gram *gram = grams + batch->size++;
    gram->start = start, gram->size = end - start, gram->document = document;
    return 0;
}

/* Adds the n-grams that start at position `first`, which holds a kept unit. -1: out of memory. */
FE_INLINE int fe_spell(const fe_documents *in, int64_t document, int64_t first, fe_batch *batch) {
    const fe_table *units = in->units;
    int64_t start = batch->used, used = start, n = 0, end = in->offsets[document + 1];
    for (int64_t at = first; at < end && n < in->most; at++) {
        int32_t id = in->ids[at];
        if (in->roles[id] == FE_SKIPPED) continue;
        if (in->roles[id] == FE_BARRIER) {
            int whole = first == in->offsets[document] || in->roles[in->ids[first - 1]] == FE_BARRIER;
            if (whole && n < in->least && fe_note_gram(batch, start, used - in->spaced, document)) return -1;
            break;
        }
        int64_t size = fe_key_size(units, id);
        uint8_t *text = FE_ROOM(&batch->text, uint8_t, used + size + FE_GRAM_SLACK);
        if (!text) return -1;
        if (size <= FE_GRAM_SLACK && units->offsets[id] + FE_GRAM_SLACK <= units->byte_room)
            memcpy(text + used, fe_key(units, id), FE_GRAM_SLACK); /* one move, whatever the size */
        else
            memcpy(text + used, fe_key(units, id), size);
        used += size;
        if (++n >= in->least && fe_note_gram(batch, start, used, document)) return -1;
        text[used] = ' ';
        used += in->spaced;
    }
    batch->used = used;
    return 0;
}

FE_INLINE const uint8_t *fe_gram_text(const fe_batch *batch, const fe_gram *gram) {
    return (const uint8_t *)batch->text.data + gram->start;
}

/* Signs the batch's n-grams, fetches their slots, and empties it. They last until the next spelling. */
static inline int64_t fe_take_grams(fe_batch *batch, const fe_table *table) {
    fe_gram *grams = batch->grams.data;
    int64_t size = batch->size;
    for (int64_t i = 0; i < size; i++) {
        grams[i].sign = fe_sign(fe_gram_text(batch, grams + i), grams[i].size, FE_GRAM_SLACK);
        fe_prefetch(table->slots + (fe_hash(grams[i].sign) & table->mask));
    }
    batch->used = batch->size = 0;
    return size;
}

static inline void fe_batch_free(fe_batch *batch) {
    free(batch->text.data);
    free(batch->grams.data);
}

#endif
