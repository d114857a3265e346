# distutils: sources = csrc/kernels/changes.c
"""Taking, merging and applying changes to the rows of a matrix that several machines train."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uintptr_t
from libc.string cimport memcmp

from fastembed._core.cpu cimport chosen_isa
from fastembed._core.job cimport Job

import numpy as np

cdef extern from "changes.h" nogil:
    ctypedef struct fe_copies:
        float *trained
        float *agreed
        int64_t stride
        int size
    ctypedef struct fe_axes:
        const float *directions
        const float *stiffness
        int64_t stride
        int size
    enum:
        FE_AXES
    void fe_take_changes(int isa, fe_copies copies, const int32_t *rows, int64_t n, uint16_t *changes)
    void fe_apply_changes(int isa, fe_copies copies, const int32_t *rows, int64_t n, const uint16_t *changes)
    void fe_merge_changes(int isa, fe_axes axes, const uint16_t **changes, int n, float effort, float *sum,
                          uint16_t *merged)

AXES = FE_AXES

cdef enum:
    CHUNK = 1 << 20  # floats


cdef class ByRows(Job):
    """Subclasses write `part`, for some of `count` rows."""

    cdef int64_t count, step
    cdef int isa

    def __init__(self, int64_t count, int size, int workers):
        self.count, self.step, self.isa = count, 1 + CHUNK // size, chosen_isa()
        Job.__init__(self, (count + self.step - 1) // self.step, workers, brief=True)

    cdef void part(self, int64_t first, int64_t n, int thread) noexcept nogil:
        pass

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        self.part(chunk * self.step, min(self.step, self.count - chunk * self.step), thread)
        return 0


cdef class OnCopies(ByRows):
    cdef fe_copies copies
    cdef const int32_t[::1] rows
    cdef object held

    def __init__(self, float[:, ::1] trained not None, float[:, ::1] agreed not None, int size, rows, int workers):
        assert trained.shape[0] == agreed.shape[0] and size <= trained.shape[1] == agreed.shape[1]
        assert trained.shape[1] % 16 == 0
        assert not len(rows) or 0 <= rows.min() <= rows.max() < trained.shape[0]
        ByRows.__init__(self, len(rows), size, workers)
        self.copies = fe_copies(&trained[0, 0], &agreed[0, 0], trained.shape[1], size)
        self.rows, self.held = rows, (trained, agreed)


cdef class Compare(OnCopies):
    cdef uint8_t[::1] marks

    def changed(self):
        """For each of the rows, whether it differs between the copies."""
        self.marks = marks = np.empty(self.count, np.uint8)
        self.run()
        return marks.view(bool)

    cdef void part(self, int64_t first, int64_t n, int thread) noexcept nogil:
        cdef int64_t i, at
        for i in range(first, first + n):
            at = self.rows[i] * self.copies.stride
            self.marks[i] = memcmp(self.copies.trained + at, self.copies.agreed + at, 4 * self.copies.size) != 0


cdef class Take(OnCopies):
    cdef uint16_t[:, ::1] out

    def changes(self):
        """trained - agreed for each of the rows, as bfloat16."""
        self.out = out = np.empty((self.count, self.copies.size), np.uint16)
        self.run()
        return out

    cdef void part(self, int64_t first, int64_t n, int thread) noexcept nogil:
        fe_take_changes(self.isa, self.copies, &self.rows[first], n, &self.out[first, 0])


cdef class Apply(OnCopies):
    cdef const uint16_t[:, ::1] changes

    def add(self, changes):
        """Both copies of each of the rows become agreed + changes."""
        assert changes.shape == (self.count, self.copies.size)
        self.changes = changes
        self.run()

    cdef void part(self, int64_t first, int64_t n, int thread) noexcept nogil:
        fe_apply_changes(self.isa, self.copies, &self.rows[first], n, &self.changes[first, 0])


cdef class Merge(ByRows):
    """Merged row i comes from row places[k, i] of each changes[k], where that is not negative."""

    cdef fe_axes axes
    cdef const int32_t[:, ::1] places
    cdef const float[::1] efforts
    cdef uintptr_t[::1] starts
    cdef uintptr_t[:, ::1] found
    cdef float[:, ::1] sums
    cdef uint16_t[:, ::1] out
    cdef object held

    def __init__(self, changes, places, efforts, const float[:, ::1] directions not None,
                 const float[::1] stiffness not None, int workers):
        size = changes[0].shape[1]
        for each, rows in zip(changes, places, strict=True):
            assert each.dtype == np.uint16 and each.flags.c_contiguous and each.flags.aligned
            assert each.shape[1] == size and rows.max(initial=-1) < len(each)
        assert directions.shape[0] == stiffness.shape[0] == FE_AXES and len(efforts) == places.shape[1]
        assert size <= directions.shape[1] and directions.shape[1] % 16 == 0
        ByRows.__init__(self, len(efforts), size, workers)
        self.axes = fe_axes(&directions[0, 0], &stiffness[0], directions.shape[1], size)
        self.places, self.efforts, self.held = places, efforts, (changes, directions, stiffness)
        self.starts = np.array([each.ctypes.data for each in changes], np.uintp)
        self.found = np.zeros((self.threads, len(changes) + 16), np.uintp)
        self.sums = np.zeros((self.threads, directions.shape[1] + 32), np.float32)

    def merged(self):
        self.out = out = np.empty((self.count, self.axes.size), np.uint16)
        self.run()
        return out

    cdef void part(self, int64_t first, int64_t n, int thread) noexcept nogil:
        cdef const uint16_t **found = <const uint16_t **>&self.found[thread, 0]
        cdef int64_t i, k
        cdef int count
        for i in range(first, first + n):
            count = 0
            for k in range(self.places.shape[0]):
                if self.places[k, i] >= 0:
                    found[count] = <const uint16_t *>self.starts[k] + <int64_t>self.places[k, i] * self.axes.size
                    count += 1
            fe_merge_changes(self.isa, self.axes, found, count, self.efforts[i], &self.sums[thread, 0],
                             &self.out[i, 0])
