# distutils: sources = csrc/text/split.c
"""Blocks of text to token ids, in parallel."""

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock, PyThread_release_lock,
    PyThread_type_lock,
)
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport calloc, free
from libc.string cimport memchr

from fastembed._core.job cimport Job
from fastembed._core.keys cimport FE_TOKEN_END, KeyTable, fe_table

from functools import partial

import numpy as np

cdef extern from "text/split.h" nogil:
    enum:
        FE_PLAIN, FE_CHANGED
    int64_t fe_skip(const uint8_t *text, int64_t at, int64_t size, const uint8_t *standing, int passing, uint32_t *code)

cdef enum:
    SMALLEST_SLICE = 1 << 16


cdef inline bint is_break(uint8_t byte, bint framed) noexcept nogil:
    """Whether every tokenizer ends a token here."""
    return byte >= FE_TOKEN_END if framed else byte == 32 or 9 <= byte <= 13


def last_break(bytes text not None, bint framed):
    """The length of the longest start of `text` that does not end inside a token."""
    cdef const uint8_t *start = text
    cdef int64_t size = len(text)
    while size and not is_break(start[size - 1], framed):
        size -= 1
    return size


cdef class Splitter(Job):
    """For each block of text: `split`, then `collect`. New keys are added to `keys`.

    If `closed`, `keys` is left alone, and every key that it lacks gets the id `len(keys)`.
    """

    cdef KeyTable keys
    cdef const uint8_t[::1] in_token
    cdef fe_splitting how
    cdef bint closed
    cdef int workers, capacity
    cdef bytes block
    cdef const uint8_t *text
    cdef int64_t[::1] cuts
    cdef fe_slice *slices
    cdef int64_t n_slices, taken
    cdef PyThread_type_lock taking

    def __init__(self, KeyTable keys not None, const uint8_t[::1] in_token, bint lower_ascii, int workers,
                 bint closed=False):
        keys.indexed()
        self.keys, self.workers = keys, workers
        if in_token is not None:
            assert in_token.shape[0] == 0x110000
            self.in_token = in_token
            self.how.in_token = &in_token[0]
        self.how.lower_ascii, self.closed = lower_ascii, closed
        self.slices = <fe_slice *>calloc(4 * workers, sizeof(fe_slice))
        self.taking = PyThread_allocate_lock()
        if self.slices == NULL or self.taking == NULL:
            raise MemoryError
        self.capacity = 4 * workers
        self.cuts = np.zeros(self.capacity + 1, np.int64)

    def __dealloc__(self):
        cdef int i
        for i in range(self.capacity):
            fe_slice_free(&self.slices[i])
        free(self.slices)
        if self.taking != NULL:
            PyThread_free_lock(self.taking)

    def split(self, bytes block not None, meanwhile):
        """The caller does `meanwhile`, whose result is returned, and then joins in.

        It counts as one of the workers: with a thread too many, OpenMP's would spin on a busy core.
        """
        cdef int64_t i, cut = 0, size = len(block), slices = min(self.capacity, 1 + size // SMALLEST_SLICE)
        self.block, self.text = block, block
        for i in range(1, slices + 1):
            cut = max(cut, size * i // slices)
            while cut < size and not is_break(self.text[cut - 1], self.how.in_token == NULL):
                cut += 1
            self.cuts[i] = cut
        self.n_slices, self.taken = slices, 0
        Job.__init__(self, slices, self.workers - 1)
        return self.run(meanwhile=partial(self.join_after, meanwhile))

    def join_after(self, meanwhile):
        cdef int status = 0
        result = meanwhile()
        if self.workers > 1:
            with nogil:
                status = self.work(0, 0)
        if status:
            raise MemoryError("out of memory while splitting text")
        return result

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        """Takes slices until none is left."""
        cdef fe_slice slice
        cdef int64_t i, start, size
        cdef int status = 0
        while not status:
            PyThread_acquire_lock(self.taking, WAIT_LOCK)
            i, self.taken = self.taken, self.taken + 1
            PyThread_release_lock(self.taking)
            if i >= self.n_slices:
                break
            slice, start, size = self.slices[i], self.cuts[i], self.cuts[i + 1] - self.cuts[i]
            if self.closed:
                status = fe_split_closed(&self.keys.table, self.how, self.text + start, size, &slice)
            else:
                status = fe_split(&self.keys.table, self.how, self.text + start, size, &slice)
            self.slices[i] = slice  # a copy, as neighbours share a cache line
        return status

    def collect(self, int64_t before):
        """The block's ids, and the ends of its documents counted from `before`."""
        cdef int64_t i, j, n_ids = 0, n_ends = 0
        cdef const fe_slice *slice
        for i in range(self.n_slices):
            n_ids += self.slices[i].n_ids
            n_ends += self.slices[i].n_ends
        result = np.empty(n_ids, np.int32), np.empty(n_ends, np.int64)
        cdef int32_t[::1] ids = result[0]
        cdef int64_t[::1] ends = result[1]
        n_ids = n_ends = 0
        for i in range(self.n_slices):
            slice = &self.slices[i]
            if fe_merge(&self.keys.table, slice, &ids[n_ids]):
                raise MemoryError(f"out of memory after {len(self.keys):,} distinct tokens")
            for j in range(slice.n_ends):
                ends[n_ends + j] = before + n_ids + slice.ends[j]
            n_ids += slice.n_ids
            n_ends += slice.n_ends
        return result


cdef class Folder:
    """Puts the words that need it through Python, so that the Unicode rules stay Python's own.

    `meet` is called once for each code point beyond ASCII that the splitter may see, and says
    whether a word needs `rewrite` for holding it. `rewrite` is called once for each block, with a
    run of words on each line, and must keep the lines.
    """

    cdef object rewrite, meet
    cdef uint8_t *standing

    def __cinit__(self, rewrite, meet):
        self.rewrite, self.meet = rewrite, meet
        self.standing = <uint8_t *>calloc(0x110000, 1)
        if self.standing == NULL:
            raise MemoryError

    def __dealloc__(self):
        free(self.standing)

    cdef int64_t next_change(self, const uint8_t *text, int64_t at, int64_t size, int passing=FE_PLAIN) except -1:
        """The start of the next character that needs rewriting, or `size`."""
        cdef uint32_t code
        while True:
            at = fe_skip(text, at, size, self.standing, passing, &code)
            if at == size or self.standing[code] == FE_CHANGED:
                return at
            self.standing[code] = FE_CHANGED if self.meet(code) else FE_PLAIN

    def fold(self, bytes block not None):
        """`block` is valid UTF-8, but for surrogates."""
        cdef const uint8_t *text = block
        cdef int64_t size = len(block), start, end = 0, at = self.next_change(text, 0, size)
        if at == size:
            return block
        cdef list kept = [], runs = []
        view = memoryview(block)
        while at < size:
            start = at
            while start > end and not is_break(text[start - 1], False):
                start -= 1
            kept.append(view[end:start] if start - end > 1024 else block[end:start])
            while True:
                end = at
                while end < size and not is_break(text[end], False):
                    end += 1
                at = self.next_change(text, end, size)
                if at == size or at - end > 16 or memchr(text + end, b"\n", at - end):
                    break
            runs.append(block[start:end])
        cdef bytes rewritten = self.rewrite(b"\n".join(runs))
        self.next_change(rewritten, 0, len(rewritten), FE_PLAIN | FE_CHANGED)  # meets what is new
        cdef list pieces = [view[end:]] * (2 * len(runs) + 1)
        pieces[0:2 * len(runs):2] = kept
        pieces[1::2] = rewritten.split(b"\n")
        return b"".join(pieces)
