"""Python's texts as the bytes that the splitter reads, with no Python for each document."""

from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.stdlib cimport free

from fastembed._core.keys cimport FE_DOCUMENT_END, FE_TOKEN_END

cdef extern from "Python.h":
    Py_ssize_t PyUnicode_GetLength(object text) except -1
    object PyUnicode_Substring(object text, Py_ssize_t start, Py_ssize_t end)
    const char *PyUnicode_AsUTF8AndSize(object text, Py_ssize_t *size) except NULL
    Py_UCS4 *PyUnicode_AsUCS4(object text, Py_UCS4 *buffer, Py_ssize_t room, int end) except NULL

cdef extern from "terms/buffer.h":
    ctypedef struct fe_buffer:
        void *data

    void *fe_room(fe_buffer *buffer, int64_t bytes)

cdef extern from "text/lines.h":
    void fe_learn_spellings()
    uint8_t *fe_write_ascii_line(const uint8_t *text, int64_t n, uint8_t *out)
    uint8_t *fe_write_line(const uint32_t *codes, int64_t n, uint8_t *out)

cdef enum:
    LONGEST_PART = 1 << 18  # of a document, in characters
    WORTH_ASKING = 128  # characters, from which it pays to ask whether they are ASCII

cdef object is_ascii = str.isascii

fe_learn_spellings()


cdef inline void *room(fe_buffer *buffer, int64_t size) except NULL:
    if fe_room(buffer, size) == NULL:
        raise MemoryError
    return buffer.data


cdef class Lines:
    """Iterates over pieces of about `size` bytes, which hold a line of UTF-8 for each document.

    A document that is not a str is replaced by `as_text(document, its number)`.
    """

    cdef object documents, as_text
    cdef int64_t size, used, number
    cdef fe_buffer codes, text

    def __cinit__(self, documents, as_text, int64_t size):
        self.documents, self.as_text, self.size = iter(documents), as_text, size

    def __dealloc__(self):
        free(self.codes.data)
        free(self.text.data)

    def __iter__(self):
        return self

    cdef int write(self, text) except -1:
        cdef int64_t start, n = PyUnicode_GetLength(text)
        if n > LONGEST_PART:
            for start in range(0, n, LONGEST_PART):
                self.write(PyUnicode_Substring(text, start, start + LONGEST_PART))
            return 0
        cdef uint8_t *out = <uint8_t *>room(&self.text, self.used + 4 * n + 1)
        if n >= WORTH_ASKING and is_ascii(text):  # any other str would keep a copy of its UTF-8
            self.used = fe_write_ascii_line(<const uint8_t *>PyUnicode_AsUTF8AndSize(text, NULL), n, out + self.used) - out
            return 0
        cdef Py_UCS4 *codes = PyUnicode_AsUCS4(text, <Py_UCS4 *>room(&self.codes, 4 * n), n, 0)
        self.used = fe_write_line(<const uint32_t *>codes, n, out + self.used) - out
        return 0

    def __next__(self):
        self.used = 0
        for document in self.documents:
            self.write(document if isinstance(document, str) else self.as_text(document, self.number))
            (<uint8_t *>self.text.data)[self.used] = b"\n"
            self.used += 1
            self.number += 1
            if self.used >= self.size:
                break
        if not self.used:
            raise StopIteration
        return (<char *>self.text.data)[:self.used]


def framed_characters(bytes text not None):
    """A document of UTF-8, framed so that each character is a token."""
    cdef const uint8_t *source = text
    cdef int64_t i, n = 0
    cdef bytearray result = bytearray(2 * len(text) + 1)
    cdef uint8_t *out = result
    for i in range(len(text)):
        out[n], out[n + 1] = source[i], FE_TOKEN_END
        n += 1 + (source[i + 1] & 0xc0 != 0x80)  # bytes objects end in a NUL
    out[n] = FE_DOCUMENT_END
    return (<char *>out)[:n + 1]
