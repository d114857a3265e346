"""The one parallel loop: OpenMP threads take a job's chunks in order until none is left.

The loop is led by a new thread, and not by the caller's. So the caller stays free for Ctrl-C and
progress, and no OpenMP pool outlives a job: libgomp hangs in a forked child that meets a pool of
its parent's, whichever library made it.
"""

from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock,
)
from cython.parallel cimport prange, threadid

cdef extern from "pythread.h" nogil:
    unsigned long PyThread_start_new_thread(void (*function)(void *) noexcept nogil, void *argument)
    unsigned long PYTHREAD_INVALID_THREAD_ID
    int PyThread_acquire_lock_timed(PyThread_type_lock lock, long long microseconds, int interruptible)

cdef extern from *:
    """
    #ifndef _OPENMP
    #error "fastembed must be compiled with OpenMP"
    #endif
    #define PYTHREAD_INVALID_THREAD_ID ((unsigned long)-1)
    """


cdef inline void take(Job job, int64_t chunk, int thread) noexcept nogil:
    if not job.stopped:
        job.latest = chunk
        if job.work(chunk, thread):
            job.stopped = job.out_of_memory = True


cdef void lead(void *job) noexcept nogil:
    cdef int64_t chunk, chunks = (<Job>job).chunks
    cdef int threads = (<Job>job).threads
    for chunk in prange(chunks, schedule="dynamic", num_threads=threads):
        take(<Job>job, chunk, threadid())
    PyThread_release_lock((<Job>job).running)


cdef class Job:
    """Subclasses write `work`, which returns 0, or -1 if it ran out of memory."""

    def __cinit__(self):
        self.running = PyThread_allocate_lock()
        if self.running == NULL:
            raise MemoryError

    def __init__(self, int64_t chunks, int workers):
        self.chunks = chunks
        self.threads = max(1, min(workers, chunks))

    def __dealloc__(self):
        if self.running != NULL:
            PyThread_free_lock(self.running)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        return 0

    def run(self, progress=None, meanwhile=None):
        """Do every chunk, or stop between chunks on an exception.

        `progress` is given the fraction done, ten times a second and at the end. `meanwhile` is
        called once, in the caller's thread, and its result is returned.
        """
        cdef bint finished = False
        self.stopped = self.out_of_memory = False
        if self.chunks <= 1:
            if self.chunks:
                with nogil:
                    take(self, 0, 0)
            result = None if meanwhile is None else meanwhile()
        else:
            PyThread_acquire_lock(self.running, WAIT_LOCK)
            if PyThread_start_new_thread(lead, <void *>self) == PYTHREAD_INVALID_THREAD_ID:
                PyThread_release_lock(self.running)
                raise OSError("the system refused to start a thread")
            try:
                result = None if meanwhile is None else meanwhile()
                while not finished:
                    with nogil:
                        finished = PyThread_acquire_lock_timed(self.running, 100000, 1) == 1
                    PyErr_CheckSignals()
                    if progress is not None and not finished:
                        progress(<double>self.latest / self.chunks)
            finally:
                self.stopped = True
                with nogil:
                    if not finished:
                        PyThread_acquire_lock(self.running, WAIT_LOCK)
                    PyThread_release_lock(self.running)
        if self.out_of_memory:
            raise MemoryError("a worker thread ran out of memory")
        if progress is not None:
            progress(1.0)
        return result
