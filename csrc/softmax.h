#ifndef FE_SOFTMAX_H
#define FE_SOFTMAX_H

#include "dispatch.h"

#define FE_WIDEST_SOFTMAX 512

/* Replaces `count` rows of `width` bfloat16 by the softmax of `scale` times their first `used`.
 * The rest of a row becomes less than 1e-25. 0 < used <= width <= FE_WIDEST_SOFTMAX. */
FE_KERNEL(void, fe_softmax, (uint16_t *scores, int64_t count, int width, int used, float scale))
#define fe_softmax(isa, ...) FE_CALL(fe_softmax, isa, __VA_ARGS__)

#endif
