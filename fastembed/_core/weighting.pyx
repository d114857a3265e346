"""TF-IDF weighting of the rows of a CSR matrix, in place. Callers have checked its indices."""

from cython cimport floating
from libc.math cimport fabs, log, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t

from fastembed._core.documents cimport chunks_of_rows, first_row
from fastembed._core.job cimport Job

import numpy as np

cdef object BYTES = np.dtype(np.uint8)

ctypedef fused index:
    int32_t
    int64_t


cdef struct Rule:
    bint sublinear, relative
    int norm  # 1, 2, or 0 for none
    const void *idf  # of the data's type


cdef void weigh_row(floating *data, const index *columns, int64_t n, Rule rule) noexcept nogil:
    cdef double value, length = 0, total = 0
    cdef int64_t i
    if rule.relative:
        for i in range(n):
            length += data[i]
    for i in range(n):
        value = data[i]
        if rule.sublinear and value != 1 and value > 0:
            value = 1 + log(value)
        if length:
            value /= length
        if rule.idf != NULL:
            value *= (<const floating *>rule.idf)[columns[i]]
        data[i] = <floating>value
        total += value * value if rule.norm == 2 else fabs(value)
    if rule.norm and total:
        total = sqrt(total) if rule.norm == 2 else total
        for i in range(n):
            data[i] = <floating>(data[i] / total)


cdef class Weigher(Job):
    """`data` and `idf` are contiguous, and both float32 or both float64. `indices` are int32 or int64."""

    cdef uint8_t[::1] data
    cdef const uint8_t[::1] idf, indices
    cdef const int64_t[::1] indptr
    cdef Rule rule
    cdef bint wide_data, wide_indices

    def __init__(self, data, indices, const int64_t[::1] indptr not None, idf, bint sublinear, bint relative,
                 int norm, int workers):
        self.data, self.indices, self.indptr = data.view(BYTES), indices.view(BYTES), indptr
        self.wide_data, self.wide_indices = data.itemsize == 8, indices.itemsize == 8
        self.rule = Rule(sublinear, relative, norm, NULL)
        if idf is not None:
            self.idf = idf.view(BYTES)
            self.rule.idf = &self.idf[0]
        Job.__init__(self, chunks_of_rows(&indptr[0], indptr.shape[0] - 1), workers, brief=True)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef const int64_t *indptr = &self.indptr[0]
        cdef int64_t row, at, n, rows = self.indptr.shape[0] - 1
        cdef void *data = &self.data[0]
        cdef const void *indices = &self.indices[0]
        for row in range(first_row(indptr, rows, chunk), first_row(indptr, rows, chunk + 1)):
            at, n = indptr[row], indptr[row + 1] - indptr[row]
            if self.wide_data and self.wide_indices:
                weigh_row(<double *>data + at, <const int64_t *>indices + at, n, self.rule)
            elif self.wide_data:
                weigh_row(<double *>data + at, <const int32_t *>indices + at, n, self.rule)
            elif self.wide_indices:
                weigh_row(<float *>data + at, <const int64_t *>indices + at, n, self.rule)
            else:
                weigh_row(<float *>data + at, <const int32_t *>indices + at, n, self.rule)
        return 0
