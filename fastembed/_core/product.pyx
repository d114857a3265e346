# distutils: sources = csrc/kernels/product.c
"""A CSR matrix times a dense one."""

from libc.stdint cimport int32_t, int64_t

from fastembed._core.cpu cimport chosen_isa
from fastembed._core.job cimport Job

import numpy as np

cdef extern from "counts/product.h" nogil:
    ctypedef struct fe_product:
        const int64_t *starts
        const int32_t *columns
        const void *values
        const void *dense
        void *out
        int64_t width
        bint doubles
    void fe_multiply_rows(int isa, const fe_product *product, int64_t first, int64_t end)

cdef enum:
    CHUNK_PRODUCTS = 1 << 22


cdef class Product(Job):
    """Fills `out`. The caller has checked `starts` and `columns` against the shapes."""

    cdef fe_product product
    cdef const int64_t[::1] cuts
    cdef object arrays
    cdef int isa

    def __init__(self, const int64_t[::1] starts not None, const int32_t[::1] columns not None,
                 values, dense, out, int workers):
        assert values.dtype == dense.dtype == out.dtype and out.dtype in (np.float32, np.float64)
        assert all([array.flags.c_contiguous for array in (values, dense, out)])
        assert out.shape == (starts.shape[0] - 1, dense.shape[1])
        work = np.asarray(starts) + np.arange(starts.shape[0])  # an empty row is written too
        marks = np.arange(0, work[len(work) - 1], 1 + CHUNK_PRODUCTS // max(16, out.shape[1]))
        self.cuts = np.append(np.searchsorted(work, marks), len(out)).astype(np.int64)
        Job.__init__(self, len(marks), workers)
        self.arrays, self.isa = (starts, columns, values, dense, out), chosen_isa()
        self.product = fe_product(
            &starts[0], &columns[0], <void *><size_t>values.ctypes.data, <void *><size_t>dense.ctypes.data,
            <void *><size_t>out.ctypes.data, out.shape[1], out.dtype == np.float64)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        fe_multiply_rows(self.isa, &self.product, self.cuts[chunk], self.cuts[chunk + 1])
        return 0
