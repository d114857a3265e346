/* What training has done to rows since they were last agreed on, and merging that across machines. */
#ifndef FE_CHANGES_H
#define FE_CHANGES_H

#include "dispatch.h"

#define FE_AXES 16

/* The upper half of a float (bfloat16). Its 8 bits of precision are far finer than SGD's noise. */
typedef uint16_t fe_half;

/* Rows are `stride` floats apart, a multiple of 16, and zero past `size`. A change has no padding. */
typedef struct {
    float *trained, *agreed;
    int64_t stride;
    int size;
} fe_copies;

/* Orthonormal directions, laid out as rows, and the stiffness of a row along each. The last
 * direction is zero, and its stiffness is that of all the others. */
typedef struct {
    const float *directions, *stiffness;
    int64_t stride;
    int size;
} fe_axes;

/* Sets `changes` to trained - agreed, for n rows. */
FE_KERNEL(void, fe_take_changes, (fe_copies copies, const int32_t *rows, int64_t n, fe_half *changes))
#define fe_take_changes(isa, ...) FE_CALL(fe_take_changes, isa, __VA_ARGS__)

/* Adds `changes` to n agreed rows, and makes the trained ones the same. */
FE_KERNEL(void, fe_apply_changes, (fe_copies copies, const int32_t *rows, int64_t n, const fe_half *changes))
#define fe_apply_changes(isa, ...) FE_CALL(fe_apply_changes, isa, __VA_ARGS__)

/* Merges n changes to a row, whose steps together had this `effort`. `sum` is room for a row. */
FE_KERNEL(void, fe_merge_changes, (fe_axes axes, const fe_half **changes, int n, float effort, float *sum,
                                   fe_half *merged))
#define fe_merge_changes(isa, ...) FE_CALL(fe_merge_changes, isa, __VA_ARGS__)

#endif
