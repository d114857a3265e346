/* The character n-grams of a word, hashed into buckets as Facebook's fastText hashes them. */
#ifndef FE_SUBWORDS_H
#define FE_SUBWORDS_H

#include "text/split.h"

typedef struct {
    int min_n, max_n, jamo;
    uint32_t bucket;
} fe_subwords;

/* Hangul: a syllable is FIRST_SYLLABLE + (initial * VOWELS + vowel) * FINALS + final. */
enum { FE_FIRST_SYLLABLE = 0xac00, FE_SYLLABLES = 11172, FE_VOWELS = 21, FE_FINALS = 28 };
enum { FE_FIRST_INITIAL = 0x1100, FE_FIRST_VOWEL = 0x1161, FE_NO_FINAL = 0x11a7 };

FE_INLINE int fe_continues(uint8_t byte) { return (byte & 0xc0) == 0x80; }

FE_INLINE uint8_t *fe_put_jamo(uint8_t *out, unsigned code) {
    out[0] = 0xe0 | code >> 12, out[1] = 0x80 | (code >> 6 & 0x3f), out[2] = 0x80 | (code & 0x3f);
    return out + 3;
}

/* The bytes that fe_spell may write for a key. */
FE_INLINE int64_t fe_spelling_room(int64_t size) { return 3 * size + 2; }

/* Writes the text that n-grams are taken from, "<key>", and returns its size. */
static inline int64_t fe_spell(const fe_subwords *how, const uint8_t *key, int64_t size, uint8_t *text) {
    if (!how->bucket || (size == 4 && !memcmp(key, "</s>", 4))) return 0;
    uint8_t *out = text;
    *out++ = '<';
    for (int64_t i = size && key[0] == FE_INTEGER; i < size; i++) {
        unsigned syllable = FE_SYLLABLES;
        if (how->jamo && key[i] >> 4 == 0xe && i + 2 < size)
            syllable = ((key[i] & 15u) << 12 | (key[i + 1] & 63u) << 6 | (key[i + 2] & 63u)) - FE_FIRST_SYLLABLE;
        if (syllable >= FE_SYLLABLES) {
            *out++ = key[i];
            continue;
        }
        out = fe_put_jamo(out, FE_FIRST_INITIAL + syllable / FE_FINALS / FE_VOWELS);
        out = fe_put_jamo(out, FE_FIRST_VOWEL + syllable / FE_FINALS % FE_VOWELS);
        if (syllable % FE_FINALS) out = fe_put_jamo(out, FE_NO_FINAL + syllable % FE_FINALS);
        i += 2;
    }
    *out++ = '>';
    return out - text;
}

/* How many n-grams a spelling has. "<" and ">" alone are none. */
static inline int64_t fe_count_grams(const fe_subwords *how, const uint8_t *text, int64_t size) {
    int64_t characters = 0, count = 0;
    for (int64_t i = 0; i < size; i++) characters += !fe_continues(text[i]);
    for (int64_t n = FE_MAX(1, how->min_n); n <= FE_MIN(how->max_n, characters); n++)
        count += n == 1 ? characters - 2 : characters - n + 1;
    return count;
}

/* Their buckets, by start and then by length. The hash is FNV-1a, but over signed bytes. */
static inline void fe_hash_grams(const fe_subwords *how, const uint8_t *text, int64_t size, int32_t *buckets) {
    for (int64_t start = 0; start < size; start++) {
        if (fe_continues(text[start])) continue;
        uint32_t hash = 2166136261u;
        for (int64_t end = start, n = 1; end < size && n <= how->max_n; n++) {
            do hash = (hash ^ (uint32_t)(int8_t)text[end]) * 16777619u;
            while (++end < size && fe_continues(text[end]));
            if (n >= how->min_n && (n > 1 || (start && end < size))) *buckets++ = (int32_t)(hash % how->bucket);
        }
    }
}

#endif
