/* Scores are the trainer's own loss. It wants padded rows, so each row is copied as it is used. */
#include "words/likelihood.h"

#include <string.h>

#include "arena.h"
#include "words/block.h"

static void load_path(const fe_scoring *model, uint32_t word, outputs *path) {
    uint32_t link = model->word_links[word];
    path->count = model->depths[word];
    for (int j = 0; j < path->count; j++, link = model->node_links[link / 2]) {
        memcpy(path->rows[j], model->nodes + (size_t)(link / 2) * model->size, model->size * sizeof(float));
        path->signs[j] = 1 - 2 * (float)(link % 2);
    }
    path->signs[path->count] = 0;
}

/* Scores saturate, which would hide NaN and infinity. Either makes this NaN, and it is 0 otherwise. */
FE_INLINE vec taint(vec so_far, const float *rows, size_t floats) {
    vec sums[2] = {so_far, vzero()};
    for (size_t k = 0; k < floats; k += 2 * LANES)
        FE_UNROLL for (int i = 0; i < 2; i++) sums[i] = vadd(sums[i], vmul(vload(rows + k + i * LANES), vzero()));
    return vadd(sums[0], sums[1]);
}

static double score_piece(const fe_scoring *model, fe_piece piece, int stride, const block *b, outputs *path) {
    learner learn = {.mantissas = vset(1), .exponents = vzero(), .stride = stride};
    float *restrict x = b->x[0];
    int size = model->size;
    vec tainted = vzero();
    for (int64_t i = piece.begin; i < piece.end; i++) {
        int64_t first = FE_MAX(piece.first, i - model->window), stop = FE_MIN(piece.stop, i + model->window + 1);
        float weight = model->mean && stop - first > 1 ? 1.0f / (stop - first - 1) : 1;
        load_path(model, model->rows[i], path);
        tainted = taint(tainted, path->rows[0], (size_t)path->count * stride);
        memset(x, 0, size * sizeof *x);
        for (int64_t p = first; p < stop; p++) {
            const float *restrict context = model->inputs + (size_t)model->rows[p] * size;
            if (p == i) continue;
            if (model->skip_gram) {
                tainted = taint(tainted, memcpy(x, context, size * sizeof *x), stride);
                score(&learn, 1, b, ALL_LANES, 0, 1);
            } else {
                for (int k = 0; k < size; k++) x[k] += weight * context[k];
            }
        }
        if (model->skip_gram) continue;
        tainted = taint(tainted, x, stride);
        score(&learn, 1, b, ALL_LANES, 0, 1);
    }
    return vsum(tainted) - total_loss(&learn);
}

int FE_NAME(fe_score_pieces)(const fe_scoring *model, const fe_piece *pieces, int64_t n, double *scores) {
    int stride = (model->size + LANES - 1) / LANES * LANES, most = model->deepest + 1;
    fe_arena arena = {0};
    outputs path = {FE_TAKE(&arena, float *, most), FE_TAKE(&arena, float, most + SCORE_ROOM), 0};
    float *copies = FE_TAKE(&arena, float, (size_t)most * stride);
    block b = {.x[0] = FE_TAKE(&arena, float, stride + LANES), .out = &path, .steps = FE_TAKE(&arena, float, most + SCORE_ROOM)};
    if (!arena.failed) {
        for (int j = 0; j < most; j++) path.rows[j] = copies + (size_t)j * stride;
        for (int64_t i = 0; i < n; i++) scores[i] = score_piece(model, pieces[i], stride, &b, &path);
    }
    fe_arena_free(&arena);
    return -arena.failed;
}
