# distutils: sources = csrc/kernels/int8.c
"""The two ends of an int8 matrix product. They run in the caller's thread, without the GIL."""

from libc.stdint cimport int64_t, uint8_t

from fastembed._core.cpu cimport chosen_isa

cdef extern from "int8.h" nogil:
    ctypedef struct fe_range:
        pass
    void fe_quantize(int isa, const float *rows, int64_t count, int64_t width, uint8_t *out,
                     fe_range *ranges)
    void fe_restore(int isa, float *products, int64_t count, int64_t width, const fe_range *ranges,
                    const float *sums, const float *bias, bint gelu)


def quantize(const float[:, ::1] rows not None, uint8_t[:, ::1] out not None,
             float[:, ::1] ranges not None):
    """Fills the first rows of `out`, and `ranges` with each row's lowest value and step."""
    cdef int64_t count = rows.shape[0], width = rows.shape[1]
    cdef int isa = chosen_isa()
    assert out.shape[0] >= count == ranges.shape[0] and ranges.shape[1] == 2
    assert out.shape[1] == width > 0
    with nogil:
        fe_quantize(isa, &rows[0, 0], count, width, &out[0, 0], <fe_range *>&ranges[0, 0])


def restore(float[:, ::1] products not None, const float[:, ::1] ranges not None,
            const float[::1] sums not None, const float[::1] bias not None, bint gelu):
    """Turns products of the bytes into those of the values, adds the bias, and perhaps GELU."""
    cdef int64_t count = products.shape[0], width = products.shape[1]
    cdef int isa = chosen_isa()
    assert count == ranges.shape[0] and ranges.shape[1] == 2
    assert width == sums.shape[0] == bias.shape[0]
    with nogil:
        fe_restore(isa, &products[0, 0], count, width, <const fe_range *>&ranges[0, 0], &sums[0],
                   &bias[0], gelu)
