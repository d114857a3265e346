"""Cutting text into sentences of bounded length."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memcpy, memset

cdef enum:
    CODE_POINTS = 0x110000


cdef inline uint32_t next_code(const uint8_t *text, int64_t at, int64_t size, int64_t *after) noexcept nogil:
    cdef uint32_t code = text[at]
    cdef int more
    at += 1
    if code >= 0x80:
        more = 1 + (code >= 0xe0) + (code >= 0xf0)
        code &= 0x3f >> more
        while more and at < size:
            code, at, more = code << 6 | (text[at] & 0x3f), at + 1, more - 1
        code = min(code, <uint32_t>CODE_POINTS - 1)
    after[0] = at
    return code


cdef inline int64_t past_sound_lines(const uint8_t *text, int64_t at, int64_t size, int64_t most,
                                     const uint8_t *in_token) noexcept nogil:
    """Passes over lines that start with a token, and are too short to hold more than `most`."""
    cdef const uint8_t *end
    cdef int64_t after
    while at < size and in_token[next_code(text, at, size, &after)]:
        end = <const uint8_t *>memchr(text + at, 10, min(size - at, 2 * min(most, size)))
        if end == NULL:
            break
        at = end + 1 - text
    return at


cdef class Cutter:
    """Moves line ends, so that no line is blank or has more than `most` tokens."""

    cdef const uint8_t[::1] in_token
    cdef int64_t most
    cdef bint keep_lines, inside
    cdef readonly int64_t pending  # tokens since the last line end

    def __init__(self, const uint8_t[::1] in_token not None, int64_t most, bint keep_lines):
        assert in_token.shape[0] == CODE_POINTS
        self.in_token, self.most, self.keep_lines = in_token, most, keep_lines

    def cut(self, bytes piece not None):
        """The next piece of the text, which is whole characters of UTF-8."""
        cdef int64_t start, at = 0, size = len(piece), pending = self.pending, most = self.most
        cdef bytes result = PyBytes_FromStringAndSize(NULL, size)
        cdef uint8_t *text = <uint8_t *>memcpy(<char *>result, <char *>piece, size)
        cdef const uint8_t *in_token = &self.in_token[0]
        cdef uint32_t code
        cdef int inside = self.inside
        with nogil:
            while at < size:
                start = at
                code = next_code(text, start, size, &at)
                pending += inside > in_token[code]
                inside = in_token[code]
                if pending == most or code == 10:
                    memset(text + start, 32, at - start)
                    if pending == most or (pending and self.keep_lines):
                        text[start], pending = 10, 0
                    if self.keep_lines:
                        at = past_sound_lines(text, at, size, most, in_token)
        self.pending, self.inside = pending, inside
        return result
