#include "similarity.h"

#include <float.h>
#include <math.h>

#include "best.h"
#include "vector.h"

#define ROWS FE_MIN(4, LANES / 2)
#define AHEAD 3072 /* floats */

static const float LAST_LANES[32] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                     1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

/* Needs size >= LANES: the last vector overlaps the one before, and the overlap is masked. */
FE_INLINE void scan(const float *rows, int n, int64_t stride, int size, const float *query,
                    ptrdiff_t ahead, float *dots, float *squares) {
    vec totals[2 * ROWS], *dot = totals, *square = totals + n;
    int last = size - LANES, whole = (size - 1) / LANES * LANES;
    FE_UNROLL for (int r = 0; r < n; r++) {
        vec x = vmul(vload(rows + r * stride + last), vload(LAST_LANES + 16 - (whole - last)));
        dot[r] = vmul(x, vload(query + last));
        square[r] = vmul(x, x);
    }
    for (int k = 0; k < whole; k += LANES)
        FE_UNROLL for (int r = 0; r < n; r++) {
            vec x = vload(rows + r * stride + k);
            fe_prefetch(rows + r * stride + k + ahead);
            dot[r] = vfma(x, vload(query + k), dot[r]);
            square[r] = vfma(x, x, square[r]);
        }
    float sums[LANES];
    vstore(sums, vsums(totals, 2 * n));
    memcpy(dots, sums, n * sizeof *sums);
    memcpy(squares, sums + n, n * sizeof *sums);
}

void FE_NAME(fe_scan_rows)(const float *rows, int64_t n, int64_t stride, int size, const float *query,
                           float *dots, float *squares) {
    int64_t i = 0;
    if (size >= LANES) {
        for (; i + ROWS <= n; i += ROWS) scan(rows + i * stride, ROWS, stride, size, query, AHEAD, dots + i, squares + i);
        for (; i < n; i++) scan(rows + i * stride, 1, stride, size, query, 0, dots + i, squares + i);
    }
    for (; i < n; i++) {
        float dot = 0, square = 0;
        for (const float *x = rows + i * stride, *q = query; q < query + size; x++, q++)
            dot += *x * *q, square += *x * *x;
        dots[i] = dot, squares[i] = square;
    }
}

int FE_NAME(fe_scales)(const float *squares, int n, int cosine, float *scales) {
    int sound = 1;
    for (int i = 0; i < n; i++) {
        sound &= squares[i] <= FLT_MAX;
        scales[i] = (cosine & (squares[i] != 0)) ? squares[i] : 1;
    }
    for (int i = 0; i < n; i++) scales[i] = 1 / sqrtf(scales[i]); /* apart, so that both vectorise */
    return sound;
}

void FE_NAME(fe_offer_all)(uint64_t *heap, int64_t topn, const float *dots, const float *scales,
                           int64_t first, int64_t n) {
    float bar = fe_bar(heap, first);
    for (int64_t start = 0; start < n; start += LANES) {
        if (start + LANES <= n && !vany_less(vset(bar), vmul(vload(dots + start), vload(scales + start)))) continue;
        for (int64_t i = start; i < FE_MIN(start + LANES, n); i++)
            if (dots[i] * scales[i] > bar) bar = fe_offer(heap, topn, dots[i] * scales[i], first + i);
    }
}

/* A tile of TALL items by WIDE vectors of queries fills the registers. */
#define TALL 6
#define WIDE (REGISTERS / 8)

static void offer_lanes(const float *scores, int64_t item, float *bars, uint64_t *heaps, int64_t topn) {
    for (int q = 0; q < LANES; q++)
        if (scores[q] > bars[q]) bars[q] = fe_offer(heaps + q * topn, topn, scores[q], item);
}

FE_INLINE void score_tile(const fe_items *items, int top, const float *panel, float scores[TALL][WIDE * LANES]) {
    const float *rows[TALL];
    vec dots[TALL][WIDE];
    FE_UNROLL for (int r = 0; r < TALL; r++) {
        rows[r] = items->rows[FE_MIN(top + r, items->n - 1)];
        FE_UNROLL for (int w = 0; w < WIDE; w++) dots[r][w] = vzero();
    }
    for (ptrdiff_t k = 0; k < items->size; k++, panel += FE_PANEL) {
        vec queries[WIDE];
        FE_UNROLL for (int w = 0; w < WIDE; w++) queries[w] = vload(panel + w * LANES);
        FE_UNROLL for (int r = 0; r < TALL; r++) {
            vec x = vset(rows[r][k]);
            FE_UNROLL for (int w = 0; w < WIDE; w++) dots[r][w] = vfma(x, queries[w], dots[r][w]);
        }
    }
    FE_UNROLL for (int r = 0; r < TALL; r++) {
        vec scale = vset(items->scales[FE_MIN(top + r, items->n - 1)]);
        FE_UNROLL for (int w = 0; w < WIDE; w++) vstore(scores[r] + w * LANES, vmul(dots[r][w], scale));
    }
}

void FE_NAME(fe_search_panel)(const fe_items *items, const float *panel, int queries, uint64_t *heaps,
                              int64_t topn) {
    float bars[FE_PANEL], scores[TALL][WIDE * LANES];
    for (int q = 0; q < FE_PANEL; q++) bars[q] = q < queries ? fe_bar(heaps + q * topn, items->first) : INFINITY;
    for (int left = 0; left < queries; left += WIDE * LANES)
        for (int top = 0; top < items->n; top += TALL) {
            score_tile(items, top, panel + left, scores);
            for (int q = 0; q < WIDE * LANES; q += LANES) {
                vec best = vload(scores[0] + q);
                FE_UNROLL for (int r = 1; r < TALL; r++) best = vmax(best, vload(scores[r] + q));
                if (!vany_less(vload(bars + left + q), best)) continue;
                for (int r = 0; r < TALL && top + r < items->n; r++)
                    if (vany_less(vload(bars + left + q), vload(scores[r] + q)))
                        offer_lanes(scores[r] + q, items->first + top + r, bars + left + q,
                                    heaps + (left + q) * topn, topn);
            }
        }
}
