/* Sorting keys by their bytes, which for UTF-8 is Python's order of str: a radix sort from the front. */
#ifndef FE_TERMS_ORDER_H
#define FE_TERMS_ORDER_H

#include "terms/buffer.h"
#include "text/table.h"

#define FE_FEW_KEYS 24

typedef struct {
    uint64_t window; /* seven bytes of the key, then how many it has from there on, up to 8 */
    int64_t id;
} fe_item;

/* Items whose keys agree in `depth` bytes, and whose windows start there. */
typedef struct {
    int64_t start, size, depth;
} fe_range;

typedef struct {
    const fe_table *keys;
    fe_item *items, *spare;
} fe_sorting;

FE_INLINE fe_item fe_item_at(const fe_table *keys, int64_t id, int64_t depth) {
    int64_t left = FE_MIN(fe_key_size(keys, id) - depth, 8), shown = FE_MIN(left, 7);
    const uint8_t *key = fe_key(keys, id) + depth;
    uint8_t padded[8] = {0};
    if (FE_RARELY(keys->offsets[id] + depth + 8 > keys->byte_room)) key = memcpy(padded, key, shown);
    uint64_t window = 0;
    for (int i = 0; i < 8; i++) window = window << 8 | key[i];
    return (fe_item){(window & ~(UINT64_MAX >> 8 * shown)) | left, id};
}

FE_INLINE int fe_precedes(const fe_table *keys, fe_item a, fe_item b) {
    if (a.window != b.window) return a.window < b.window;
    int64_t size_a = fe_key_size(keys, a.id), size_b = fe_key_size(keys, b.id);
    int order = memcmp(fe_key(keys, a.id), fe_key(keys, b.id), FE_MIN(size_a, size_b));
    return order ? order < 0 : size_a < size_b;
}

static inline void fe_sort_few(const fe_table *keys, fe_item *items, int64_t size) {
    for (int64_t i = 1, j; i < size; i++) {
        fe_item item = items[i];
        for (j = i; j && fe_precedes(keys, item, items[j - 1]); j--) items[j] = items[j - 1];
        items[j] = item;
    }
}

/* Sorts a range by eight more bits. Writes up to 256 ranges that remain, and returns how many. */
static inline int fe_sort_step(fe_sorting sorting, fe_range range, fe_range *remaining) {
    fe_item *items = sorting.items + range.start, *spare = sorting.spare + range.start;
    uint64_t differing = 0;
    for (int64_t i = 0; i < range.size; i++) differing |= items[i].window ^ items[0].window;
    if (!differing) {
        if (range.size < 2 || (items[0].window & 0xff) < 8) return 0;
        range.depth += 7;
        for (int64_t i = 0; i < range.size; i++) items[i] = fe_item_at(sorting.keys, items[i].id, range.depth);
        *remaining = range;
        return 1;
    }
    int shift = 0, n = 0;
    while (differing >> shift > 0xff) shift++;
    int64_t ends[256] = {0};
    for (int64_t i = 0; i < range.size; i++) ends[items[i].window >> shift & 0xff]++;
    for (int64_t d = 0, total = 0; d < 256; d++) total += ends[d], ends[d] = total - ends[d];
    for (int64_t i = 0; i < range.size; i++) spare[ends[items[i].window >> shift & 0xff]++] = items[i];
    memcpy(items, spare, range.size * sizeof *items);
    for (int64_t d = 0, start = 0; d < 256; start = ends[d++]) {
        if (ends[d] - start > FE_FEW_KEYS)
            remaining[n++] = (fe_range){range.start + start, ends[d] - start, range.depth};
        else
            fe_sort_few(sorting.keys, items + start, ends[d] - start);
    }
    return n;
}

/* Returns -1 if out of memory. */
static inline int fe_sort_range(fe_sorting sorting, fe_range range) {
    fe_buffer stack = {0};
    fe_range *ranges;
    for (int64_t n = 0; (ranges = FE_ROOM(&stack, fe_range, n + 256)); range = ranges[--n])
        if (!(n += fe_sort_step(sorting, range, ranges + n))) break;
    free(stack.data);
    return ranges ? 0 : -1;
}

#endif
