"""Vectors as the rows of a file."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from fastembed._core.decimal cimport FE_NUMBER_BYTES, FE_SLACK, fe_put_float
from fastembed._core.job cimport Job
from fastembed._core.keys cimport FE_INTEGER, KeyTable, fe_key, fe_key_size

import numpy as np

cdef enum:
    CHUNK_NUMBERS = 1 << 15


cdef class Formatter(Job):
    """Each row is the prefix and the key, if there are keys, then the numbers and a newline."""

    cdef const float[:, :] vectors
    cdef KeyTable keys
    cdef const uint8_t[::1] prefix
    cdef const int64_t[::1] rows
    cdef uint8_t[::1] text
    cdef int64_t[::1] starts, ends
    cdef uint8_t separator
    cdef bint binary
    cdef object buffer
    cdef readonly bint not_finite

    def __init__(self, const float[:, :] vectors not None, KeyTable keys, bytes prefix, bytes separator, bint binary):
        assert vectors.shape[1] and (vectors.strides[1] == 4 or vectors.shape[1] == 1 or not vectors.shape[0])
        assert keys is None or keys.table.size == vectors.shape[0]
        self.vectors, self.keys, self.prefix = vectors, keys, prefix
        self.separator, self.binary, self.buffer = separator[0], binary, np.empty(0, np.uint8)

    def load(self, const int64_t[::1] rows not None, int workers):
        """Choose what `run` formats. The pieces of the last run are then no longer valid."""
        cdef int64_t chunk, i, room = 0, size = self.vectors.shape[1]
        Job.__init__(self, 1 + rows.shape[0] * size // CHUNK_NUMBERS, workers, brief=True)
        self.rows, self.starts, self.ends = rows, np.empty(self.chunks, np.int64), np.empty(self.chunks, np.int64)
        for chunk in range(self.chunks):
            self.starts[chunk] = self.ends[chunk] = room
            for i in range(self.first(chunk), self.first(chunk + 1)):
                assert 0 <= rows[i] < self.vectors.shape[0]
                room += size * (4 if self.binary else FE_NUMBER_BYTES) + 2
                if self.keys is not None:
                    room += self.prefix.shape[0] + fe_key_size(&self.keys.table, rows[i])
            room += FE_SLACK
        if room > len(self.buffer):
            self.text = self.buffer = np.empty(room + room // 8, np.uint8)

    def pieces(self):
        return [self.buffer[self.starts[i]:self.ends[i]].data for i in range(self.chunks)]

    cdef int64_t first(self, int64_t chunk) noexcept nogil:
        return self.rows.shape[0] * chunk // self.chunks

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef uint8_t *p = &self.text[self.starts[chunk]]
        cdef const float *vector
        cdef int64_t i, k, size = self.vectors.shape[1]
        cdef uint8_t separator = self.separator
        cdef int flawed = 0
        for i in range(self.first(chunk), self.first(chunk + 1)):
            vector = &self.vectors[self.rows[i], 0]
            for k in range(size):
                flawed |= vector[k] - vector[k] != 0
            if flawed:
                self.not_finite = True
                return 0
            if self.keys is not None:
                p = self.put_key(p, self.rows[i])
            if self.binary:
                memcpy(p, vector, 4 * size)
                p += 4 * size + 1
            else:
                for k in range(size):
                    p = fe_put_float(p, vector[k])
                    p[0] = separator
                    p += 1
            (p - 1)[0] = 10
        self.ends[chunk] = p - &self.text[0]
        return 0

    cdef uint8_t *put_key(self, uint8_t *p, int64_t row) noexcept nogil:
        cdef const uint8_t *key = fe_key(&self.keys.table, row)
        cdef int64_t size = fe_key_size(&self.keys.table, row)
        if size and key[0] == FE_INTEGER:
            key, size = key + 1, size - 1
        memcpy(p, &self.prefix[0], self.prefix.shape[0])
        p += self.prefix.shape[0]
        memcpy(p, key, size)
        p[size] = self.separator
        return p + size + 1
