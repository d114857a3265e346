"""Moving the rows of a matrix apart and together again, inside its own buffer."""

from libc.stdint cimport int64_t
from libc.string cimport memmove, memset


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
