# distutils: sources = csrc/kernels/sketch.c
"""Vectors at a byte a number, which spare a search most of its reading (see sketch.h)."""

from fastembed._core.cpu cimport chosen_isa

import numpy as np

cdef extern from "sketch.h" nogil:
    void fe_sketch_group(int isa, const float *rows, int n, int size, uint32_t *words, float *scales)
    int fe_bound_groups(int isa, const uint32_t *words, const float *scales, int groups, int size,
                        const float *query, float bar, float *bounds)

cdef enum:
    CHUNK_FLOATS = 1 << 17


cdef class Sketch(Job):
    """It is of no use until `fill` has made it `ready`."""

    def __init__(self):
        pass

    def fill(self, const float[:, ::1] rows not None, int workers):
        """It keeps no reference to `rows`."""
        cdef int64_t groups = (rows.shape[0] + FE_GROUP - 1) // FE_GROUP
        self.count, self.size, self.isa = rows.shape[0], rows.shape[1], chosen_isa()
        room = np.empty((groups * self.size + 1) * FE_WORDS, np.uint32)
        self.words = room[-room.ctypes.data % 64 // 4:]  # from the start of a cache line
        self.scales = np.empty(groups * FE_GROUP, np.float32)
        Job.__init__(self, 1 + self.count * self.size // CHUNK_FLOATS, workers, brief=True)
        self.rows = rows
        try:
            self.run()
        finally:
            self.rows = None
        self.ready = True

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t group, first, groups = self.scales.shape[0] // FE_GROUP
        for group in range(groups * chunk // self.chunks, groups * (chunk + 1) // self.chunks):
            first = group * FE_GROUP
            fe_sketch_group(self.isa, &self.rows[first, 0], min(<int64_t>FE_GROUP, self.count - first), self.size,
                            &self.words[group * self.size * FE_WORDS], &self.scales[first])
        return 0

    cdef int bound(self, int isa, int64_t first, int n, const float *query, float bar, float *bounds) noexcept nogil:
        """`fe_bound_groups` for n rows from `first`, which starts a group."""
        return fe_bound_groups(isa, &self.words[first // FE_GROUP * self.size * FE_WORDS], &self.scales[first],
                               (n + FE_GROUP - 1) // FE_GROUP, self.size, query, bar, bounds)
