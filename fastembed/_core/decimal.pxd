from libc.stdint cimport uint8_t

cdef extern from "decimal.h" nogil:
    enum:
        FE_NUMBER_BYTES, FE_SLACK
    const uint8_t *fe_get_float(const uint8_t *start, float *value)
    uint8_t *fe_put_float(uint8_t *out, float value)
