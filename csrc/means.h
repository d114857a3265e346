#ifndef FE_MEANS_H
#define FE_MEANS_H

#include "dispatch.h"

/* Sets `sum` to the weighted sum of n rows of `size` floats. */
FE_KERNEL(void, fe_sum_rows, (const float **rows, const float *weights, int n, int size, float *sum))
#define fe_sum_rows(isa, ...) FE_CALL(fe_sum_rows, isa, __VA_ARGS__)

#endif
