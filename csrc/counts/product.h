#ifndef FE_PRODUCT_H
#define FE_PRODUCT_H

#include "dispatch.h"

/* out = sparse x dense. `values`, `dense` and `out` are all floats or all doubles. */
typedef struct {
    const int64_t *starts;
    const int32_t *columns;
    const void *values, *dense;
    void *out;
    int64_t width;
    int doubles;
} fe_product;

FE_KERNEL(void, fe_multiply_rows, (const fe_product *product, int64_t first, int64_t end))
#define fe_multiply_rows(isa, ...) FE_CALL(fe_multiply_rows, isa, __VA_ARGS__)

#endif
