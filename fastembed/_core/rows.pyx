"""Filling a weight matrix, and moving its rows apart and together again inside its own buffer."""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memmove, memset

from fastembed._core.job cimport Job

cdef extern from "random.h" nogil:
    uint64_t fe_random_at(uint64_t seed, uint64_t index)

cdef enum:
    CHUNK = 1 << 20


cdef class Uniform(Job):
    """Fills `values` evenly between -bound and bound, in the same way for any number of threads."""

    cdef float[::1] values
    cdef float scale
    cdef uint64_t seed

    def __init__(self, float[::1] values not None, double bound, uint64_t seed, int workers):
        Job.__init__(self, (values.shape[0] + CHUNK - 1) // CHUNK, workers)
        self.values, self.scale, self.seed = values, bound / 2.0**31, seed

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef float *values = &self.values[0]
        cdef float scale = self.scale
        cdef uint64_t bits, seed = self.seed
        cdef int64_t pair, end = min((chunk + 1) * CHUNK, self.values.shape[0])
        for pair in range(chunk * CHUNK // 2, (end + 1) // 2):
            bits = fe_random_at(seed, pair)
            values[2 * pair] = scale * <int32_t>bits
            if 2 * pair + 1 < end:
                values[2 * pair + 1] = scale * <int32_t>(bits >> 32)
        return 0


def respace(float[::1] buffer not None, int64_t rows, int64_t size, int64_t old, int64_t new):
    """Change the distance between rows of `size` floats from `old` to `new`, zeroing any gaps.

    The GIL is held throughout, so no Python code sees the rows half moved.
    """
    assert size <= min(old, new) and rows * max(old, new) <= buffer.shape[0]
    cdef int64_t step, i
    for step in range(rows if old != new else 0):
        i = rows - 1 - step if new > old else step
        memmove(&buffer[i * new], &buffer[i * old], 4 * size)
        memset(&buffer[i * new] + size, 0, 4 * (new - size))
