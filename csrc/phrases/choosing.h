/* Scoring candidates, and keeping those that may become phrases. */
#ifndef FE_PHRASES_CHOOSING_H
#define FE_PHRASES_CHOOSING_H

#include <math.h>

#include "phrases/candidates.h"

#define FE_LONGEST_TRIED 256 /* bytes; trying every split of a string takes quadratic time */

enum { FE_STORED, FE_ORIGINAL, FE_NPMI, FE_FUNCTION };

typedef struct {
    const fe_shard *ledger; /* scores if FE_STORED, and otherwise counts */
    int scoring;
    double threshold, min_count, tokens, distinct;
    double least; /* no lower value of the ledger can make a phrase */
    /* Or NULL: a bit for the hash of each string that might pass. Most candidates end here, in cache. */
    const uint8_t *sieve;
    uint64_t sieve_mask;
} fe_chooser;

/* Mikolov et al. 2013, formula 6, scaled by the number of distinct words and candidates. */
static inline double fe_original_score(double a, double b, double both, double distinct, double min_count) {
    return a * b == 0 ? -INFINITY : (both - min_count) / (a * b) * distinct;
}

/* Normalized pointwise mutual information (Bouma 2009). */
static inline double fe_npmi_score(double a, double b, double both, double tokens, double min_count) {
    if (both < min_count || a * b * both == 0) return -INFINITY;
    return log(both / tokens / (a / tokens * (b / tokens))) / -log(both / tokens);
}

/* A function's scores are not known here, so `both` stands in for them. */
static inline double fe_score(const fe_chooser *c, double a, double b, double both) {
    if (c->scoring == FE_NPMI) return fe_npmi_score(a, b, both, c->tokens, c->min_count);
    return c->scoring == FE_ORIGINAL ? fe_original_score(a, b, both, c->distinct, c->min_count) : both;
}

/* Whether a string of the ledger could pass, whichever delimiters it was joined at. From
 * `min_count` up, a score is highest for the rarest words. */
static inline int might_pass(const fe_chooser *c, const uint8_t *key, int64_t size, double both,
                             const uint8_t *delimiter, int64_t width) {
    if (c->scoring == FE_STORED || c->scoring == FE_FUNCTION || both < c->min_count || size > FE_LONGEST_TRIED) return 1;
    double a = INFINITY, b = INFINITY;
    for (int64_t at = 0; at + width <= size; at++) {
        if (width && (key[at] != *delimiter || memcmp(key + at, delimiter, width))) continue;
        a = fmin(a, fe_ledger_get(c->ledger, key, at, INFINITY));
        b = fmin(b, fe_ledger_get(c->ledger, key + at + width, size - at - width, INFINITY));
    }
    return a * b < INFINITY && fe_score(c, a, b, both) > c->threshold;
}

/* Writes the hashes of the strings of one shard that might pass, and returns how many there are. */
static inline int64_t fe_hash_hopefuls(const fe_chooser *c, int s, const uint8_t *delimiter, int64_t width,
                                       uint64_t *hashes) {
    const fe_shard *shard = c->ledger + s;
    int64_t n = 0;
    for (int64_t id = 0; id < shard->keys.size; id++) {
        if (!(shard->values[id] >= c->least)) continue;
        fe_string string = fe_key_string(&shard->keys, id);
        if (might_pass(c, string.bytes, string.size, shard->values[id], delimiter, width)) hashes[n++] = fe_hash(string.sign);
    }
    return n;
}

static inline double fe_word_count(const fe_chooser *c, const fe_text *text, int64_t position) {
    int32_t id = text->ids[position];
    return fe_ledger_get(c->ledger, fe_key(text->keys, id), fe_key_size(text->keys, id), 0);
}

/* Keeps the spans that pass, with their scores. For a function to score later, they hold their count. */
static inline int64_t fe_sift(const fe_chooser *c, const fe_text *text, fe_candidates *found, fe_span *spans) {
    fe_string *strings = found->strings;
    const uint8_t *sieve = c->sieve;
    int64_t n = sieve ? 0 : found->count, kept = 0;
    for (int64_t i = n, count = found->count; i < count; i++) {
        uint64_t bit = fe_hash(strings[i].sign) & c->sieve_mask;
        strings[n] = strings[i], spans[n] = spans[i];
        n += sieve[bit / 8] >> bit % 8 & 1;
    }
    int counted = c->scoring == FE_ORIGINAL || c->scoring == FE_NPMI;
    for (int64_t begin = 0; begin < n; begin += FE_FETCHED) {
        int size = (int)FE_MIN(FE_FETCHED, n - begin), left = 0;
        double values[FE_FETCHED], counts[2 * FE_FETCHED];
        fe_string words[2 * FE_FETCHED];
        fe_span *frequent = spans + kept;
        fe_ledger_find(c->ledger, strings + begin, size, -INFINITY, values);
        for (int i = 0; i < size; i++) {
            frequent[left] = (fe_span){spans[begin + i].first, spans[begin + i].last, values[i]};
            left += values[i] >= c->least;
        }
        if (!counted) {
            kept += left;
            continue;
        }
        for (int i = 0; i < left; i++) {
            words[2 * i] = fe_key_string(text->keys, text->ids[frequent[i].first]);
            words[2 * i + 1] = fe_key_string(text->keys, text->ids[frequent[i].last]);
        }
        fe_ledger_find(c->ledger, words, 2 * left, 0, counts);
        for (int i = 0; i < left; i++) {
            spans[kept] = frequent[i];
            spans[kept].score = fe_score(c, counts[2 * i], counts[2 * i + 1], spans[kept].score);
            kept += spans[kept].score > c->threshold;
        }
    }
    return kept;
}

#endif
