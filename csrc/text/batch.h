/* Looking many keys up at once. Each step is a loop of its own, so that cache misses overlap, and
 * so that no branch has to guess whether a key is long. */
#ifndef FE_TEXT_BATCH_H
#define FE_TEXT_BATCH_H

#include "text/table.h"

#define FE_BATCH_KEYS 520
#define FE_KEY_SLACK 16 /* bytes that can be read past the end of the text */

/* Key k is text[edges[2k]:edges[2k + 1]]. Gives its sign, whose `number` is its id plus one, or 0. */
static inline void fe_find_keys(const fe_table *table, const uint8_t *text, const int64_t *edges, int n, fe_slot *signs) {
    const fe_slot *slots = table->slots;
    uint16_t longer[FE_BATCH_KEYS];
    uint64_t places[FE_BATCH_KEYS], mask = table->mask;
    int n_longer = 0;
    for (int k = 0; k < n; k++) {
        int64_t size = edges[2 * k + 1] - edges[2 * k];
        longer[n_longer] = (uint16_t)k;
        n_longer += size > FE_SHORT_KEY;
        signs[k] = fe_sign(text + edges[2 * k], size & -(size <= FE_SHORT_KEY), FE_KEY_SLACK); /* long: later */
        fe_prefetch(slots + (places[k] = fe_hash(signs[k]) & mask));
    }
    for (int i = 0, k; i < n_longer; i++) {
        k = longer[i];
        signs[k] = fe_sign(text + edges[2 * k], edges[2 * k + 1] - edges[2 * k], FE_KEY_SLACK);
        fe_prefetch(slots + (places[k] = fe_hash(signs[k]) & mask));
    }
    for (int k = 0; k < n; k++) {
        const fe_slot *slot = slots + places[k];
        while (FE_RARELY((((slot->head ^ signs[k].head) | (slot->tail ^ signs[k].tail)) != 0) & (slot->number != 0)))
            slot = slots + ((slot - slots + 1) & mask);
        signs[k].number = slot->number;
    }

    /* So far, only the hashes of long keys have been compared. */
    int n_found = 0;
    for (int i = 0; i < n_longer; i++) {
        fe_prefetch(table->offsets + signs[longer[i]].number);
        longer[n_found] = longer[i];
        n_found += signs[longer[i]].number != 0;
    }
    for (int i = 0; i < n_found; i++) fe_prefetch(fe_key(table, signs[longer[i]].number - 1));
    for (int i = 0; i < n_found; i++) {
        int k = longer[i];
        int64_t id = signs[k].number - 1, size = edges[2 * k + 1] - edges[2 * k];
        if (FE_RARELY(fe_key_size(table, id) != size || memcmp(fe_key(table, id), text + edges[2 * k], size)))
            signs[k].number = fe_probe(table, signs[k], text + edges[2 * k], size)->number;
    }
}

/* Adds the keys that `fe_find_keys` did not find, in order, and sets their numbers: negated if `negate`.
 * The table need not be the one that was searched. Returns -1 if out of memory. */
static inline int fe_add_missing(fe_table *table, const uint8_t *text, const int64_t *edges, int n, fe_slot *signs, int negate) {
    uint16_t missing[FE_BATCH_KEYS];
    int n_missing = 0;
    for (int k = 0; k < n; k++) missing[n_missing] = (uint16_t)k, n_missing += !signs[k].number;
    if (!n_missing) return 0;
    int64_t bytes = table->size ? table->offsets[table->size] : 0;
    for (int i = 0; i < n_missing; i++) bytes += edges[2 * missing[i] + 1] - edges[2 * missing[i]];
    if (fe_table_widen(table, table->size + n_missing) || fe_table_reserve(table, table->size + n_missing, bytes + FE_KEY_SLACK))
        return -1;
    for (int i = 0; i < n_missing; i++) {
        int k = missing[i];
        int64_t size = edges[2 * k + 1] - edges[2 * k], used = table->offsets[table->size];
        fe_slot *slot = fe_probe(table, signs[k], text + edges[2 * k], size);
        if (!slot->number) {
            memcpy(table->bytes + used, text + edges[2 * k], FE_KEY_SLACK);
            if (size > FE_KEY_SLACK) memcpy(table->bytes + used, text + edges[2 * k], size);
            table->offsets[++table->size] = used + size;
            *slot = signs[k];
            slot->number = (int32_t)table->size;
        }
        signs[k].number = negate ? -slot->number : slot->number;
    }
    return 0;
}

#endif
