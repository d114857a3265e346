/* N-grams of words or characters, spelled out as the strings by which a vocabulary knows them. */
#ifndef FE_TERMS_GRAMS_H
#define FE_TERMS_GRAMS_H

#include "terms/buffer.h"
#include "text/batch.h"

#define FE_GRAM_BATCH 256 /* positions whose n-grams are looked up together */

/* What a unit does in an n-gram. A stretch between barriers that is too short counts whole. A rare unit is
 * in too few documents for any n-gram that holds it to be a term. */
enum { FE_KEPT, FE_SKIPPED, FE_BARRIER, FE_RARE };

typedef struct {
    const int32_t *ids;
    const int64_t *offsets; /* document d is ids[offsets[d]:offsets[d + 1]] */
    const fe_table *units;  /* the rest is needed only for n-grams */
    const uint8_t *roles;   /* by id */
    int64_t least, most;    /* units in an n-gram */
    int spaced;             /* whether a space stands between them */
} fe_documents;

typedef struct {
    fe_buffer text, edges; /* as `fe_find_keys` takes them */
    int64_t used, size;    /* bytes and n-grams */
} fe_batch;

FE_INLINE int fe_note_gram(fe_batch *batch, int64_t start, int64_t end) {
    int64_t *edges = FE_ROOM(&batch->edges, int64_t, 2 * batch->size + 2);
    if (!edges) return -1;
    edges[2 * batch->size] = start, edges[2 * batch->size + 1] = end;
    batch->size++;
    return 0;
}

/* Adds the n-grams that start at position `first`, which holds a kept unit. -1: out of memory. */
FE_INLINE int fe_spell(const fe_documents *in, int64_t document, int64_t first, fe_batch *batch) {
    const fe_table *units = in->units;
    int64_t start = batch->used, used = start, n = 0, end = in->offsets[document + 1];
    for (int64_t at = first; at < end && n < in->most; at++) {
        int32_t id = in->ids[at];
        if (in->roles[id] == FE_SKIPPED) continue;
        if (in->roles[id] == FE_RARE) break;
        if (in->roles[id] == FE_BARRIER) {
            int whole = first == in->offsets[document] || in->roles[in->ids[first - 1]] == FE_BARRIER;
            if (whole && n < in->least && fe_note_gram(batch, start, used - in->spaced)) return -1;
            break;
        }
        int64_t size = fe_key_size(units, id);
        uint8_t *text = FE_ROOM(&batch->text, uint8_t, used + size + FE_KEY_SLACK);
        if (!text) return -1;
        if (size <= FE_KEY_SLACK && units->offsets[id] + FE_KEY_SLACK <= units->byte_room)
            memcpy(text + used, fe_key(units, id), FE_KEY_SLACK); /* one move, whatever the size */
        else
            memcpy(text + used, fe_key(units, id), size);
        used += size;
        if (++n >= in->least && fe_note_gram(batch, start, used)) return -1;
        text[used] = ' ';
        used += in->spaced;
    }
    batch->used = used;
    return 0;
}

/* Writes each n-gram's id in `table`, or -1, and empties the batch. `adding` is the same table, if the
 * missing ones are to be added. Returns -1 if out of memory. */
static inline int fe_look_up_grams(fe_batch *batch, const fe_table *table, fe_table *adding, int32_t *ids) {
    for (int64_t first = 0; first < batch->size; first += FE_BATCH_KEYS) {
        fe_slot signs[FE_BATCH_KEYS];
        const int64_t *edges = (int64_t *)batch->edges.data + 2 * first;
        int n = (int)FE_MIN(FE_BATCH_KEYS, batch->size - first);
        fe_find_keys(table, batch->text.data, edges, n, signs);
        if (adding && fe_add_missing(adding, batch->text.data, edges, n, signs, 0)) return -1;
        for (int k = 0; k < n; k++) ids[first + k] = signs[k].number - 1;
    }
    batch->used = batch->size = 0;
    return 0;
}

static inline void fe_batch_free(fe_batch *batch) {
    free(batch->text.data);
    free(batch->edges.data);
}

#endif
