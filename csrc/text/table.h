/* The string table: keys numbered in order of arrival, and a hash index over them. */
#ifndef FE_TEXT_TABLE_H
#define FE_TEXT_TABLE_H

#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include "random.h"

#define FE_SHORT_KEY 11
#define FE_LARGE_PAGE (1 << 21)
#define FE_MOST_KEYS 0x7ffffffe

/* A short key is held whole, so finding it costs one cache miss. A longer one is held as a hash. */
typedef struct {
    uint64_t head;
    uint32_t tail;  /* the top byte is the size of a short key, or 0xff */
    int32_t number; /* the key's id plus one; 0 in an empty slot */
} fe_slot;

typedef struct {
    uint8_t *bytes;
    int64_t *offsets; /* key i is bytes[offsets[i]:offsets[i + 1]] */
    int64_t size, byte_room, key_room;
    fe_slot *slots;
    uint64_t mask; /* slots, less one */
} fe_table;

/* What identifies a key in the index. `readable` bytes can be read at `key`. */
FE_INLINE fe_slot fe_sign(const uint8_t *key, int64_t size, int64_t readable) {
    fe_slot sign = {0, 0, 0};
    if (FE_RARELY(size > FE_SHORT_KEY)) {
        for (int64_t at = 0; at < size; at += 8) {
            uint64_t word;
            memcpy(&word, key + FE_MIN(at, size - 8), 8);
            sign.head = fe_random_at(sign.head ^ word, size);
        }
        sign.tail = 0xff000000u;
        return sign;
    }
    static const uint8_t ones[24] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    uint8_t padded[12] = {0};
    if (FE_RARELY(readable < 12)) key = memcpy(padded, key, size);
    fe_slot keep;
    memcpy(&sign, key, 12);
    memcpy(&keep, ones + 12 - size, 12);
    sign.head &= keep.head;
    sign.tail = (sign.tail & keep.tail) | (uint32_t)size << 24;
    return sign;
}

FE_INLINE uint64_t fe_hash(fe_slot sign) { return fe_random_at(sign.head, sign.tail); }

/* The slot that holds the key, or the empty one where it belongs. */
FE_INLINE fe_slot *fe_probe(const fe_table *table, fe_slot sign, const uint8_t *key, int64_t size) {
    for (uint64_t at = fe_hash(sign);; at++) {
        fe_slot *slot = table->slots + (at & table->mask);
        if (slot->head == sign.head && slot->tail == sign.tail) {
            if (size <= FE_SHORT_KEY) return slot;
            const int64_t *ends = table->offsets + slot->number;
            if (ends[0] - ends[-1] == size && !memcmp(table->bytes + ends[-1], key, size)) return slot;
        } else if (!slot->number) {
            return slot;
        }
    }
}

/* The key's id, or -1. */
static inline int32_t fe_table_find(const fe_table *table, const uint8_t *key, int64_t size) {
    return fe_probe(table, fe_sign(key, size, size), key, size)->number - 1;
}

static inline void fe_table_free(fe_table *table) {
    free(table->bytes);
    free(table->offsets);
    free(table->slots);
    memset(table, 0, sizeof *table);
}

/* Makes room for so many keys and bytes in all. A zeroed table is usable after this.
 * Here and below, -1 means out of memory. */
static inline int fe_table_reserve(fe_table *table, int64_t keys, int64_t bytes) {
    if (keys > FE_MOST_KEYS) return -1;
    if (bytes >= table->byte_room) {
        int64_t room = FE_MAX(bytes + 64, table->byte_room * 3 / 2);
        uint8_t *grown = realloc(table->bytes, room);
        if (!grown) return -1;
        table->bytes = grown, table->byte_room = room;
    }
    if (keys >= table->key_room) {
        int64_t room = FE_MAX(keys + 16, table->key_room * 3 / 2);
        int64_t *grown = realloc(table->offsets, room * sizeof *grown);
        if (!grown) return -1;
        grown[0] = 0;
        table->offsets = grown, table->key_room = room;
    }
    return 0;
}

/* The slots, less one, of an index that so many keys fill to two thirds at most. */
static inline uint64_t fe_mask_for(int64_t keys) {
    uint64_t mask = 15;
    while (3 * (uint64_t)keys > 2 * mask) mask = 2 * mask + 1;
    return mask;
}

/* Slots that are yet to be cleared, or NULL. With small pages, most look-ups would miss the TLB. */
static inline fe_slot *fe_new_slots(uint64_t mask) {
    size_t size = (mask + 1) * sizeof(fe_slot);
#ifdef MADV_HUGEPAGE
    if (size >= FE_LARGE_PAGE) {
        void *slots;
        if (posix_memalign(&slots, FE_LARGE_PAGE, size)) return NULL;
        madvise(slots, size, MADV_HUGEPAGE);
        return slots;
    }
#endif
    return malloc(size);
}

/* Sizes the index for so many keys. */
static inline int fe_table_widen(fe_table *table, int64_t keys) {
    if (table->slots && 3 * (uint64_t)keys <= 2 * table->mask) return 0;
    uint64_t mask = fe_mask_for(keys);
    fe_slot *slots = fe_new_slots(mask);
    if (!slots) return -1;
    memset(slots, 0, (mask + 1) * sizeof *slots);
    for (uint64_t i = 0; table->slots && i <= table->mask; i++) {
        if (!table->slots[i].number) continue;
        uint64_t at = fe_hash(table->slots[i]);
        while (slots[at & mask].number) at++;
        slots[at & mask] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots, table->mask = mask;
    return 0;
}

/* The key's id, which is new if the key is. The table must be indexed. */
static inline int32_t fe_table_add(fe_table *table, const uint8_t *key, int64_t size) {
    if (fe_table_widen(table, table->size + 1)) return -1;
    fe_slot sign = fe_sign(key, size, size), *slot = fe_probe(table, sign, key, size);
    if (!slot->number) {
        int64_t used = table->size ? table->offsets[table->size] : 0;
        if (fe_table_reserve(table, table->size + 1, used + size)) return -1;
        memcpy(table->bytes + used, key, size);
        table->offsets[++table->size] = used + size;
        sign.number = (int32_t)table->size;
        *slot = sign;
    }
    return slot->number - 1;
}

FE_INLINE const uint8_t *fe_key(const fe_table *table, int64_t id) { return table->bytes + table->offsets[id]; }
FE_INLINE int64_t fe_key_size(const fe_table *table, int64_t id) { return table->offsets[id + 1] - table->offsets[id]; }

/* For a loop over the keys of `source`: fetches the slot in `table` that it will need soon. */
FE_INLINE void fe_table_expect(const fe_table *table, const fe_table *source, int64_t id) {
    if ((id += 8) >= source->size) return;
    fe_slot sign = fe_sign(fe_key(source, id), fe_key_size(source, id), source->offsets[source->size] - source->offsets[id]);
    fe_prefetch(table->slots + (fe_hash(sign) & table->mask));
}

/* Indexes a table whose keys were stored directly. Returns how many lead before a key repeats. */
static inline int64_t fe_table_index(fe_table *table) {
    if (fe_table_widen(table, table->size)) return -1;
    for (int64_t id = 0; id < table->size; id++) {
        fe_table_expect(table, table, id);
        int64_t size = fe_key_size(table, id);
        fe_slot sign = fe_sign(fe_key(table, id), size, size), *slot = fe_probe(table, sign, fe_key(table, id), size);
        if (slot->number) {
            free(table->slots);
            table->slots = NULL;
            return id;
        }
        sign.number = (int32_t)id + 1;
        *slot = sign;
    }
    return table->size;
}

#endif
