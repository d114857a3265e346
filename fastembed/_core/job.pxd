from libc.stdint cimport int64_t


cdef class Job:
    cdef readonly int64_t chunks
    cdef readonly int threads
    cdef bint brief
    cdef volatile bint stopped, out_of_memory

    cdef int work(self, int64_t chunk, int thread) noexcept nogil
