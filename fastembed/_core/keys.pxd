from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

cdef extern from "text/split.h" nogil:
    enum:
        FE_INTEGER, FE_TOKEN_END, FE_DOCUMENT_END

    ctypedef struct fe_table:
        uint8_t *bytes
        int64_t *offsets
        int64_t size
        void *slots
        uint64_t mask

    int32_t fe_table_find(const fe_table *table, const uint8_t *key, int64_t size)
    int32_t fe_table_add(fe_table *table, const uint8_t *key, int64_t size)
    int fe_table_reserve(fe_table *table, int64_t keys, int64_t bytes)
    int64_t fe_table_index(fe_table *table)
    void fe_table_expect(const fe_table *table, const fe_table *source, int64_t id)
    void fe_table_free(fe_table *table)
    const uint8_t *fe_key(const fe_table *table, int64_t id)
    int64_t fe_key_size(const fe_table *table, int64_t id)


cdef class KeyTable:
    cdef fe_table table

    cdef fe_table *indexed(self) except NULL
    cdef object key(self, int64_t id)


cdef bytes encode_key(object key)
