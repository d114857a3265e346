"""A job so short that starting threads is much of its time."""

from cpython.exc cimport PyErr_CheckSignals

cdef extern from * nogil:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    #define fe_claim(flag) (!_InterlockedExchange8((volatile char *)(flag), 1))
    #else
    #define fe_claim(flag) (!__atomic_exchange_n(flag, 1, __ATOMIC_RELAXED))
    #endif
    """
    bint fe_claim(uint8_t *flag)

cdef enum:
    CHUNKS_A_THREAD = 8  # fewer would be done before the thread had started
    CHECK_EVERY = 8  # chunks between looks for Ctrl-C


cdef class Sweep(Job):
    """Subclasses write `part`. The caller works too, as the last of `hands` threads.

    It starts at once and from the far end, so over many sweeps it finds the same data in its cache.
    """

    def __init__(self, int64_t chunks, int workers):
        self.hands = max(1, min(workers, 1 + chunks // CHUNKS_A_THREAD))
        Job.__init__(self, chunks, self.hands - 1)
        self.taken = bytearray(chunks)

    cdef void part(self, int64_t chunk, int thread) noexcept nogil:
        pass

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        if fe_claim(&self.taken[chunk]):
            self.part(chunk, thread)
        return 0

    def sweep(self, first=None):
        """Do every chunk. The caller calls `first` before it joins in, and returns the result."""
        return self.run(None, lambda: self.join_in(first)) if self.hands > 1 else self.join_in(first)

    def join_in(self, first):
        result = None if first is None else first()
        cdef int64_t chunk = self.chunks, pause
        while chunk:
            pause = max(0, chunk - CHECK_EVERY)
            with nogil:
                while chunk > pause:
                    chunk -= 1
                    Sweep.work(self, chunk, self.hands - 1)
            PyErr_CheckSignals()
        return result
