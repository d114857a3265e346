"""The lines of an ARPA file, formatted in parallel."""

from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcpy

from fastembed._core.decimal cimport FE_NUMBER_BYTES, FE_SLACK, fe_put_float
from fastembed._core.job cimport Job
from fastembed._core.keys cimport FE_INTEGER
from fastembed._core.ngram_trie cimport FE_MOST_ORDER, Trie, fe_level, fe_node, fe_prefetch, fe_start

cdef enum:
    LINES = 2048  # n-grams; few, so that the text of two jobs fits beside a model that has spilled
    CHUNKS_PER_WORKER = 8
    SHORT = 16  # bytes that are copied at once
    AHEAD = 8

INTEGER, SPARE = FE_INTEGER, SHORT

ctypedef struct Buffer:
    uint8_t *bytes
    int64_t size, room


cdef fe_node parent_of(const fe_level *level, fe_node child) noexcept nogil:
    cdef fe_node low = 0, high = level.size, middle
    while high - low > 1:
        middle = low + (high - low) // 2
        if fe_start(level, middle) <= child:
            low = middle
        else:
            high = middle
    return low


cdef class Formatting(Job):
    """For each stretch of n-grams: `load`, `run`, `write`.

    `names` and `offsets` are the arrays of the keys, none of them empty, and SPARE more bytes.
    """

    cdef Trie trie
    cdef const uint8_t[::1] names
    cdef const int64_t[::1] offsets
    cdef int workers, level, capacity
    cdef int64_t start, end
    cdef Buffer *buffers
    cdef bint damaged

    def __init__(self, Trie trie not None, names, offsets, int workers):
        self.trie, self.names, self.offsets, self.workers = trie, names, offsets, workers
        assert len(offsets) == len(trie.keys) + 1 and offsets[len(trie.keys)] + SHORT <= len(names)
        self.buffers = <Buffer *>calloc(CHUNKS_PER_WORKER * workers, sizeof(Buffer))
        if self.buffers == NULL:
            raise MemoryError
        self.capacity = CHUNKS_PER_WORKER * workers

    def __dealloc__(self):
        cdef int i
        for i in range(self.capacity):
            free(self.buffers[i].bytes)
        free(self.buffers)

    def load(self, int level, int64_t start):
        """Takes n-grams of a level from `start`, and returns where it stopped."""
        self.level, self.start = level, start
        self.end = min(start + <int64_t>self.capacity * LINES, <int64_t>self.trie.trie.levels[level].size)
        Job.__init__(self, (self.end - start + LINES - 1) // LINES, self.workers)
        return self.end

    def write(self, stream):
        if self.damaged:
            raise ValueError("the model is damaged, and was not written. Restore it from a copy")
        cdef int64_t i
        for i in range(self.chunks):
            # A copy: a compressing or remote stream may keep what it is given.
            stream.write(self.buffers[i].bytes[:self.buffers[i].size])

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef const fe_level *levels = self.trie.trie.levels
        cdef const fe_level *top = levels + self.level
        cdef const int64_t *offsets = &self.offsets[0]
        cdef const uint8_t *names = &self.names[0]
        cdef const uint8_t *name
        cdef int k, last = self.level
        cdef bint inner = last + 1 < self.trie.trie.order
        cdef int64_t node, size, needed, start = self.start + chunk * LINES, end = min(start + LINES, self.end)
        cdef fe_node path[FE_MOST_ORDER]
        cdef uint32_t words[FE_MOST_ORDER]
        cdef Buffer *buffer = &self.buffers[chunk]
        cdef int64_t used = 0
        cdef uint8_t *out
        path[last] = start
        for k in range(last - 1, -1, -1):
            if levels[k].size == 0:
                self.damaged = True
                return 0
            path[k] = parent_of(levels + k, path[k + 1])
        for node in range(start, end):
            if last:
                fe_prefetch(offsets + top.words[min(node + 2 * AHEAD, end - 1)])
                fe_prefetch(names + offsets[min(<fe_node>top.words[min(node + AHEAD, end - 1)], levels.size)])
            path[last], needed = node, 2 * FE_NUMBER_BYTES + FE_SLACK
            for k in range(last, -1, -1):
                while k < last and fe_start(levels + k, path[k] + 1) <= path[k + 1] and path[k] + 1 < levels[k].size:
                    path[k] += 1
                words[k] = <uint32_t>levels[k].words[path[k]] if k else path[0]
                if words[k] >= levels.size:
                    self.damaged = True
                    return 0
                needed += offsets[words[k] + 1] - offsets[words[k]] + 1
            if not isfinite(top.probabilities[node]) or (inner and not isfinite(top.backoffs[node])):
                self.damaged = True
                return 0
            if used + needed > buffer.room:
                out = <uint8_t *>realloc(buffer.bytes, 2 * (used + needed))
                if out == NULL:
                    return -1
                buffer.bytes, buffer.room = out, 2 * (used + needed)

            out = fe_put_float(buffer.bytes + used, top.probabilities[node]) + 1
            (out - 1)[0] = b"\t"
            for k in range(last + 1):
                name = names + offsets[words[k]]
                name += name[0] == FE_INTEGER
                size = names + offsets[words[k] + 1] - name
                memcpy(out, name, SHORT)
                if size > SHORT:
                    memcpy(out, name, size)
                out[size] = b" "
                out += size + 1
            if inner:
                (out - 1)[0] = b"\t"
                out = fe_put_float(out, top.backoffs[node]) + 1
            (out - 1)[0] = b"\n"
            used = out - buffer.bytes
        buffer.size = used
        return 0
