"""The rows of a vector file, a block of bytes at a time."""

from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memcpy

from fastembed._core.decimal cimport FE_SLACK, fe_get_float
from fastembed._core.job cimport Job
from fastembed._core.keys cimport KeyTable, fe_table, fe_table_add

import numpy as np

SLACK = FE_SLACK

cdef enum:
    CHUNK_BYTES = 1 << 17

cdef enum:  # the columns of `spans`
    START, KEY_END, END, LINE


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte == 32 or byte == 9 or byte == 13


cdef inline const uint8_t *past_blanks(const uint8_t *p) noexcept nogil:
    while is_blank(p[0]):
        p += 1
    return p


cdef inline const uint8_t *past_field(const uint8_t *p) noexcept nogil:
    while p[0] != 10 and not is_blank(p[0]):
        p += 1
    return p


cdef class Parser(Job):
    """Finds up to `most` whole rows in block[:filled], which SLACK more bytes must follow.

    A row of text ends in a newline. `spans` has the start of each row, the end of its key, its own
    end, and the number of its line in the block.
    """

    cdef const uint8_t[::1] block
    cdef int64_t[:, ::1] places
    cdef float[:, ::1] vectors
    cdef uint8_t[::1] flaws
    cdef int size
    cdef bint binary, keyed
    cdef readonly int64_t count, used, lines, latest_key
    cdef readonly object spans

    def __init__(self, const uint8_t[::1] block not None, int64_t filled, int size, bint binary,
                 bint keyed, int64_t most, int workers):
        assert size > 0 and 0 <= filled <= block.shape[0] - FE_SLACK
        self.block, self.size, self.binary, self.keyed = block, size, binary, keyed
        most = min(most, 1 + filled // (2 * size))  # more than fit, unless one is too short
        self.places = self.spans = np.empty((most, 4), np.int64)
        if binary:
            self.find_entries(filled)
        else:
            self.find_lines(filled)
        Job.__init__(self, 1 + self.used // CHUNK_BYTES, workers, brief=True)

    cdef void find_lines(self, int64_t filled) noexcept:
        cdef const uint8_t *text = &self.block[0]
        cdef const uint8_t *end
        while self.count < self.places.shape[0]:
            end = <const uint8_t *>memchr(text + self.used, 10, filled - self.used)
            if end == NULL:
                return
            if past_blanks(text + self.used) != end:
                self.add_row(self.used, end - text)
            self.used, self.lines = end + 1 - text, self.lines + 1

    cdef void find_entries(self, int64_t filled) noexcept:
        cdef const uint8_t *text = &self.block[0]
        cdef const uint8_t *space
        while self.count < self.places.shape[0]:
            while self.used < filled and (text[self.used] == 10 or text[self.used] == 13):
                self.used += 1
            space = <const uint8_t *>memchr(text + self.used, 32, filled - self.used)
            if space == NULL or space + 1 - text + 4 * self.size > filled:
                return
            self.add_row(space - text, space + 1 - text + 4 * self.size)
            self.used, self.lines = self.places[self.count - 1, END], self.lines + 1

    cdef void add_row(self, int64_t key_end, int64_t end) noexcept:
        cdef int64_t *span = &self.places[self.count, 0]
        span[START], span[KEY_END], span[END], span[LINE] = self.used, key_end, end, self.lines
        self.count += 1

    def parse(self, float[:, ::1] vectors not None, meanwhile):
        """Fill `vectors`. Returns the rows that are malformed, and what `meanwhile` returned."""
        assert vectors.shape[0] == self.count and vectors.shape[1] == self.size
        self.flaws = flaws = np.zeros(self.count, np.uint8)
        self.vectors = vectors
        try:
            result = self.run(meanwhile=meanwhile)
        finally:
            self.vectors = None  # so that the array may be resized
        return np.flatnonzero(flaws), result

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t row
        cdef int64_t *span
        for row in range(self.count * chunk // self.chunks, self.count * (chunk + 1) // self.chunks):
            span = &self.places[row, 0]
            if not (self.copy(span, &self.vectors[row, 0]) if self.binary else self.read(span, &self.vectors[row, 0])):
                self.flaws[row] = True
        return 0

    cdef bint copy(self, const int64_t *span, float *vector) noexcept nogil:
        cdef const uint8_t *source = &self.block[span[KEY_END] + 1]
        cdef uint32_t bits, carries = 0
        cdef int k, size = self.size
        for k in range(size):
            memcpy(&bits, source + 4 * k, 4)
            carries |= (bits & 0x7f800000u) + 0x00800000u  # to the top bit, from NaN and infinity
        memcpy(vector, source, 4 * size)
        return not carries >> 31

    cdef bint read(self, int64_t *span, float *vector) noexcept nogil:
        """The key runs to the last field that is not a number, so it may hold spaces."""
        cdef const uint8_t *text = &self.block[0]
        cdef const uint8_t *start = text + span[START]
        cdef const uint8_t *p = past_field(start) if self.keyed else start
        cdef const uint8_t *end
        cdef int count = 0, size = self.size
        cdef float number = 0
        cdef bint indented = is_blank(start[0])
        span[KEY_END] = (past_blanks(start) - 1 if indented else p) - text
        p = past_blanks(p)
        while p[0] != 10:
            end = fe_get_float(p, &number)
            if end != NULL and (end[0] == 32 or end[0] == 10 or is_blank(end[0])):
                if count == size:
                    return False
                vector[count] = number
                count += 1
            elif not self.keyed or count >= max(1, size - 1):  # such as two rows on one line
                return False
            else:
                end, count = past_field(p), 0
                span[START], span[KEY_END] = past_blanks(start) - text, end - text
            p = end + 1 if end[0] == 32 and end[1] > 32 else past_blanks(end)
        return count == size

    def add_keys(self, KeyTable keys not None, decode, bint ascii_as_is):
        """Returns which rows had a new key. If `decode` raises, `latest_key` is the row."""
        cdef fe_table *table = keys.indexed()
        cdef const uint8_t *key
        cdef int64_t row, i, size, before
        cdef uint8_t bits
        result = np.empty(self.count, np.uint8)
        cdef uint8_t[::1] is_new = result
        for row in range(self.count):
            key, size = &self.block[self.places[row, START]], self.places[row, KEY_END] - self.places[row, START]
            self.latest_key, before, bits = row, table.size, 0
            for i in range(size):
                bits |= key[i]
            if bits >= 128 or not ascii_as_is:
                keys.add(decode((<const char *>key)[:size]))
            elif fe_table_add(table, key, size) < 0:
                raise MemoryError
            is_new[row] = table.size > before
        return result.view(bool)
