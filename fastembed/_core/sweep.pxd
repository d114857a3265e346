from libc.stdint cimport int64_t, uint8_t

from fastembed._core.job cimport Job


cdef class Sweep(Job):
    cdef uint8_t[::1] taken
    cdef int hands

    cdef void part(self, int64_t chunk, int thread) noexcept nogil
