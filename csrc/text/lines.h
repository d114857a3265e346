/* A document's code points as one line of UTF-8. Surrogates are encoded like any other character. */
#ifndef FE_TEXT_LINES_H
#define FE_TEXT_LINES_H

#include <string.h>

#include "compiler.h"

#define FE_STRIDE 16

/* For each code point below 0x10000, up to three bytes and then their number. */
static uint8_t fe_spellings[0x10000][4];

static inline void fe_learn_spellings(void) {
    for (uint32_t code = 0; code < 0x10000; code++) {
        uint8_t *bytes = fe_spellings[code];
        int more = (code >= 0x80) + (code >= 0x800);
        bytes[0] = (uint8_t)((more == 2 ? 0xe0 : more ? 0xc0 : 0) | code >> 6 * more);
        for (int i = 1; i <= more; i++) bytes[i] = 0x80 | (code >> 6 * (more - i) & 0x3f);
        bytes[3] = (uint8_t)(1 + more);
    }
    fe_spellings['\n'][0] = ' ';
}

/* Returns the end. */
static inline uint8_t *fe_write_ascii_line(const uint8_t *restrict text, int64_t n, uint8_t *restrict out) {
    for (int64_t i = 0; i < n; i++) out[i] = text[i] == '\n' ? ' ' : text[i];
    return out + n;
}

/* Returns the end. `out` has room for four bytes for each code point. */
static inline uint8_t *fe_write_line(const uint32_t *restrict codes, int64_t n, uint8_t *restrict out) {
    for (int64_t at = 0; at < n; at += FE_STRIDE) {
        uint32_t any = 0x80;
        if (at + FE_STRIDE <= n) {
            any = 0;
            for (int i = 0; i < FE_STRIDE; i++) any |= codes[at + i];
        }
        if (any < 0x80) {
            uint8_t narrow[FE_STRIDE];
            for (int i = 0; i < FE_STRIDE; i++) narrow[i] = (uint8_t)codes[at + i];
            for (int i = 0; i < FE_STRIDE; i++) out[i] = narrow[i] == '\n' ? ' ' : narrow[i];
            out += FE_STRIDE;
            continue;
        }
        for (int64_t i = at; i < FE_MIN(at + FE_STRIDE, n); i++) {
            uint32_t code = codes[i];
            if (FE_RARELY(code > 0xffff)) {
                *out++ = (uint8_t)(0xf0 | code >> 18);
                for (int shift = 12; shift >= 0; shift -= 6) *out++ = 0x80 | (code >> shift & 0x3f);
            } else {
                memcpy(out, fe_spellings[code], 4);
                out += fe_spellings[code][3];
            }
        }
    }
    return out;
}

#endif
