# distutils: sources = csrc/text/split.c
"""Blocks of text to token ids, in parallel."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport uint32_t
from libc.stdlib cimport calloc, free
from libc.string cimport memchr, memcpy

from fastembed._core.keys cimport FE_TOKEN_END

cdef extern from "text/split.h" nogil:
    enum:
        FE_PLAIN, FE_CHANGED, FE_SWAPPED
    int64_t fe_skip(const uint8_t *text, int64_t at, int64_t size, const uint8_t *standing, int passing, uint32_t *code)

cdef extern from "text/utf8.h" nogil:
    bint fe_is_utf8(const uint8_t *text, int64_t size)

cdef enum:
    SLICES_A_WORKER = 4
    MOST_SLICES = 256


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


def sound_middle(bytes data not None):
    """The start and end of a part that is UTF-8, or (0, 0).

    Both follow ASCII other than CR, where a decoder of text and of line ends holds nothing back.
    """
    cdef const uint8_t *text = data
    cdef int64_t start = 3, end = len(data)
    with nogil:
        while start < end and (text[start - 1] >= 0x80 or text[start - 1] == 13):
            start += 1
        while start < end and (text[end - 1] >= 0x80 or text[end - 1] == 13):
            end -= 1
        if start >= end or not fe_is_utf8(text + start, end - start):
            start = end = 0
    return start, end


cdef class Splitter(Job):
    """Splits blocks of up to `capacity` slices of text, which a `Merger` then collects.

    If `closed`, `keys` is left alone, and every key that it lacks gets the id `len(keys)`.
    """

    def __init__(self, KeyTable keys not None, const uint8_t[::1] in_token, bint lower_ascii, int workers,
                 bint closed=False):
        keys.indexed()
        self.keys, self.workers = keys, workers
        if in_token is not None:
            assert in_token.shape[0] == 0x110000
            self.in_token = in_token
            self.how.in_token = &in_token[0]
        self.how.lower_ascii, self.closed = lower_ascii, closed
        cdef int capacity = min(SLICES_A_WORKER * workers, <int>MOST_SLICES)
        self.slices = <fe_slice *>calloc(capacity, sizeof(fe_slice))
        self.texts = <Text *>calloc(capacity, sizeof(Text))
        if self.slices == NULL or self.texts == NULL:
            raise MemoryError
        self.capacity = capacity

    def __dealloc__(self):
        cdef int i
        for i in range(self.capacity):
            fe_slice_free(&self.slices[i])
        free(self.slices)
        free(self.texts)

    def split(self, tuple block not None, meanwhile):
        """Each slice ends between tokens. Returns what `meanwhile` does."""
        assert len(block) <= self.capacity
        cdef bytes text
        for i, text in enumerate(block):
            self.texts[<int>i] = Text(text, len(text))
        Job.__init__(self, len(block), self.workers, brief=True)
        return self.run(meanwhile=meanwhile)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef fe_slice slice = self.slices[chunk]  # a copy, as neighbours share a cache line
        cdef Text text = self.texts[chunk]
        cdef int status
        if self.closed:
            status = fe_split_closed(&self.keys.table, self.how, text.start, text.size, &slice)
        else:
            status = fe_split(&self.keys.table, self.how, text.start, text.size, &slice)
        self.slices[chunk] = slice
        return status


cdef class Folder:
    """Puts the words that need it through Python, so that the Unicode rules stay Python's own.

    `meet` is called once for each code point beyond ASCII that the splitter may see. It gives the
    UTF-8, of the same length, that takes its place; or None if a word needs `rewrite` for holding
    it. `rewrite` is called once for each block, with a run of words on each line, and must keep
    the lines.
    """

    cdef object rewrite, meet
    cdef uint8_t *standing
    cdef dict swaps

    def __cinit__(self, rewrite, meet):
        self.rewrite, self.meet, self.swaps = rewrite, meet, {}
        self.standing = <uint8_t *>calloc(0x110000, 1)
        if self.standing == NULL:
            raise MemoryError

    def __dealloc__(self):
        free(self.standing)

    cdef int64_t next_stop(self, const uint8_t *text, int64_t at, int64_t size, int passing, uint32_t *code) except -1:
        """The start of the next character whose standing is not among `passing`, or `size`."""
        while True:
            at = fe_skip(text, at, size, self.standing, passing, code)
            if at == size or self.standing[code[0]]:
                return at
            swap = self.meet(code[0])
            if swap is None:
                self.standing[code[0]] = FE_CHANGED
            elif swap == text[at:at + len(swap)]:
                self.standing[code[0]] = FE_PLAIN
            else:
                self.swaps[code[0]] = swap
                self.standing[code[0]] = FE_SWAPPED

    cdef int64_t next_change(self, const uint8_t *text, uint8_t *copy, int64_t at, int64_t size) except -1:
        """Makes swaps in `copy`, up to the next character that needs rewriting."""
        cdef uint32_t code
        cdef bytes swap
        while True:
            at = self.next_stop(text, at, size, FE_PLAIN, &code)
            if at == size or self.standing[code] == FE_CHANGED:
                return at
            swap = self.swaps[code]
            memcpy(copy + at, <char *>swap, len(swap))
            at += len(swap)

    def fold(self, bytes block not None):
        """`block` is valid UTF-8, but for surrogates."""
        cdef const uint8_t *text = block
        cdef uint32_t code
        cdef int64_t size = len(block), start, end = 0, at = self.next_stop(text, 0, size, FE_PLAIN, &code)
        if at == size:
            return block
        cdef bytes swapped = PyBytes_FromStringAndSize(NULL, size)
        cdef uint8_t *copy = <uint8_t *>memcpy(<char *>swapped, text, size)
        at = self.next_change(text, copy, at, size)
        if at == size:
            return swapped
        cdef list kept = [], runs = []
        view = memoryview(swapped)
        while at < size:
            start = at
            while start > end and not is_break(text[start - 1], False):
                start -= 1
            kept.append(view[end:start] if start - end > 1024 else swapped[end:start])
            while True:
                end = at
                while end < size and not is_break(text[end], False):
                    end += 1
                at = self.next_change(text, copy, end, size)
                if at == size or at - end > 16 or memchr(text + end, b"\n", at - end):
                    break
            runs.append(block[start:end])
        cdef bytes rewritten = self.rewrite(b"\n".join(runs))
        self.next_stop(rewritten, 0, len(rewritten), FE_PLAIN | FE_CHANGED | FE_SWAPPED, &code)  # meets what is new
        cdef list pieces = [view[end:]] * (2 * len(runs) + 1)
        pieces[0:2 * len(runs):2] = kept
        pieces[1::2] = rewritten.split(b"\n")
        return b"".join(pieces)
