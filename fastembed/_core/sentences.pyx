"""Cutting text into sentences of bounded length, and a text into its alphabetic words."""

from cpython.mem cimport PyMem_Free
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memset

cdef extern from "Python.h":
    uint32_t *PyUnicode_AsUCS4Copy(object text) except NULL
    object PyUnicode_Substring(object text, Py_ssize_t start, Py_ssize_t end)

cdef enum:
    CODE_POINTS = 0x110000
    UNMET = 0
    OTHER = 2
    LETTER = 3

cdef uint8_t[CODE_POINTS] kinds  # filled as characters are met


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
        result = bytearray(piece)
        cdef uint8_t *text = result
        cdef const uint8_t *in_token = &self.in_token[0]
        cdef int64_t start, at = 0, size = len(piece), pending = self.pending, most = self.most
        cdef uint32_t code
        cdef int more, inside = self.inside
        with nogil:
            while at < size:
                start, code, at = at, text[at], at + 1
                if code >= 0x80:
                    more = 1 + (code >= 0xe0) + (code >= 0xf0)
                    code &= 0x3f >> more
                    while more and at < size:
                        code, at, more = code << 6 | (text[at] & 0x3f), at + 1, more - 1
                    code = min(code, <uint32_t>CODE_POINTS - 1)
                pending += inside > in_token[code]
                inside = in_token[code]
                if pending == most or code == 10:
                    memset(text + start, 32, at - start)
                    if pending == most or (pending and self.keep_lines):
                        text[start], pending = 10, 0
        self.pending, self.inside = pending, inside
        return bytes(result)


def alphabetic_words(text, double shortest, double longest):
    """The runs of word characters other than digits, of these lengths, that start with no "_"."""
    cdef Py_ssize_t at, start = 0, size = len(text)
    cdef uint32_t *codes = PyUnicode_AsUCS4Copy(text)  # ends in a NUL, which closes the last word
    cdef list words = []
    try:
        for at in range(size + 1):
            if kinds[codes[at]] == UNMET:
                letter = <object>chr(codes[at])
                kinds[codes[at]] = LETTER if letter == "_" or (letter.isalnum() and not letter.isdecimal()) else OTHER
            if kinds[codes[at]] == OTHER:
                if at > start and shortest <= at - start <= longest and codes[start] != ord("_"):
                    words.append(PyUnicode_Substring(text, start, at))
                start = at + 1
    finally:
        PyMem_Free(codes)
    return words
