"""Which copy of the kernels runs."""

import os

cdef extern from "dispatch.h":
    enum:
        FE_PORTABLE, FE_NEON, FE_AVX2, FE_AVX512
    bint fe_supports(int isa)

cdef dict BEST_FIRST = {"avx512": FE_AVX512, "avx2": FE_AVX2, "neon": FE_NEON, "portable": FE_PORTABLE}

SUPPORTED = tuple([name for name, isa in BEST_FIRST.items() if fe_supports(isa)])


def instruction_set():
    """The best that this machine has, unless FASTEMBED_ISA names another."""
    name = os.environ.get("FASTEMBED_ISA") or SUPPORTED[0]
    if name not in SUPPORTED:
        raise ValueError(f"FASTEMBED_ISA is {name!r}, but this machine runs only {', '.join(SUPPORTED)}")
    return name


cdef int chosen_isa() except -1:
    return BEST_FIRST[instruction_set()]
