from libc.stdint cimport int64_t, uint32_t

from fastembed._core.job cimport Job

cdef extern from "sketch.h" nogil:
    enum: FE_GROUP, FE_WORDS


cdef class Sketch(Job):
    cdef const float[:, ::1] rows
    cdef uint32_t[::1] words
    cdef float[::1] scales
    cdef int64_t count
    cdef int size, isa
    cdef readonly bint ready

    cdef int bound(self, int isa, int64_t first, int n, const float *query, float bar, float *bounds) noexcept nogil
