from fastembed._core.keys cimport KeyTable


cdef class Finder:
    cdef public KeyTable _table
    cdef public object _keys, _rows, _has_integers

    cdef Py_ssize_t size(self) except -1
    cdef Py_ssize_t exactly(self, key) except? -2
    cdef Py_ssize_t row_of(self, key) except -2
    cdef object key_at(self, Py_ssize_t row)
