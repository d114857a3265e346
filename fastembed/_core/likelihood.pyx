# distutils: sources = csrc/kernels/likelihood.c
"""The log-probability of documents under hierarchical softmax."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from fastembed._core.cpu cimport chosen_isa
from fastembed._core.job cimport Job

import numpy as np

cdef extern from "words/likelihood.h" nogil:
    ctypedef struct fe_scoring:
        const int32_t *rows
        const float *inputs
        const float *nodes
        const uint32_t *word_links
        const uint32_t *node_links
        const uint8_t *depths
        int size, deepest, skip_gram, mean, window

    ctypedef struct fe_piece:
        pass

    int fe_score_pieces(int isa, const fe_scoring *model, const fe_piece *pieces, int64_t n, double *scores)


cdef class Likelihood(Job):
    """Fills `scores`, for pieces of documents. Chunk c is pieces `cuts[c]` to `cuts[c + 1]`."""

    cdef fe_scoring model
    cdef tuple held
    cdef int isa
    cdef const int64_t[:, ::1] pieces
    cdef const int64_t[::1] cuts
    cdef double[::1] results
    cdef readonly object scores

    def __init__(self, settings, const float[:, ::1] inputs not None, const float[:, ::1] nodes not None, tree,
                 const int32_t[::1] rows not None, const int64_t[:, ::1] pieces not None,
                 const int64_t[::1] cuts not None, int workers):
        cdef const uint32_t[::1] word_links = tree.word_links, node_links = tree.node_links
        cdef const uint8_t[::1] depths = tree.depths
        assert inputs.shape[0] == nodes.shape[0] == depths.shape[0] and inputs.shape[1] == nodes.shape[1]
        assert pieces.shape[1] == 4
        Job.__init__(self, cuts.shape[0] - 1, workers)
        self.isa, self.held, self.pieces, self.cuts = chosen_isa(), (inputs, nodes, tree, rows), pieces, cuts
        self.results = self.scores = np.zeros(pieces.shape[0])
        self.model = fe_scoring(&rows[0], &inputs[0, 0], &nodes[0, 0], &word_links[0], &node_links[0], &depths[0],
                                inputs.shape[1], tree.depths.max(), settings.sg, settings.cbow_mean, settings.window)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t first = self.cuts[chunk]
        return fe_score_pieces(self.isa, &self.model, <const fe_piece *>&self.pieces[first, 0],
                               self.cuts[chunk + 1] - first, &self.results[first])
