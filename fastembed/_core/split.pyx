# distutils: sources = csrc/text/split.c
"""Blocks of text to token ids, in parallel."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memchr, memcpy

from fastembed._core.job cimport Job
from fastembed._core.keys cimport FE_TOKEN_END, KeyTable, fe_table

import numpy as np

cdef extern from "text/split.h" nogil:
    ctypedef struct fe_slice:
        int64_t *ends
        int64_t n_ids, n_ends

    ctypedef struct fe_splitting:
        const uint8_t *in_token
        int lower_ascii

    int fe_split(const fe_table *known, fe_splitting how, const uint8_t *text, int64_t size, fe_slice *slice)
    int fe_merge(fe_table *known, const fe_slice *slice, int32_t *ids)
    void fe_slice_free(fe_slice *slice)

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
    """For each block of text: `load`, `run`, `collect`. New keys are added to `keys`."""

    cdef KeyTable keys
    cdef const uint8_t[::1] in_token
    cdef fe_splitting how
    cdef int workers, capacity
    cdef bytes block
    cdef const uint8_t *text
    cdef int64_t[::1] cuts
    cdef fe_slice *slices

    def __init__(self, KeyTable keys not None, const uint8_t[::1] in_token, bint lower_ascii, int workers):
        keys.indexed()
        self.keys, self.workers = keys, workers
        if in_token is not None:
            assert in_token.shape[0] == 0x110000
            self.in_token = in_token
            self.how.in_token = &in_token[0]
        self.how.lower_ascii = lower_ascii
        self.slices = <fe_slice *>calloc(4 * workers, sizeof(fe_slice))
        if self.slices == NULL:
            raise MemoryError
        self.capacity = 4 * workers
        self.cuts = np.zeros(self.capacity + 1, np.int64)

    def __dealloc__(self):
        cdef int i
        for i in range(self.capacity):
            fe_slice_free(&self.slices[i])
        free(self.slices)

    def load(self, bytes block not None):
        cdef int64_t i, cut = 0, size = len(block), slices = min(self.capacity, 1 + size // SMALLEST_SLICE)
        self.block, self.text = block, block
        for i in range(1, slices + 1):
            cut = max(cut, size * i // slices)
            while cut < size and not is_break(self.text[cut - 1], self.how.in_token == NULL):
                cut += 1
            self.cuts[i] = cut
        Job.__init__(self, slices, self.workers)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef fe_slice slice = self.slices[chunk]  # neighbours share a cache line
        cdef int64_t start = self.cuts[chunk]
        cdef int status = fe_split(&self.keys.table, self.how, self.text + start, self.cuts[chunk + 1] - start, &slice)
        self.slices[chunk] = slice
        return status

    def collect(self, int64_t before):
        """The block's ids, and the ends of its documents counted from `before`."""
        cdef int64_t i, j, n_ids = 0, n_ends = 0
        cdef const fe_slice *slice
        for i in range(self.chunks):
            n_ids += self.slices[i].n_ids
            n_ends += self.slices[i].n_ends
        result = np.empty(n_ids, np.int32), np.empty(n_ends, np.int64)
        cdef int32_t[::1] ids = result[0]
        cdef int64_t[::1] ends = result[1]
        n_ids = n_ends = 0
        for i in range(self.chunks):
            slice = &self.slices[i]
            if fe_merge(&self.keys.table, slice, &ids[n_ids]):
                raise MemoryError(f"out of memory after {len(self.keys):,} distinct tokens")
            for j in range(slice.n_ends):
                ends[n_ends + j] = before + n_ids + slice.ends[j]
            n_ids += slice.n_ids
            n_ends += slice.n_ends
        return result


cdef inline int64_t skip_ascii(const uint8_t *text, int64_t at, int64_t size) noexcept nogil:
    cdef uint64_t word
    while at + 8 <= size:
        memcpy(&word, text + at, 8)
        if word & 0x8080808080808080ULL:
            break
        at += 8
    while at < size and text[at] < 0x80:
        at += 1
    return at


def rewrite_non_ascii(bytes block not None, rewrite):
    """`block` with every run of words that holds a non-ASCII byte put through `rewrite`.

    `rewrite` is called once, with a run on each line, and must keep the lines. So the Unicode rules
    stay Python's own, and ASCII text never pays for them.
    """
    cdef const uint8_t *text = block
    cdef int64_t size = len(block), start, end = 0, at = skip_ascii(text, 0, size)
    cdef list kept = [], runs = []
    while at < size:
        start = at
        while start > end and not is_break(text[start - 1], False):
            start -= 1
        kept.append(block[end:start])
        while True:
            end = at
            while end < size and not is_break(text[end], False):
                end += 1
            at = skip_ascii(text, end, size)
            if at == size or at - end > 16 or memchr(text + end, b"\n", at - end):
                break
        runs.append(block[start:end])
    if not runs:
        return block
    cdef list pieces = [block[end:]] * (2 * len(runs) + 1)
    pieces[0:2 * len(runs):2] = kept
    pieces[1::2] = rewrite(b"\n".join(runs)).split(b"\n")
    return b"".join(pieces)
