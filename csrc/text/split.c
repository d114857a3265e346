#include "text/split.h"

#include "bits.h"
#include "text/batch.h"

#define BATCH 512 /* bytes scanned before their tokens are looked up together */
#define WINDOW 64 /* bytes that are sorted into tokens and gaps at once */
#define PADDING (WINDOW + FE_KEY_SLACK)
#define SCAN 128 /* bytes searched at once for characters beyond ASCII */

/* The character beyond ASCII that starts at `text`, and its `length` in bytes. */
FE_INLINE uint32_t decode(const uint8_t *text, int *length) {
    uint32_t two = (text[0] & 0x1f) << 6 | (text[1] & 0x3f);
    if (text[0] < 0xe0) return *length = 2, two;
    uint32_t three = (two << 6 | (text[2] & 0x3f)) & 0xffff;
    if (text[0] < 0xf0) return *length = 3, three;
    return *length = 4, FE_MIN((three << 6 | (text[3] & 0x3f)) & 0x1fffff, 0x10ffff);
}

void fe_slice_free(fe_slice *slice) {
    fe_table_free(&slice->fresh);
    free(slice->ids);
    free(slice->ends);
    free(slice->text);
    memset(slice, 0, sizeof *slice);
}

static int prepare(fe_slice *slice, int64_t size) {
    if (size >= slice->room) {
        fe_slice_free(slice);
        int64_t room = size + size / 4 + 1;
        slice->ids = malloc(room * sizeof *slice->ids);
        slice->ends = malloc(room * sizeof *slice->ends);
        slice->text = malloc(room + PADDING);
        if (!slice->ids || !slice->ends || !slice->text) return -1;
        slice->room = room;
    }
    fe_table *fresh = &slice->fresh; /* emptied, but kept at the size that the last slice needed */
    if ((uint64_t)size < fresh->mask || (uint64_t)fresh->size < fresh->mask / 8) fe_table_free(fresh);
    if (fresh->slots) memset(fresh->slots, 0, (fresh->mask + 1) * sizeof *fresh->slots);
    fresh->size = slice->n_ids = slice->n_ends = 0;
    return 0;
}

/* Token t is text[edges[2t]:edges[2t + 1]]. */
static int look_up(const fe_table *known, int closed, const int64_t *edges, int tokens, fe_slice *slice) {
    fe_slot signs[FE_BATCH_KEYS];
    fe_find_keys(known, slice->text, edges, tokens, signs);
    if (!closed && fe_add_missing(&slice->fresh, slice->text, edges, tokens, signs, 1)) return -1;
    int32_t *ids = slice->ids + slice->n_ids, unknown = (int32_t)known->size;
    for (int t = 0; t < tokens; t++) {
        int32_t number = signs[t].number;
        ids[t] = number - (number > 0) + (unknown & -!number);
    }
    slice->n_ids += tokens;
    return 0;
}

/* A bit for each byte of a window: whether it is part of a token. The last character may reach
 * into the next window, and `cut` has the bytes there that it takes out of tokens. */
FE_INLINE uint64_t token_bits(const uint8_t *text, const uint8_t *in_token, uint64_t *cut) {
    uint64_t bits = 0, words[WINDOW / 8], any = 0;
    memcpy(words, text, WINDOW);
    FE_UNROLL
    for (int w = WINDOW / 8 - 1; w >= 0; w--) {
        uint32_t eight = 0;
        FE_UNROLL
        for (int i = 7; i >= 0; i--) eight = 2 * eight + in_token[text[8 * w + i]];
        bits = bits << 8 | eight, any |= words[w];
    }
    if (!fe_top_bits(any)) return bits;
    uint64_t beyond = 0, leads = 0, gaps = *cut;
    for (int w = 0; w < WINDOW / 8; w++)
        beyond |= fe_top_bits(words[w]) << 8 * w, leads |= fe_top_bits(words[w] & words[w] << 1) << 8 * w;
    for (*cut = 0; leads; leads &= leads - 1) {
        int at = fe_lowest_bit(leads), length;
        if (FE_RARELY(!in_token[decode(text + at, &length)])) {
            uint64_t bytes = (1u << length) - 1;
            gaps |= bytes << at, *cut = bytes >> 1 >> (WINDOW - 1 - at);
        }
    }
    return (bits | beyond) & ~gaps;
}

/* How many of some tokens end at or before a place. */
FE_INLINE int tokens_until(const int64_t *edges, int tokens, int64_t place) {
    int low = 0;
    for (int n = tokens + 1; n > 1; n -= n / 2) low += edges[2 * (low + n / 2) - 1] <= place ? n / 2 : 0;
    return low;
}

static int split_lines(const fe_table *known, int closed, const uint8_t *in_token, int64_t size, fe_slice *slice) {
    const uint8_t *text = slice->text, *line_end = memchr(text, '\n', size);
    int64_t edges[BATCH + 2], at = 0;
    uint64_t inside = 0, cut = 0;
    while (at <= size) { /* spaces follow the text, and close the last token */
        int n = (int)inside;
        for (int64_t stop = FE_MIN(at + BATCH, size + 1); at < stop; at += WINDOW) {
            uint64_t bits = token_bits(text + at, in_token, &cut);
            for (uint64_t changes = bits ^ (bits << 1 | inside); changes; changes &= changes - 1)
                edges[n++] = at + fe_lowest_bit(changes);
            inside = bits >> (WINDOW - 1);
        }
        for (; line_end && line_end < text + at; line_end = memchr(line_end + 1, '\n', text + size - line_end - 1))
            slice->ends[slice->n_ends++] = slice->n_ids + tokens_until(edges, n / 2, line_end - text);
        if (look_up(known, closed, edges, n / 2, slice)) return -1;
        if (inside) edges[0] = edges[n - 1];
    }
    return 0;
}

static int split_framed(const fe_table *known, int closed, int64_t size, fe_slice *slice) {
    const uint8_t *text = slice->text;
    int64_t edges[2 * BATCH + 2] = {0};
    for (int64_t at = 0; at < size;) {
        int n = 0;
        for (int64_t stop = FE_MIN(at + BATCH, size); at < stop; at++) {
            edges[n + 1] = at;
            edges[n + 2] = at + 1;
            n += 2 * (text[at] == FE_TOKEN_END);
            if (FE_RARELY(text[at] == FE_DOCUMENT_END)) {
                slice->ends[slice->n_ends++] = slice->n_ids + n / 2;
                edges[n] = at + 1;
            }
        }
        if (look_up(known, closed, edges, n / 2, slice)) return -1;
        edges[0] = edges[n];
    }
    return 0;
}

static int split(const fe_table *known, int closed, fe_splitting how, const uint8_t *text, int64_t size, fe_slice *slice) {
    if (prepare(slice, size)) return -1;
    uint8_t *copy = slice->text, shift = how.lower_ascii ? 'a' - 'A' : 0;
    for (int64_t i = 0; i < size; i++) copy[i] = text[i] + ((uint8_t)(text[i] - 'A') < 26 ? shift : 0);
    memset(copy + size, ' ', PADDING);
    return how.in_token ? split_lines(known, closed, how.in_token, size, slice) : split_framed(known, closed, size, slice);
}

int fe_split(const fe_table *known, fe_splitting how, const uint8_t *text, int64_t size, fe_slice *slice) {
    return split(known, 0, how, text, size, slice);
}

int fe_split_closed(const fe_table *known, fe_splitting how, const uint8_t *text, int64_t size, fe_slice *slice) {
    return split(known, 1, how, text, size, slice);
}

int64_t fe_skip(const uint8_t *text, int64_t at, int64_t size, const uint8_t *standing, int passing, uint32_t *code) {
    for (int reach = 8; at < size;) { /* short at first, for text in which every word stops it */
        uint64_t words[4];
        if (at + 32 <= size) {
            memcpy(words, text + at, 32);
            if (!((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080u)) {
                at += 32;
                continue;
            }
        }
        uint8_t starts[SCAN + 1];
        int n = 0, span = (int)FE_MIN(size - at, reach), length;
        for (int i = 0; i < span; i++) starts[n] = (uint8_t)i, n += text[at + i] >= 0xc0; /* no branch */
        for (int i = 0; i < n; i++) {
            uint32_t found = decode(text + at + starts[i], &length);
            if (FE_RARELY(!(standing[found] & passing))) return *code = found, at + starts[i];
        }
        at += span;
        reach = n > 2 ? FE_MIN(4 * reach, SCAN) : 32;
    }
    return size;
}
