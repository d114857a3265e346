# distutils: sources = csrc/kernels/word2vec.c
"""One Hogwild epoch of Word2Vec."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from fastembed._core.cpu cimport chosen_isa
from fastembed._core.job cimport Job

import numpy as np

cdef extern from "words/plan.h" nogil:
    ctypedef struct fe_fate:
        pass

    ctypedef struct fe_alias:
        pass

    ctypedef struct fe_weights:
        float *rows
        uint32_t hot

    ctypedef struct fe_word_plan:
        const int32_t *ids
        const int64_t *offsets
        int64_t documents
        const fe_fate *fates
        fe_weights inputs, word_outputs, node_outputs
        int stride, threads
        const float *locks
        uint32_t words
        const fe_alias *noise
        int negative
        const uint32_t *word_links
        const uint32_t *node_links
        const uint8_t *depths
        int deepest, skip_gram, mean, window, shrink_windows
        uint64_t seed
        int interleave

    ctypedef struct fe_chunk:
        int64_t begin, end
        float first_rate, last_rate
        float *scratch

    ctypedef struct fe_tally:
        double loss
        int64_t measured, scores, predictions, words

    int fe_train_words(int isa, const fe_word_plan *plan, const fe_chunk *chunk, fe_tally *tally)

# Tests set this to switch threads between scoring and updating, as more cores would.
interleave = 0

TALLY = np.dtype([("loss", "f8"), ("measured", "i8"), ("scores", "i8"), ("predictions", "i8"), ("words", "i8")])


cdef class WordEpoch(Job):
    """Visits chunk `order[i]` of the text i-th. The `use_*` methods give it the rest of its plan."""

    cdef fe_word_plan plan
    cdef list held  # the arrays that the plan points into
    cdef int isa
    cdef const int64_t[::1] order
    cdef int64_t chunk_size
    cdef double first_rate, slope
    cdef fe_tally[::1] results
    cdef float[:, ::1] scratch
    cdef readonly object tallies

    def __init__(self, settings, const int64_t[::1] order not None, int64_t chunk_size,
                 double first_rate, double last_rate, uint64_t seed, int workers):
        Job.__init__(self, order.shape[0], workers)
        self.isa, self.held = chosen_isa(), []
        self.order, self.chunk_size = order, chunk_size
        self.first_rate, self.slope = first_rate, (last_rate - first_rate) / self.chunks
        self.results = self.tallies = np.zeros(self.threads, TALLY)
        self.plan.skip_gram, self.plan.mean = settings.sg, settings.cbow_mean
        self.plan.window, self.plan.shrink_windows = settings.window, settings.shrink_windows
        self.plan.seed, self.plan.threads, self.plan.interleave = seed, self.threads, interleave

    def use_text(self, const int32_t[::1] ids not None, const int64_t[::1] offsets not None,
                 const uint32_t[:, ::1] fates not None):
        self.held += ids, offsets, fates
        self.plan.ids, self.plan.offsets, self.plan.documents = &ids[0], &offsets[0], offsets.shape[0] - 1
        self.plan.fates = <const fe_fate *>&fates[0, 0]

    cdef int use_rows(self, fe_weights *weights, float[:, ::1] rows, uint32_t hot) except -1:
        assert hot <= rows.shape[0] == self.plan.words and rows.shape[1] == self.plan.stride
        self.held.append(rows)
        weights.rows, weights.hot = &rows[0, 0], hot
        copies = self.plan.inputs.hot + self.plan.word_outputs.hot + self.plan.node_outputs.hot
        room = np.empty(self.threads * 2 * <int64_t>copies * self.plan.stride + 16, np.float32)
        aligned = room[-room.ctypes.data % 64 // 4:][:len(room) - 16]
        self.scratch = aligned.reshape(self.threads, len(aligned) // self.threads)
        return 0

    def use_inputs(self, float[:, ::1] rows not None, uint32_t hot):
        assert rows.shape[1] % 16 == 0
        self.plan.words, self.plan.stride = rows.shape[0], rows.shape[1]
        self.use_rows(&self.plan.inputs, rows, hot)

    def use_locks(self, const float[::1] locks not None):
        assert locks.shape[0] == self.plan.words
        self.held.append(locks)
        self.plan.locks = &locks[0]

    def use_negatives(self, float[:, ::1] rows not None, uint32_t hot,
                      const uint32_t[:, ::1] noise not None, int negative):
        assert noise.shape[0] == self.plan.words
        self.use_rows(&self.plan.word_outputs, rows, hot)
        self.held.append(noise)
        self.plan.noise, self.plan.negative = <const fe_alias *>&noise[0, 0], negative

    def use_tree(self, float[:, ::1] rows not None, uint32_t hot, const uint32_t[::1] word_links not None,
                 const uint32_t[::1] node_links not None, const uint8_t[::1] depths not None):
        assert word_links.shape[0] == self.plan.words
        self.use_rows(&self.plan.node_outputs, rows, hot)
        self.held += word_links, node_links, depths
        self.plan.word_links, self.plan.node_links = &word_links[0], &node_links[0]
        self.plan.depths, self.plan.deepest = &depths[0], np.max(depths)

    cdef int work(self, int64_t turn, int thread) noexcept nogil:
        cdef fe_chunk chunk
        chunk.begin = self.order[turn] * self.chunk_size
        chunk.end = min(chunk.begin + self.chunk_size, self.plan.offsets[self.plan.documents])
        chunk.first_rate = self.first_rate + self.slope * turn
        chunk.last_rate = self.first_rate + self.slope * (turn + 1)
        chunk.scratch = &self.scratch[thread, 0]
        return fe_train_words(self.isa, &self.plan, &chunk, &self.results[thread])
