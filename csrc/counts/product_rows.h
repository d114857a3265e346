/* The product in one precision. kernels/product.c includes this twice, having defined REAL, its
 * vector type VEC, their operations OP(name), and TYPED(name). */

#define STEP ((int)(sizeof(VEC) / sizeof(REAL)))

/* Columns low..high of some rows, as n vectors whose sums stay in registers. The last vector ends at
 * `high`, and so may overlap the one before. */
FE_INLINE void TYPED(panel)(const fe_product *p, int64_t first, int64_t end, int64_t low, int64_t high,
                            const int n) {
    const REAL *values = p->values, *dense = (const REAL *)p->dense + low;
    const int32_t *columns = p->columns;
    const int64_t width = p->width, last = high - low - STEP, final = p->starts[end] - 1;
    for (int64_t row = first; row < end; row++) {
        VEC sums[MOST_SUMS];
        FE_UNROLL for (int k = 0; k < n; k++) sums[k] = OP(set)(0);
        for (int64_t at = p->starts[row], stop = p->starts[row + 1]; at < stop; at++) {
            const REAL *soon = dense + columns[FE_MIN(at + AHEAD, final)] * width;
            FE_UNROLL for (int k = 0; k < n; k += FE_LINE / sizeof(VEC)) fe_prefetch(soon + k * STEP);
            fe_prefetch(soon + last + STEP - 1);
            const REAL *source = dense + columns[at] * width;
            VEC value = OP(set)(values[at]);
            FE_UNROLL for (int k = 0; k < n; k++)
                sums[k] = OP(fma)(value, OP(load)(source + (k == n - 1 ? last : k * STEP)), sums[k]);
        }
        REAL *out = (REAL *)p->out + row * width + low;
        FE_UNROLL for (int k = 0; k < n; k++) OP(store)(out + (k == n - 1 ? last : k * STEP), sums[k]);
    }
}

static void TYPED(narrow)(const fe_product *p, int64_t first, int64_t end) {
    const REAL *values = p->values, *dense = p->dense;
    for (int64_t row = first; row < end; row++)
        for (int64_t k = 0; k < p->width; k++) {
            REAL sum = 0;
            for (int64_t at = p->starts[row]; at < p->starts[row + 1]; at++)
                sum += values[at] * dense[p->columns[at] * p->width + k];
            ((REAL *)p->out)[row * p->width + k] = sum;
        }
}

static void TYPED(rows)(const fe_product *p, int64_t first, int64_t end) {
    if (p->width < STEP) {
        TYPED(narrow)(p, first, end);
        return;
    }
    int64_t vectors = (p->width + STEP - 1) / STEP, panels = (vectors + MOST_SUMS - 1) / MOST_SUMS;
    for (int64_t i = 0; i < panels; i++) {
        int64_t low = vectors * i / panels, high = vectors * (i + 1) / panels;
        switch (high - low) {
#define CASE(n) case n: TYPED(panel)(p, first, end, low * STEP, FE_MIN(high * STEP, p->width), n); break;
            CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7)
            CASE(8) CASE(9) CASE(10) CASE(11) CASE(12) CASE(13) CASE(14)
        }
    }
}

#undef REAL
#undef VEC
#undef OP
#undef TYPED
