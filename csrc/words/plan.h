/* What the word trainers are given: the text, the weights and the settings of one epoch. */
#ifndef FE_WORDS_PLAN_H
#define FE_WORDS_PLAN_H

#include "dispatch.h"
#include "random.h"

#define FE_NO_ROW 0xffffffffu

/* What becomes of a token id: its row, or FE_NO_ROW, and it is kept with chance (keep + 1) / 2^32. */
typedef struct {
    uint32_t row, keep;
} fe_fate;

typedef struct {
    float *rows;
    uint32_t hot; /* each thread trains its own copy of so many rows from the top: see matrix.h */
} fe_weights;

/* Rows of `size` floats with no padding, which are copied out to be trained. */
typedef struct {
    float *rows;        /* or NULL, if the model has none */
    const float *locks; /* or NULL: for each row, the share of its updates that it takes */
} fe_table;

/* Item i has the rows `numbers[starts[i]:starts[i + 1]]` of a table. */
typedef struct {
    const int64_t *starts;
    const int32_t *numbers;
} fe_lists;

typedef struct {
    const int32_t *ids;
    const int64_t *offsets; /* document d is ids[offsets[d]:offsets[d + 1]] */
    int64_t documents;
    const fe_fate *fates;

    /* Rows are `stride` floats apart, a multiple of 16, and zero past the vector's size. */
    fe_weights inputs, word_outputs, node_outputs;
    int size, input_stride, stride, threads; /* the strides differ only with `concatenate` */
    const float *locks; /* of `inputs`, as in a table */
    uint32_t words;

    /* FastText, in place of `inputs`: a word's own row, and its n-grams' in rising order. */
    fe_table wholes, ngrams;
    fe_lists ngrams_of;

    /* Doc2Vec: each document's tags, and the row that fills a concatenated window at its edges. */
    fe_table tags, filler;
    fe_lists tags_of;
    int most_tags, concatenate;

    const fe_alias *noise;
    int negative;

    /* The Huffman tree, or NULL. A link is 2 * parent + branch, and the root is node 0. */
    const uint32_t *word_links, *node_links;
    const uint8_t *depths;
    int deepest;

    int skip_gram, mean, window, shrink_windows; /* with a window of 0, tags alone predict */
    uint64_t seed;
    int interleave; /* tests: yield the core inside every so-manyth update, if not 0 */
} fe_word_plan;

/* Tokens begin..end-1, over which the rate moves from `first_rate` to `last_rate`. */
typedef struct {
    int64_t begin, end;
    float first_rate, last_rate;
    float *scratch; /* the thread's own: room for every hot row, twice */
} fe_chunk;

typedef struct {
    double loss; /* summed over `measured` predictions, which made `scores` scores */
    int64_t measured, scores, predictions, words;
} fe_tally;

/* Trains on one chunk and adds to `tally`. Returns -1 if out of memory. */
FE_KERNEL(int, fe_train_words, (const fe_word_plan *plan, const fe_chunk *chunk, fe_tally *tally))
#define fe_train_words(isa, ...) FE_CALL(fe_train_words, isa, __VA_ARGS__)

/* Fitting vectors to documents first..end-1, in so many epochs over which the rate moves. */
typedef struct {
    int64_t first, end, epochs;
    float first_rate, last_rate;
    const volatile int *stopped;
} fe_inference;

/* Trains row d of the plan's `tags` on document d, and nothing else. The weights are only read, and
 * have no padding. A row depends on its own document alone. Returns -1 if out of memory. */
FE_KERNEL(int, fe_infer_tags, (const fe_word_plan *plan, const fe_inference *task))
#define fe_infer_tags(isa, ...) FE_CALL(fe_infer_tags, isa, __VA_ARGS__)

#endif
