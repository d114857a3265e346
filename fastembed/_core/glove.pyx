# distutils: sources = csrc/kernels/glove.c
"""GloVe: its first weights, dealing cells into tiles, and training on tiles.

Word i is number i // groups in group i % groups. Tile (a, b) has the stored cells whose row is in
group a and whose column is in group b.
"""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t

from fastembed._core.cpu cimport chosen_isa
from fastembed._core.job cimport Job

import numpy as np

cdef extern from "counts/glove.h" nogil:
    ctypedef struct fe_record:
        uint16_t row, column
        float log_count
    ctypedef struct fe_glove:
        int64_t spacing
        int size, stride
        float rate, log_x_max, exponent
    ctypedef struct fe_glove_sums:
        double cost, scale
        int64_t trained
    void fe_glove_train(int isa, const fe_glove *model, float *rows, float *columns, const fe_record *records,
                        int64_t n, bint skip_diagonal, fe_glove_sums *sums)
    void fe_raise_flag(int32_t *flag)
    bint fe_flag_is_up(int32_t *flag)
    int fe_yield()
    int64_t fe_read_at(int file, void *buffer, int64_t size, int64_t place)
    void fe_read_soon(int file, int64_t place, int64_t size)

cdef extern from "random.h" nogil:
    ctypedef struct fe_random:
        uint64_t seed, drawn
    uint64_t fe_random_at(uint64_t seed, uint64_t index)
    uint64_t fe_random_next(fe_random *random)
    uint32_t fe_below(uint64_t bits, uint32_t limit)

cdef enum:
    CHUNK = 1 << 19  # floats
    PIECE = 1 << 15  # records that are read, and trained, at once


cdef class ByWords(Job):
    """A pass over the weights. Subclasses write `visit`."""

    cdef float[:, :, :, ::1] weights
    cdef int64_t step
    cdef int size

    def __init__(self, weights, int size, int workers):
        assert weights.shape[0] == weights.shape[2] == 2 and size < weights.shape[3]
        self.weights, self.size, self.step = weights, size, 1 + CHUNK // weights.shape[3]
        Job.__init__(self, (weights.shape[1] + self.step - 1) // self.step, workers)

    cdef void visit(self, int64_t word) noexcept nogil:
        pass

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t word
        for word in range(chunk * self.step, min((chunk + 1) * self.step, self.weights.shape[1])):
            self.visit(word)
        return 0


cdef class Start(ByWords):
    cdef uint64_t seed

    def draw(self, uint64_t seed):
        """Vectors and biases uniform within 0.5 / size of zero, and accumulators of 1."""
        self.seed = seed
        self.run()

    cdef void visit(self, int64_t word) noexcept nogil:
        cdef fe_random random = fe_random(fe_random_at(self.seed, word), 0)
        cdef int side, k, size = self.size, stride = self.weights.shape[3]
        cdef float scale = 1.0 / size / 4294967296.0
        cdef float *row
        for side in range(2):
            row = &self.weights[side, word, 0, 0]
            for k in range(stride):
                row[k], row[stride + k] = 0, 1
            for k in range(size + 1):
                row[k] = scale * <int32_t>(fe_random_next(&random) >> 32)


cdef class Sum(ByWords):
    cdef float[:, ::1] out

    def vectors(self):
        """W + C."""
        self.out = out = np.empty((self.weights.shape[1], self.size), np.float32)
        self.run()
        return out

    cdef void visit(self, int64_t word) noexcept nogil:
        cdef const float *w = &self.weights[0, word, 0, 0]
        cdef const float *c = &self.weights[1, word, 0, 0]
        cdef float *out = &self.out[word, 0]
        cdef int k
        for k in range(self.size):
            out[k] = w[k] + c[k]


cdef class Deal(Job):
    """The tiles of some groups of rows, end to end in `records`, with their `sizes`.

    Row i of the k-th group is cells starts[k, i]..ends[k, i]. Rows are dealt in `order`, and then
    each `mixed` records of a tile are shuffled.
    """

    cdef const int64_t[:, ::1] starts, ends
    cdef const int64_t[::1] order, firsts
    cdef const int32_t[::1] columns
    cdef const double[::1] values
    cdef uint64_t[::1] out
    cdef int64_t[:, ::1] counts, cursors
    cdef uint64_t seed
    cdef int64_t first_group, mixed
    cdef readonly object records, sizes

    def __init__(self, starts, ends, columns, values, order, int64_t groups, int64_t first_group,
                 int64_t mixed, uint64_t seed, int workers):
        assert starts.shape == ends.shape and starts.shape[1] == len(order) <= 1 << 16
        Job.__init__(self, len(starts), workers)
        self.starts, self.ends, self.columns, self.values, self.order = starts, ends, columns, values, order
        self.first_group, self.mixed, self.seed = first_group, mixed, seed
        cells = (ends - starts).sum(axis=1)
        self.firsts = np.cumsum(cells) - cells
        self.out = self.records = np.empty(cells.sum(), np.uint64)
        self.counts = self.sizes = np.zeros((len(starts), groups), np.int64)
        self.cursors = np.zeros((self.threads, groups + 16), np.int64)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef uint32_t groups = self.counts.shape[1], column
        cdef int64_t *cursors = &self.cursors[thread, 0]
        cdef fe_record *records = <fe_record *>&self.out[0]
        cdef int64_t i, row, at, tile, size, end = self.firsts[chunk]
        for tile in range(groups):
            cursors[tile] = 0
        for row in range(self.order.shape[0]):
            for at in range(self.starts[chunk, row], self.ends[chunk, row]):
                cursors[<uint32_t>self.columns[at] % groups] += 1
        for tile in range(groups):
            size = self.counts[chunk, tile] = cursors[tile]
            cursors[tile] = end
            end += size
        for i in range(self.order.shape[0]):
            row = self.order[i]
            for at in range(self.starts[chunk, row], self.ends[chunk, row]):
                column = self.columns[at]
                records[cursors[column % groups]] = fe_record(row, column // groups, log(self.values[at]))
                cursors[column % groups] += 1
            if self.stopped:
                return 0
        cdef fe_random random = fe_random(fe_random_at(self.seed, self.first_group + chunk), 0)
        for tile in range(groups):
            at, end = cursors[tile] - self.counts[chunk, tile], cursors[tile]
            while at < end:
                shuffle(records + at, min(self.mixed, end - at), &random)
                at += self.mixed
        return 0


cdef inline void shuffle(fe_record *records, int64_t n, fe_random *random) noexcept nogil:
    cdef int64_t i, other
    for i in range(1, n):
        other = fe_below(fe_random_next(random), i + 1)
        records[i], records[other] = records[other], records[i]


cdef class Train(Job):
    """Trains word group a against context group b, for each (a, b) of `pairs`.

    `spans` gives the records of each pair: the start and end of tile (a, b), and those of the tile
    to be mirrored. A pair waits for the earlier ones that share a group with it. So no two threads
    write one row, and the result is that of a single thread.

    `same_words` is false if the two matrices hold different words, so that no cell is on the
    diagonal. With a `file`, which holds the records, each thread reads those that it trains on.
    """

    cdef float[:, :, :, ::1] weights
    cdef const uint64_t[::1] records
    cdef const int64_t[:, ::1] pairs, spans
    cdef int64_t[:, ::1] earlier
    cdef int32_t[::1] done
    cdef double[:, ::1] results
    cdef fe_glove model
    cdef uint64_t[:, ::1] rooms
    cdef int isa, file
    cdef bint same_words
    cdef readonly bint unreadable
    cdef readonly object sums

    def __init__(self, weights, int size, int64_t groups, records, pairs, spans, double rate, double x_max,
                 double exponent, int workers, bint same_words=True, file=None):
        assert weights.shape[0] == weights.shape[2] == 2 and weights.shape[3] == (size // 16 + 1) * 16
        Job.__init__(self, len(pairs), workers)
        self.weights, self.records, self.pairs, self.spans = weights, records, pairs, spans
        self.same_words, self.file = same_words, -1 if file is None else file
        self.rooms = np.empty((self.threads, 0 if file is None else PIECE), np.uint64)
        stride = weights.shape[3]
        self.model, self.isa = fe_glove(2 * stride * groups, size, stride, rate, log(x_max), exponent), chosen_isa()
        self.results = self.sums = np.zeros((self.chunks, 3))
        self.done = np.zeros(self.chunks, np.int32)
        self.earlier = np.empty((self.chunks, 2), np.int64)
        cdef int64_t[:, ::1] latest = np.full((groups, 2), -1, np.int64)
        cdef int64_t chunk, side
        for chunk in range(self.chunks):
            for side in range(2):
                self.earlier[chunk, side] = latest[self.pairs[chunk, side], side]
                latest[self.pairs[chunk, side], side] = chunk

    cdef void expect(self, int64_t chunk) noexcept nogil:
        cdef int64_t side, start, end
        for side in range(2):
            start, end = self.spans[chunk, 2 * side], self.spans[chunk, 2 * side + 1]
            if start < end:
                fe_read_soon(self.file, 8 * start, 8 * (end - start))

    cdef const fe_record *fetch(self, int64_t start, int64_t n, int thread) noexcept nogil:
        if self.file < 0:
            return <const fe_record *>&self.records[start]
        if fe_read_at(self.file, &self.rooms[thread, 0], 8 * n, 8 * start) == 8 * n:
            return <const fe_record *>&self.rooms[thread, 0]
        self.unreadable = self.stopped = True
        return NULL

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t side, start, n, a = self.pairs[chunk, 0], b = self.pairs[chunk, 1]
        if self.file >= 0 and chunk + 4 * self.threads < self.chunks:
            self.expect(chunk + 4 * self.threads)
        for side in range(2):
            while self.earlier[chunk, side] >= 0 and not fe_flag_is_up(&self.done[self.earlier[chunk, side]]):
                if self.stopped:
                    return 0
                fe_yield()
        cdef float *words = &self.weights[0, a, 0, 0]
        cdef float *contexts = &self.weights[1, b, 0, 0]
        cdef fe_glove_sums sums = fe_glove_sums(0, 0, 0)
        cdef const fe_record *records
        cdef int64_t piece = min(PIECE, 1 + (1 << 24) // self.model.stride)
        for side in range(2):
            start = self.spans[chunk, 2 * side]
            while start < self.spans[chunk, 2 * side + 1] and not self.stopped:
                n = min(piece, self.spans[chunk, 2 * side + 1] - start)
                records = self.fetch(start, n, thread)
                if records != NULL:
                    fe_glove_train(self.isa, &self.model, contexts if side else words, words if side else contexts,
                                   records, n, side and a == b and self.same_words, &sums)
                start += n
        self.results[chunk, 0], self.results[chunk, 1], self.results[chunk, 2] = sums.cost, sums.scale, sums.trained
        fe_raise_flag(&self.done[chunk])
        return 0
