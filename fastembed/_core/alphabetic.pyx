"""The alphabetic words of one text."""

from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint8_t, uint32_t

cdef extern from "Python.h":
    uint32_t *PyUnicode_AsUCS4Copy(object text) except NULL
    object PyUnicode_Substring(object text, Py_ssize_t start, Py_ssize_t end)

cdef enum:
    CODE_POINTS = 0x110000
    UNMET = 0
    OTHER = 2
    LETTER = 3

cdef uint8_t[CODE_POINTS] kinds  # filled as characters are met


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
