/* A stretch of a corpus as framed tokens, with its phrases joined. */
#ifndef FE_PHRASES_JOINING_H
#define FE_PHRASES_JOINING_H

#include "phrases/candidates.h"
#include "text/split.h"

/* Writes tokens begin..end into a buffer that grows, and returns the bytes, or -1 if out of memory.
 * `spans` starts with the first that does not end before `begin`. A span may be cut in two, since
 * the reader takes the stretches end to end. */
static inline int64_t fe_write_joined(const fe_text *text, int64_t begin, int64_t end, const fe_span *spans, int64_t n,
                                      uint8_t **buffer, int64_t *buffer_room) {
    const fe_table keys = *text->keys;
    const fe_span *stop = spans + n;
    uint8_t *out = *buffer;
    int64_t used = 0, room = *buffer_room, at = begin;
    for (; at < end; at++) {
        fe_prefetch(keys.offsets + text->ids[FE_MIN(at + 32, end - 1)]);
        fe_prefetch(fe_key(&keys, text->ids[FE_MIN(at + 16, end - 1)]));
        int64_t id = text->ids[at], size = fe_key_size(&keys, id);
        if (fe_grow(&out, &room, used + size + text->delimiter_size + 16, 1)) break;
        if (size <= 16 && keys.offsets[id] + 16 <= keys.byte_room) memcpy(out + used, fe_key(&keys, id), 16);
        else memcpy(out + used, fe_key(&keys, id), size);
        used += size;
        spans += spans < stop && at > spans->last;
        if (spans < stop && spans->first <= at && at < spans->last) {
            memcpy(out + used, text->delimiter, text->delimiter_size);
            used += text->delimiter_size;
        } else {
            out[used++] = FE_TOKEN_END;
        }
    }
    *buffer = out, *buffer_room = room;
    return at < end ? -1 : used;
}

#endif
