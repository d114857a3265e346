/* Telling quickly whether bytes are UTF-8, so that they need not be decoded and encoded again. */
#ifndef FE_TEXT_UTF8_H
#define FE_TEXT_UTF8_H

#include <string.h>

#include "compiler.h"

#define FE_CHECKED 64 /* bytes at once */

/* Whether any of n bytes cannot follow the three before it (Unicode, table 3-7). No branch, so the
 * compiler makes vector code of it. */
FE_INLINE uint8_t any_ill_formed(const uint8_t *text, int n) {
    uint8_t wrong = 0;
    for (int i = 0; i < n; i++) {
        uint8_t byte = text[i], before = text[i - 1];
        uint8_t owed = (before >= 0xc0) | (text[i - 2] >= 0xe0) | (text[i - 3] >= 0xf0);
        wrong |= (owed ^ ((byte & 0xc0) == 0x80)) | ((byte & 0xfe) == 0xc0) | (byte >= 0xf5);
        wrong |= (before == (byte >= 0xa0 ? 0xed : 0xe0)) | (before == (byte >= 0x90 ? 0xf4 : 0xf0));
    }
    return wrong;
}

/* The text ends in ASCII, and the three bytes before it can be read and end in ASCII. */
static inline int fe_is_utf8(const uint8_t *text, int64_t size) {
    int64_t at = 0;
    for (; at + FE_CHECKED <= size; at += FE_CHECKED) {
        uint64_t words[FE_CHECKED / 8], any = text[at - 1];
        memcpy(words, text + at, FE_CHECKED);
        for (int i = 0; i < FE_CHECKED / 8; i++) any |= words[i];
        if (any & 0x8080808080808080u && any_ill_formed(text + at, FE_CHECKED)) return 0;
    }
    return !any_ill_formed(text + at, (int)(size - at));
}

#endif
