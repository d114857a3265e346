from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport int64_t


cdef class Job:
    cdef readonly int64_t chunks
    cdef readonly int threads
    cdef volatile int64_t latest
    cdef volatile bint stopped, out_of_memory
    cdef PyThread_type_lock running

    cdef int work(self, int64_t chunk, int thread) noexcept nogil
