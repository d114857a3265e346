"""TF-IDF weighting of the rows of a CSR matrix, in place. Callers have checked its indices."""

from cython cimport floating
from libc.math cimport fabs, log, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t

from fastembed._core.documents cimport chunks_of_rows, first_row
from fastembed._core.job cimport Job


cdef struct Rule:
    bint sublinear, relative
    int norm  # 1, 2, or 0 for none
    const void *idf  # of the data's type


cdef void weigh_row(floating *data, const int32_t *columns, int64_t n, Rule rule) noexcept nogil:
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
    """`data` and `idf` are the bytes of arrays of float32, or if `wide`, of float64."""

    cdef uint8_t[::1] data
    cdef const uint8_t[::1] idf
    cdef const int32_t[::1] indices
    cdef const int64_t[::1] indptr
    cdef Rule rule
    cdef bint wide

    def __init__(self, uint8_t[::1] data not None, const int32_t[::1] indices not None,
                 const int64_t[::1] indptr not None, const uint8_t[::1] idf, bint wide,
                 bint sublinear, bint relative, int norm, int workers):
        self.data, self.indices, self.indptr, self.wide = data, indices, indptr, wide
        self.rule = Rule(sublinear, relative, norm, NULL)
        if idf is not None:
            self.idf, self.rule.idf = idf, &idf[0]
        Job.__init__(self, chunks_of_rows(&indptr[0], indptr.shape[0] - 1), workers)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef const int64_t *indptr = &self.indptr[0]
        cdef int64_t row, at, rows = self.indptr.shape[0] - 1
        for row in range(first_row(indptr, rows, chunk), first_row(indptr, rows, chunk + 1)):
            at = indptr[row]
            if self.wide:
                weigh_row(<double *>&self.data[8 * at], &self.indices[at], indptr[row + 1] - at, self.rule)
            else:
                weigh_row(<float *>&self.data[4 * at], &self.indices[at], indptr[row + 1] - at, self.rule)
        return 0
