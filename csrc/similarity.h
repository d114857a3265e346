#ifndef FE_SIMILARITY_H
#define FE_SIMILARITY_H

#include "dispatch.h"

/* For n rows of `size` floats, `stride` floats apart: each one's dot product with `query`, and with
 * itself. A scan is bound by memory, so the norms cost nothing here and need no cache. */
FE_KERNEL(void, fe_scan_rows, (const float *rows, int64_t n, int64_t stride, int size, const float *query,
                               float *dots, float *squares))
#define fe_scan_rows(isa, ...) FE_CALL(fe_scan_rows, isa, __VA_ARGS__)

#endif
