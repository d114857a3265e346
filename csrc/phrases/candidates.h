/* The candidate phrases of a text: each word with the one before it, and any connectors between.
 *
 * A candidate is known by its joined spelling, not by its words' ids. So in a second round,
 * (new_york, times) and (new, york_times) are one phrase. A stretch of text is spelled out once,
 * with the delimiter after each token, and every candidate is then a piece of that. */
#ifndef FE_PHRASES_CANDIDATES_H
#define FE_PHRASES_CANDIDATES_H

#include "phrases/ledger.h"

#define FE_COPIED 16 /* bytes moved at once, whatever a short token's size */

typedef struct {
    const fe_table *keys;
    const int32_t *ids;
    const int64_t *offsets; /* document d is ids[offsets[d]:offsets[d + 1]] */
    int64_t documents;
    const uint8_t *is_connector; /* for each key */
    const uint8_t *delimiter;
    int64_t delimiter_size;
} fe_text;

typedef struct {
    int64_t first, last; /* positions in the text */
    double score;
} fe_span;

/* Buffers that are kept from one stretch to the next. */
typedef struct {
    uint8_t *spelling;
    fe_string *strings;
    int64_t count, spelling_room, string_room;
    int64_t shard_ends[FE_SHARDS];
} fe_candidates;

static inline void fe_candidates_free(fe_candidates *found) {
    free(found->spelling);
    free(found->strings);
}

/* Room for the spelling of tokens begin..end-1. */
static inline int reserve_spelling(const fe_text *text, int64_t begin, int64_t end, fe_candidates *found) {
    int64_t size = (end - begin) * text->delimiter_size + FE_COPIED;
    for (int64_t p = begin; p < end; p++) size += fe_key_size(text->keys, text->ids[p]);
    return fe_grow(&found->spelling, &found->spelling_room, size, 1);
}

/* Writes a token and the delimiter, and returns their end. */
FE_INLINE uint8_t *spell(const fe_text *text, int32_t id, uint8_t *out) {
    const fe_table *keys = text->keys;
    int64_t size = fe_key_size(keys, id);
    if (FE_RARELY(size > FE_COPIED || keys->offsets[id] + FE_COPIED > keys->byte_room)) memcpy(out, fe_key(keys, id), size);
    else memcpy(out, fe_key(keys, id), FE_COPIED);
    if (FE_RARELY(text->delimiter_size != 1)) memcpy(out + size, text->delimiter, text->delimiter_size);
    else out[size] = *text->delimiter;
    return out + size + text->delimiter_size;
}

/* Spells one span at the start of `found->spelling`, and returns its size. */
static inline int64_t fe_spell_span(const fe_text *text, const fe_span *span, fe_candidates *found) {
    if (reserve_spelling(text, span->first, span->last + 1, found)) return -1;
    uint8_t *out = found->spelling;
    for (int64_t p = span->first; p <= span->last; p++) out = spell(text, text->ids[p], out);
    return out - found->spelling - text->delimiter_size;
}

/* Finds the candidates that end at begin..end-1; `begin` lies in document d. `spans` may be NULL. */
static inline int fe_find_candidates(const fe_text *shared, int64_t d, int64_t begin, int64_t end,
                                     fe_candidates *found, fe_span *spans) {
    const fe_text copy = *shared, *text = &copy; /* a local cannot change under a byte store */
    int64_t at = begin, n = found->count = 0;
    while (at < end && text->is_connector[text->ids[at]]) at++;
    if (at == end) return 0;
    for (at = begin; at > text->offsets[d];)
        if (!text->is_connector[text->ids[--at]]) break;
    if (reserve_spelling(text, at, end, found)) return -1;
    if (fe_grow(&found->strings, &found->string_room, end - begin, sizeof(fe_string))) return -1;

    uint8_t *out = found->spelling;
    fe_string *strings = found->strings;
    for (; at < end; d++) {
        const uint8_t *start = NULL;
        for (int64_t first = 0, stop = FE_MIN(end, text->offsets[d + 1]); at < stop; at++) {
            const uint8_t *word = out;
            out = spell(text, text->ids[at], out);
            if (text->is_connector[text->ids[at]]) continue;
            if (start) {
                if (spans) spans[n].first = first, spans[n].last = at;
                strings[n].bytes = start, strings[n++].size = out - start - text->delimiter_size;
            }
            start = word, first = at;
        }
    }
    memset(out, 0, FE_COPIED);
    for (int64_t i = 0; i < n; i++) strings[i] = fe_string_of(strings[i].bytes, strings[i].size, FE_COPIED);
    found->count = n;
    return 0;
}

/* Groups the candidates by shard. It trades buffers with `spare`. */
static inline int fe_sort_candidates(fe_candidates *found, fe_candidates *spare) {
    if (fe_grow(&spare->strings, &spare->string_room, found->count, sizeof(fe_string))) return -1;
    int64_t *next = memset(found->shard_ends, 0, sizeof found->shard_ends), room = found->string_room;
    fe_string *mixed = found->strings, *sorted = spare->strings;
    for (int64_t i = 0; i < found->count; i++) next[mixed[i].sign.number]++;
    for (int64_t s = 0, before = 0; s < FE_SHARDS; s++) before += next[s], next[s] = before - next[s];
    for (int64_t i = 0; i < found->count; i++) sorted[next[mixed[i].sign.number]++] = mixed[i];
    found->strings = sorted, found->string_room = spare->string_room;
    spare->strings = mixed, spare->string_room = room;
    return 0;
}

#endif
