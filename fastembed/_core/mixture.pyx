# distutils: sources = csrc/kernels/mixture.c
"""The topics of new documents, each on its own and with nothing random."""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uintptr_t
from libc.stdlib cimport free, malloc

from fastembed._core.cpu cimport chosen_isa
from fastembed._core.job cimport Job

import numpy as np

cdef extern from "topics.h" nogil:
    enum:
        FE_LINE
    ctypedef struct fe_mixture:
        int stride
        const float *word_topics
        const float *alpha
        const int32_t *words
        const float *counts
        int64_t n
        float *shares
        float *sums
        float *scratch
    float fe_refine(int isa, const fe_mixture *document, int first)

cdef enum:
    CHUNK = 1 << 18  # weights in one pass over a chunk
    MOST_PASSES = 100

cdef double SETTLED = 1e-3  # the share of a document that may still move in a pass


cdef class Infer(Job):
    """Fills `mixtures` from compressed rows of counts, whose words must be rows of `word_topics`.

    With `unseen`, other counts for the same cells, `scores` gets their log-likelihood.
    """

    cdef const int64_t[::1] starts, cuts
    cdef const int32_t[::1] words
    cdef const float[::1] counts, unseen, alpha
    cdef const float[:, ::1] word_topics
    cdef double[:, ::1] out
    cdef double[::1] sums
    cdef int isa
    cdef bint scoring
    cdef readonly object mixtures, scores

    def __init__(self, starts, words, counts, word_topics, alpha, int topics, int workers, unseen=None):
        assert word_topics.shape[1] == len(alpha) >= topics and len(alpha) % (FE_LINE // 4) == 0
        cdef int64_t cells = len(words), documents = len(starts) - 1
        Job.__init__(self, 1 + cells * len(alpha) // CHUNK, workers)
        cuts = np.searchsorted(starts, np.arange(self.chunks + 1) * cells // self.chunks)
        cuts[self.chunks] = documents
        self.starts, self.cuts, self.words, self.counts = starts, cuts, words, counts
        self.word_topics, self.alpha, self.isa = word_topics, alpha, chosen_isa()
        self.unseen, self.scoring = unseen, unseen is not None
        self.out = self.mixtures = np.empty((documents, topics))
        self.sums = self.scores = np.zeros(documents)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t row, longest = 0
        cdef fe_mixture document
        cdef int stride = self.alpha.shape[0]
        for row in range(self.cuts[chunk], self.cuts[chunk + 1]):
            longest = max(longest, self.starts[row + 1] - self.starts[row])
        cdef char *room = <char *>malloc((longest + 3) * stride * sizeof(float) + FE_LINE)
        if room == NULL:
            return -1
        document.stride, document.word_topics, document.alpha = stride, &self.word_topics[0, 0], &self.alpha[0]
        document.sums = <float *>(room + FE_LINE - <uintptr_t>room % FE_LINE)
        document.scratch, document.shares = document.sums + stride, document.sums + 3 * stride
        for row in range(self.cuts[chunk], self.cuts[chunk + 1]):
            document.words, document.counts = &self.words[self.starts[row]], &self.counts[self.starts[row]]
            document.n = self.starts[row + 1] - self.starts[row]
            self.settle(&document, &self.out[row, 0])
            if self.scoring:
                self.sums[row] = self.score(row)
        free(room)
        return 0

    cdef void settle(self, const fe_mixture *document, double *mixture) noexcept nogil:
        cdef double tokens = fe_refine(self.isa, document, True), total = 0
        cdef int k
        for k in range(MOST_PASSES):
            if self.stopped or fe_refine(self.isa, document, False) <= SETTLED * tokens:
                break
        for k in range(self.out.shape[1]):
            mixture[k] = <double>max(document.sums[k], 0) + document.alpha[k]
            total += mixture[k]
        for k in range(self.out.shape[1]):
            mixture[k] *= 1 / total

    cdef double score(self, int64_t row) noexcept nogil:
        cdef double total = 0, probability
        cdef int64_t cell, k
        for cell in range(self.starts[row], self.starts[row + 1]):
            if self.unseen[cell]:
                probability = 0
                for k in range(self.out.shape[1]):
                    probability += self.out[row, k] * self.word_topics[self.words[cell], k]
                total += self.unseen[cell] * log(probability)
        return total
