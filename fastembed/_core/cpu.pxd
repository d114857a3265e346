cdef int chosen_isa() except -1
