/* Turning a slice of text into token ids. Threads share a table that none of them writes: keys
 * that it lacks go into the slice's own table, and are merged afterwards (merge.h). */
#ifndef FE_TEXT_SPLIT_H
#define FE_TEXT_SPLIT_H

#include "text/table.h"

/* Bytes that UTF-8 never uses. They frame tokens that arrive already split. */
#define FE_INTEGER 0xfd /* starts an integer key, in decimal */
#define FE_TOKEN_END 0xfe
#define FE_DOCUMENT_END 0xff

typedef struct {
    fe_table fresh;
    int32_t *ids;  /* an id of the shared table, or ~id for one of `fresh` */
    int64_t *ends; /* for each document that ends here, the number of ids before its end */
    uint8_t *text; /* a copy, which can be changed and read past its end */
    int64_t n_ids, n_ends, room;
} fe_slice;

typedef struct {
    /* For each code point, 1 if it belongs in a token; NULL if the text is framed tokens. */
    const uint8_t *in_token;
    int lower_ascii;
} fe_splitting;

/* Lines of valid UTF-8, or framed tokens, cut between tokens. Returns -1 if out of memory. */
int fe_split(const fe_table *known, fe_splitting how, const uint8_t *text, int64_t size, fe_slice *slice);
/* The same, but keys that the table lacks are not kept: they all get the id after its last. */
int fe_split_closed(const fe_table *known, fe_splitting how, const uint8_t *text, int64_t size, fe_slice *slice);
void fe_slice_free(fe_slice *slice);

/* What is known of a code point. `standing` has one of these for each. */
enum { FE_UNMET, FE_PLAIN, FE_CHANGED, FE_SWAPPED = 4 };

/* Passes over ASCII, and characters whose standing is among the bits of `passing`. Returns where the
 * next other character starts, and gives its `code`; or returns `size`. */
int64_t fe_skip(const uint8_t *text, int64_t at, int64_t size, const uint8_t *standing, int passing, uint32_t *code);

#endif
