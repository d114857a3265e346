/* Runs the NEON and the portable kernels on the same input, and prints for each case the largest
 * change that they made and the largest difference between them. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "similarity.h"
#include "words/plan.h"

enum { WORDS = 16, TOKENS = 60, ROOM = 3 * WORDS * 304 };

static float start[ROOM], weights[2][ROOM], scratch[2 * ROOM];

static void report(const float *before, const float *a, const float *b, int n) {
    float change = 0, difference = 0;
    for (int i = 0; i < n; i++) {
        change = fmaxf(change, fabsf(a[i] - before[i]));
        if (!(fabsf(a[i] - b[i]) <= difference)) difference = fabsf(a[i] - b[i]);
    }
    printf("%g %g\n", change, difference);
}

static void train(int stride, int skip_gram) {
    int32_t ids[TOKENS];
    int64_t offsets[] = {0, 25, TOKENS};
    fe_fate fates[WORDS];
    fe_alias noise[WORDS];
    uint32_t word_links[WORDS], node_links[WORDS] = {0};
    uint8_t depths[WORDS];
    for (int i = 0; i < TOKENS; i++) ids[i] = fe_below(fe_random_at(1, i), WORDS);
    for (uint32_t i = 0; i < WORDS; i++) {
        fates[i] = (fe_fate){i, 0xffffffff}, noise[i] = (fe_alias){0, i};
        word_links[i] = WORDS - 2 + i, node_links[i] = i ? i - 1 : 0, depths[i] = 4;
    }
    float losses[3] = {0};
    for (int k = 0; k < 2; k++) {
        float *w = memcpy(weights[k], start, sizeof start);
        fe_word_plan plan = {
            .ids = ids, .offsets = offsets, .documents = 2, .fates = fates, .stride = stride, .threads = 2, .words = WORDS,
            .inputs = {w, 2}, .word_outputs = {w + WORDS * stride, 2}, .node_outputs = {w + 2 * WORDS * stride, 2},
            .noise = noise, .negative = 4, .word_links = word_links, .node_links = node_links, .depths = depths,
            .deepest = 4, .skip_gram = skip_gram, .mean = 1, .window = 3, .shrink_windows = 1, .seed = 5,
        };
        fe_chunk chunk = {0, TOKENS, 0.02f, 0.01f, scratch};
        fe_tally tally = {0};
        fe_train_words(k ? FE_NEON : FE_PORTABLE, &plan, &chunk, &tally);
        losses[k] = tally.loss;
    }
    report(start, weights[0], weights[1], ROOM);
    report(losses + 2, losses, losses + 1, 1);
}

static void scan(int size) {
    float sums[3][2 * WORDS] = {{0}};
    for (int k = 0; k < 2; k++)
        fe_scan_rows(k ? FE_NEON : FE_PORTABLE, start, WORDS - 1, size, size, start + 99, sums[k], sums[k] + WORDS);
    report(sums[2], sums[0], sums[1], 2 * WORDS);
}

int main(void) {
    for (int i = 0; i < ROOM; i++) start[i] = fe_below(fe_random_at(2, i), 1000) / 1500.0f - 0.33f;
    int strides[] = {16, 112, 304}, sizes[] = {1, 7, 100, 300};
    for (int i = 0; i < 6; i++) train(strides[i / 2], i % 2);
    for (int i = 0; i < 4; i++) scan(sizes[i]);
    return !fe_supports(FE_NEON);
}
