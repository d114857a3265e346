from libc.stdint cimport int64_t, uint8_t

from fastembed._core.keys cimport fe_table

cdef extern from "phrases/ledger.h" nogil:
    enum:
        FE_SHARDS

    ctypedef struct fe_shard:
        fe_table keys
        double *values

    ctypedef struct fe_string:
        pass

    fe_string fe_string_of(const uint8_t *bytes, int64_t size, int64_t readable)
    int fe_table_append(fe_table *table, const uint8_t *key, int64_t size)
    int fe_shard_reserve(fe_shard *shard, int64_t keys, int64_t bytes)
    double fe_ledger_get(const fe_shard *shards, const uint8_t *key, int64_t size, double absent)
    int fe_ledger_add(fe_shard *shards, const fe_string *strings, int64_t n, const double *amounts)
    int fe_ledger_add_keys(fe_shard *shards, const fe_table *keys, const double *amounts)


cdef class Ledger:
    cdef fe_shard shards[FE_SHARDS]
    cdef int readers  # jobs that are using it without the GIL
