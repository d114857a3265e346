#ifndef FE_GLOVE_H
#define FE_GLOVE_H

#include "dispatch.h"

/* A cell of a tile. Its two words are numbered within their groups. */
typedef struct {
    uint16_t row, column;
    float log_count;
} fe_record;

/* A word has `stride` floats of weights: its vector of `size`, its bias, and padding to a cache
 * line. As many AdaGrad accumulators follow. The words of a group are `spacing` floats apart. */
typedef struct {
    int64_t spacing;
    int size, stride;
    float rate, log_x_max, exponent;
} fe_glove;

typedef struct {
    double cost;     /* the sum of f(x) * residual^2 / 2 */
    double scale;    /* the same for residuals of sqrt(1 + log(x)^2): no sane model does much worse */
    int64_t trained; /* records */
} fe_glove_sums;

/* One AdaGrad step for each record, in order. The step is the same for a word and a context, so the
 * mirror image of a tile is trained by exchanging the two matrices. `skip_diagonal` leaves out
 * records whose row equals their column. */
FE_KERNEL(void, fe_glove_train, (const fe_glove *model, float *rows, float *columns, const fe_record *records,
                                 int64_t n, int skip_diagonal, fe_glove_sums *sums))
#define fe_glove_train(isa, ...) FE_CALL(fe_glove_train, isa, __VA_ARGS__)

/* A flag by which one thread hands its writes over to another. */
#if defined(_MSC_VER) && !defined(__clang__)
#define fe_raise_flag(flag) _InterlockedExchange((volatile long *)(flag), 1)
#define fe_flag_is_up(flag) _InterlockedOr((volatile long *)(flag), 0)
#else
#define fe_raise_flag(flag) __atomic_store_n(flag, 1, __ATOMIC_RELEASE)
#define fe_flag_is_up(flag) __atomic_load_n(flag, __ATOMIC_ACQUIRE)
#endif

/* Reading records from a file. Windows has no pread, so there they are mapped instead. */
#ifdef _WIN32
#define fe_read_at(file, buffer, size, place) (-1)
#else
#include <fcntl.h>
#include <unistd.h>
#define fe_read_at pread
#endif
#ifdef POSIX_FADV_WILLNEED
#define fe_read_soon(file, place, size) posix_fadvise(file, place, size, POSIX_FADV_WILLNEED)
#else
#define fe_read_soon(file, place, size) ((void)0)
#endif

#endif
