/* Sparse rows times a dense matrix. */
#include "counts/product.h"

#include "vector.h"

#define MOST_SUMS 14 /* with a value and a load, the 16 registers of the smallest set */
#define AHEAD 8      /* cells between the prefetch of a dense row and its use */

#define REAL float
#define VEC vec
#define OP(name) v##name
#define TYPED(name) float_##name
#include "counts/product_rows.h"

#define REAL double
#define VEC dvec
#define OP(name) d##name
#define TYPED(name) double_##name
#include "counts/product_rows.h"

void FE_NAME(fe_multiply_rows)(const fe_product *product, int64_t first, int64_t end) {
    (product->doubles ? double_rows : float_rows)(product, first, end);
}
