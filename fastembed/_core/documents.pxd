from libc.stdint cimport int32_t, int64_t, uint8_t

from fastembed._core.keys cimport fe_table

cdef extern from "terms/grams.h" nogil:
    enum:
        FE_KEPT, FE_SKIPPED, FE_BARRIER

    ctypedef struct fe_documents:
        const int32_t *ids
        const int64_t *offsets
        const fe_table *units
        const uint8_t *roles
        int64_t least, most
        int spaced

cdef enum:
    WORK_IN_CHUNK = 1 << 16


cdef inline int64_t chunks_of_rows(const int64_t *offsets, int64_t rows) noexcept nogil:
    """Rows are dealt into chunks by their entries, and one more for each row."""
    return (offsets[rows] + rows + WORK_IN_CHUNK - 1) // WORK_IN_CHUNK


cdef inline int64_t first_row(const int64_t *offsets, int64_t rows, int64_t chunk) noexcept nogil:
    cdef int64_t low = 0, high = rows, middle
    while low < high:
        middle = (low + high) // 2
        if offsets[middle] + middle < chunk * WORK_IN_CHUNK:
            low = middle + 1
        else:
            high = middle
    return low
