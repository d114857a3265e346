"""Tokens that arrive already split, written as the framed bytes that the splitter reads."""

from cpython.bytearray cimport PyByteArray_AsString, PyByteArray_Resize
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.unicode cimport PyUnicode_AsEncodedString, PyUnicode_Join
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from fastembed._core.keys cimport FE_DOCUMENT_END, FE_INTEGER, FE_TOKEN_END, encode_key

cdef enum:
    INTEGER_ROOM = 24

cdef str NUL = "\0"


cdef class Frames:
    cdef bytearray buffer
    cdef uint8_t *start
    cdef readonly int64_t size
    cdef int64_t room

    def __cinit__(self):
        self.buffer = bytearray()

    cdef inline uint8_t *reserve(self, int64_t more) except NULL:
        if self.size + more > self.room:
            PyByteArray_Resize(self.buffer, 2 * (self.size + more))
            self.start, self.room = <uint8_t *>PyByteArray_AsString(self.buffer), 2 * (self.size + more)
        return self.start + self.size

    cdef inline int put(self, uint8_t byte) except -1:
        self.reserve(1)[0] = byte
        self.size += 1
        return 0

    cdef int put_integer(self, uint64_t value) except -1:
        cdef uint8_t[2 * INTEGER_ROOM] text
        cdef int at = INTEGER_ROOM - 1
        text[at] = FE_TOKEN_END
        while True:
            at -= 1
            text[at] = 48 + value % 10
            value //= 10
            if not value:
                break
        text[at - 1] = FE_INTEGER
        memcpy(self.reserve(INTEGER_ROOM), &text[at - 1], INTEGER_ROOM)
        self.size += INTEGER_ROOM - at + 1
        return 0

    cdef bint put_joined(self, tokens) except -1:
        """The quick way: one join and one encoding for a document of str tokens without NULs."""
        try:
            joined = PyUnicode_Join(NUL, tokens)
        except TypeError:
            return False
        cdef bytes text = PyUnicode_AsEncodedString(joined, "utf-8", "surrogatepass")
        cdef int64_t i, ends = 0, size = len(text) + 1  # bytes objects end in a NUL
        cdef const uint8_t *source = text
        cdef uint8_t *target = self.reserve(size)
        for i in range(size):
            ends += source[i] == 0
            target[i] = source[i] if source[i] else <uint8_t>FE_TOKEN_END
        if ends != len(tokens):
            return False
        self.size += size
        return True

    cdef int put_token(self, token) except -1:
        cdef int overflow
        cdef long long value = PyLong_AsLongLongAndOverflow(token, &overflow) if type(token) is int else -1
        if value >= 0:
            return self.put_integer(value)
        cdef bytes text = encode_key(token)
        if text is None:
            raise TypeError(f"a token must be a str or an int, not {type(token).__name__}: {token!r}")
        memcpy(self.reserve(len(text) + 1), <char *>text, len(text))
        self.size += len(text)
        return self.put(FE_TOKEN_END)

    def add_document(self, tokens):
        """Append a list or tuple of tokens."""
        if not (tokens and isinstance(tokens[0], str) and self.put_joined(tokens)):
            for token in tokens:
                self.put_token(token)
        self.put(FE_DOCUMENT_END)

    def add_rows(self, const uint64_t[:, :] values not None, const uint8_t[:, :] present not None):
        """Append a document for each row, of the values that are present."""
        cdef int64_t i, j
        for i in range(values.shape[0]):
            for j in range(values.shape[1]):
                if present[i, j]:
                    self.put_integer(values[i, j])
            self.put(FE_DOCUMENT_END)

    def flush(self):
        """All that was added since the last flush."""
        cdef int64_t size = self.size
        self.size = 0
        return (<char *>self.start)[:size] if size else b""
