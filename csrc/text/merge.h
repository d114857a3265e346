/* Adding the new keys of some slices to the shared table, in parallel, with the ids that one thread
 * would give them. Each new key of each slice has a ticket, and tickets run in the order of the text.
 *
 *   1. In parallel, tickets race for slots. Of those with equal keys, any one comes to own the slot.
 *   2. One pass over the tickets numbers the keys. It touches no slot and no key.
 *   3. In parallel, owners store their keys, and slices write their final ids. */
#ifndef FE_TEXT_MERGE_H
#define FE_TEXT_MERGE_H

#include "atomic.h"
#include "text/batch.h"
#include "text/split.h"

#define FE_RACED 64          /* keys whose cache misses overlap */
#define FE_FILLING INT32_MIN /* the number in a slot that is being written; ~ticket follows it */

typedef struct {
    fe_table *known;
    const fe_slice *slices;
    int64_t n_slices;
    const int64_t *tickets; /* the first of each slice */
    int32_t *owners, *ids;  /* by ticket */
    uint32_t *places;       /* by ticket: its slot */
} fe_merge;

/* From `at` on, takes a free slot, or finds a ticket's with the same sign. Returns its number. */
FE_INLINE int32_t race(const fe_table *table, fe_slot sign, uint32_t *at) {
    for (;; ++*at) {
        fe_slot *slot = table->slots + (*at &= table->mask);
        int32_t number = fe_atomic_load(&slot->number);
        if (!number && fe_atomic_swap_if(&slot->number, 0, FE_FILLING)) {
            slot->head = sign.head, slot->tail = sign.tail;
            fe_atomic_store(&slot->number, sign.number);
            return sign.number;
        }
        while (FE_RARELY(!number || number == FE_FILLING)) fe_yield(), number = fe_atomic_load(&slot->number);
        if ((number < 0) & (slot->head == sign.head) & (slot->tail == sign.tail)) return number;
    }
}

/* The signs of n keys of `source`, and their first slots in `table`, which are fetched. */
FE_INLINE void aim(const fe_table *table, const fe_table *source, int64_t first, int n, fe_slot *signs, uint32_t *places) {
    for (int k = 0; k < n; k++) {
        signs[k] = fe_sign(fe_key(source, first + k), fe_key_size(source, first + k), FE_KEY_SLACK);
        fe_prefetch_write(table->slots + (places[k] = (uint32_t)(fe_hash(signs[k]) & table->mask)));
    }
}

/* Enters keys first..end of the table in its new, cleared index. Other threads may do the rest. */
static inline void fe_merge_reindex(const fe_table *table, int64_t first, int64_t end) {
    fe_slot signs[FE_RACED];
    uint32_t places[FE_RACED];
    for (; first < end; first += FE_RACED) {
        int n = (int)FE_MIN(FE_RACED, end - first);
        aim(table, table, first, n, signs, places);
        for (int k = 0; k < n; k++) signs[k].number = (int32_t)(first + k + 1), race(table, signs[k], places + k);
    }
}

FE_INLINE const uint8_t *key_of_ticket(const fe_merge *merge, int32_t ticket, int64_t *size) {
    int64_t s = 0;
    for (int64_t n = merge->n_slices; n > 1; n -= n / 2) s += merge->tickets[s + n / 2] <= ticket ? n / 2 : 0;
    *size = fe_key_size(&merge->slices[s].fresh, ticket - merge->tickets[s]);
    return fe_key(&merge->slices[s].fresh, ticket - merge->tickets[s]);
}

static inline void fe_merge_claim(const fe_merge *merge, int64_t s) {
    const fe_table known = *merge->known, fresh = merge->slices[s].fresh;
    for (int64_t first = 0; first < fresh.size; first += FE_RACED) {
        int32_t ticket = (int32_t)(merge->tickets[s] + first), *owners = merge->owners + ticket;
        uint32_t *places = merge->places + ticket;
        fe_slot signs[FE_RACED];
        int n = (int)FE_MIN(FE_RACED, fresh.size - first), doubtful[FE_RACED], n_doubtful = 0;
        aim(&known, &fresh, first, n, signs, places);
        for (int k = 0; k < n; k++) {
            signs[k].number = ~(ticket + k);
            owners[k] = ~race(&known, signs[k], places + k);
            merge->ids[ticket + k] = -1;
            doubtful[n_doubtful] = k;
            n_doubtful += (owners[k] != ticket + k) & (fe_key_size(&fresh, first + k) > FE_SHORT_KEY);
        }

        /* So far, only the hashes of long keys have been compared. */
        int64_t size;
        for (int i = 0; i < n_doubtful; i++) fe_prefetch(key_of_ticket(merge, owners[doubtful[i]], &size));
        for (int i = 0; i < n_doubtful; i++)
            for (int k = doubtful[i];; places[k]++, owners[k] = ~race(&known, signs[k], places + k)) {
                const uint8_t *key = key_of_ticket(merge, owners[k], &size);
                if (size == fe_key_size(&fresh, first + k) && !memcmp(key, fe_key(&fresh, first + k), size)) break;
            }
    }
}

/* The table has room for a key for each ticket. */
static inline void fe_merge_number(const fe_merge *merge) {
    int64_t *offsets = merge->known->offsets, keys = merge->known->size, used = offsets[keys];
    int32_t *ids = merge->ids;
    for (int64_t s = 0, ticket = 0; s < merge->n_slices; s++) {
        const fe_table fresh = merge->slices[s].fresh;
        for (int64_t k = 0; k < fresh.size; k++, ticket++) {
            int32_t owner = merge->owners[ticket], is_first = ids[owner] >> 31; /* a mask: no branch */
            ids[ticket] = ids[owner] += ((int32_t)keys + 1) & is_first;
            keys -= is_first;
            offsets[keys] = used += fe_key_size(&fresh, k) & is_first;
        }
    }
    merge->known->size = keys;
}

/* Writes the slice's ids, and the ends of its documents counted from `before`. */
static inline void fe_merge_finish(const fe_merge *merge, int64_t s, int32_t *out, int64_t *ends, int64_t before) {
    const fe_table known = *merge->known;
    const fe_slice slice = merge->slices[s];
    const int64_t first = merge->tickets[s];
    const int32_t *ids = merge->ids + first, *owners = merge->owners + first;
    const uint32_t *places = merge->places + first;
    for (int64_t k = 0; k < slice.fresh.size; k++) {
        fe_prefetch_write(known.slots + places[FE_MIN(k + 16, slice.fresh.size - 1)]);
        if (owners[k] != first + k) continue;
        known.slots[places[k]].number = ids[k] + 1;
        memcpy(known.bytes + known.offsets[ids[k]], fe_key(&slice.fresh, k), fe_key_size(&slice.fresh, k));
    }
    if (!slice.fresh.size) memcpy(out, slice.ids, slice.n_ids * sizeof *out);
    for (int64_t i = 0; slice.fresh.size && i < slice.n_ids; i++) {
        int32_t id = slice.ids[i], is_fresh = id >> 31; /* no branch: in some texts, every third is */
        out[i] = (ids[~id & is_fresh] & is_fresh) | (id & ~is_fresh);
    }
    for (int64_t d = 0; d < slice.n_ends; d++) ends[d] = before + slice.ends[d];
}

#endif
