/* A number for each of very many strings. They are spread by hash over shards, so that threads
 * can fill the ledger at once, each in shards of its own. */
#ifndef FE_PHRASES_LEDGER_H
#define FE_PHRASES_LEDGER_H

#include "text/table.h"

#define FE_SHARDS 64
#define FE_FETCHED 48 /* strings whose cache misses overlap */

typedef struct {
    fe_table keys;
    double *values;
    int64_t room;
} fe_shard;

typedef struct {
    fe_slot sign; /* with the shard in place of `number` */
    const uint8_t *bytes;
    int64_t size;
} fe_string;

FE_INLINE fe_string fe_string_of(const uint8_t *bytes, int64_t size, int64_t readable) {
    fe_string string = {fe_sign(bytes, size, readable), bytes, size};
    string.sign.number = (int32_t)fe_below(fe_hash(string.sign), FE_SHARDS);
    return string;
}

FE_INLINE fe_string fe_key_string(const fe_table *keys, int64_t id) {
    return fe_string_of(fe_key(keys, id), fe_key_size(keys, id), keys->offsets[keys->size] - keys->offsets[id]);
}

/* Makes an array hold `wanted` items. Here and below, -1 means out of memory. */
static inline int fe_grow(void *array, int64_t *room, int64_t wanted, size_t item) {
    if (wanted < *room) return 0;
    void *old, *grown;
    memcpy(&old, array, sizeof old);
    wanted = FE_MAX(wanted + 16, *room * 3 / 2);
    if (!(grown = realloc(old, wanted * item))) return -1;
    memcpy(array, &grown, sizeof grown);
    *room = wanted;
    return 0;
}

/* Stores a key without indexing it, so it may be a repeat. */
static inline int fe_table_append(fe_table *table, const uint8_t *key, int64_t size) {
    int64_t used = table->size ? table->offsets[table->size] : 0;
    if (fe_table_reserve(table, table->size + 1, used + size)) return -1;
    memcpy(table->bytes + used, key, size);
    table->offsets[++table->size] = used + size;
    return 0;
}

/* Makes room for more keys, so that adding them cannot fail. A zeroed shard is usable after this. */
static inline int fe_shard_reserve(fe_shard *shard, int64_t keys, int64_t bytes) {
    fe_table *table = &shard->keys, wider = {0};
    keys += table->size, bytes += table->size ? table->offsets[table->size] : 0;
    if (fe_table_reserve(table, keys, bytes) || fe_grow(&shard->values, &shard->room, keys, sizeof(double))) return -1;
    if (table->slots && 3 * (uint64_t)keys <= 2 * table->mask) return 0;
    if (fe_table_widen(&wider, keys)) return -1;
    free(table->slots);
    table->slots = wider.slots, table->mask = wider.mask;
    fe_table_index(table);
    return 0;
}

/* A look-up is a chain of three misses: the slot, the value and offset, and a long key's bytes. */
FE_INLINE void fetch_strings(const fe_shard *shards, const fe_string *strings, int n) {
    const fe_slot *slots[FE_FETCHED];
    for (int i = 0; i < n; i++) {
        const fe_table *table = &shards[strings[i].sign.number].keys;
        fe_prefetch(slots[i] = table->slots + (fe_hash(strings[i].sign) & table->mask));
        fe_prefetch(strings[i].bytes);
    }
    int64_t ids[FE_FETCHED];
    for (int i = 0; i < n; i++) {
        const fe_shard *shard = shards + strings[i].sign.number;
        int64_t id = (slots[i]->number - 1) & -(int64_t)(slots[i]->head == strings[i].sign.head);
        ids[i] = FE_MAX(id, 0) & -(int64_t)(strings[i].size > FE_SHORT_KEY);
        fe_prefetch(shard->values + FE_MAX(id, 0));
        fe_prefetch(shard->keys.offsets + ids[i]);
    }
    for (int i = 0; i < n; i++) fe_prefetch(fe_key(&shards[strings[i].sign.number].keys, ids[i]));
}

FE_INLINE double *value_of(const fe_shard *shards, const fe_string *string) {
    const fe_shard *shard = shards + string->sign.number;
    int32_t number = fe_probe(&shard->keys, string->sign, string->bytes, string->size)->number;
    return number ? shard->values + number - 1 : NULL;
}

static inline double fe_ledger_get(const fe_shard *shards, const uint8_t *key, int64_t size, double absent) {
    fe_string string = fe_string_of(key, size, size);
    const double *value = value_of(shards, &string);
    return value ? *value : absent;
}

static inline void fe_ledger_find(const fe_shard *shards, const fe_string *strings, int64_t n, double absent,
                                  double *values) {
    for (int64_t i = 0; i < n; i++) {
        if (i % FE_FETCHED == 0) fetch_strings(shards, strings + i, (int)FE_MIN(FE_FETCHED, n - i));
        const double *value = value_of(shards, strings + i);
        values[i] = value ? *value : absent;
    }
}

/* Adds an amount to each string's value; 1 if `amounts` is NULL. */
static inline int fe_ledger_add(fe_shard *shards, const fe_string *strings, int64_t n, const double *amounts) {
    for (int64_t i = 0; i < n; i++) {
        if (i % FE_FETCHED == 0) fetch_strings(shards, strings + i, (int)FE_MIN(FE_FETCHED, n - i));
        double *value = value_of(shards, strings + i);
        if (!value) {
            fe_shard *shard = shards + strings[i].sign.number;
            if (fe_grow(&shard->values, &shard->room, shard->keys.size + 1, sizeof(double))) return -1;
            int32_t id = fe_table_add(&shard->keys, strings[i].bytes, strings[i].size);
            if (id < 0) return -1;
            *(value = shard->values + id) = 0;
        }
        *value += amounts ? amounts[i] : 1;
    }
    return 0;
}

static inline int fe_ledger_add_keys(fe_shard *shards, const fe_table *keys, const double *amounts) {
    fe_string strings[FE_FETCHED];
    for (int64_t begin = 0; begin < keys->size; begin += FE_FETCHED) {
        int n = (int)FE_MIN(FE_FETCHED, keys->size - begin);
        for (int i = 0; i < n; i++) strings[i] = fe_key_string(keys, begin + i);
        if (fe_ledger_add(shards, strings, n, amounts + begin)) return -1;
    }
    return 0;
}

#endif
