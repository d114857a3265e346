"""Filling new memory on several threads, as its page faults cost more than the copying."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from fastembed._core.job cimport Job

cdef extern from "Python.h":
    int PyByteArray_Resize(object memory, Py_ssize_t size) except -1

cdef enum:
    CHUNK = 1 << 19  # bytes


def lengthen(bytearray memory not None, int64_t more):
    """Leaves the new bytes untouched."""
    PyByteArray_Resize(memory, len(memory) + more)


cdef class Copier(Job):
    """Copies source[starts[k]:] to target[places[k]:places[k + 1]], for each k. These are trusted."""

    cdef const uint8_t[::1] source
    cdef uint8_t[::1] target
    cdef const int64_t[::1] starts, places

    def __init__(self, source, starts, target, places, int workers):
        self.source, self.starts, self.target, self.places = source, starts, target, places
        Job.__init__(self, (self.target.shape[0] + CHUNK - 1) // CHUNK, workers, brief=True)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t k, first, end
        for k in range(self.starts.shape[0]):
            first, end = max(self.places[k], chunk * CHUNK), min(self.places[k + 1], (chunk + 1) * CHUNK)
            if first < end:
                memcpy(&self.target[first], &self.source[self.starts[k] + first - self.places[k]], end - first)
        return 0
