# distutils: sources = csrc/kernels/softmax.c
"""The softmax of bfloat16 scores. It runs in the caller's thread, without the GIL."""

from libc.stdint cimport int64_t, uint16_t

from fastembed._core.cpu cimport chosen_isa

cdef extern from "softmax.h" nogil:
    enum:
        FE_WIDEST_SOFTMAX
    void fe_softmax(int isa, uint16_t *scores, int64_t count, int width, int used, float scale)

WIDEST = FE_WIDEST_SOFTMAX


def softmax(uint16_t[:, :, ::1] scores not None, const int64_t[::1] lengths not None, float scale):
    """In place, over the first `lengths[i]` columns of each row of `scores[i]`, times `scale`."""
    cdef int64_t i, width = scores.shape[2]
    cdef int isa = chosen_isa()
    assert lengths.shape[0] == scores.shape[0] and 0 < width <= FE_WIDEST_SOFTMAX
    with nogil:
        for i in range(scores.shape[0]):
            fe_softmax(isa, &scores[i, 0, 0], scores.shape[1], <int>width, <int>lengths[i], scale)
