# distutils: sources = csrc/kernels/word2vec.c
"""One Hogwild epoch of a word model, and Doc2Vec's inference."""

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

    ctypedef struct fe_table:
        float *rows
        const float *locks

    ctypedef struct fe_lists:
        const int64_t *starts
        const int32_t *numbers

    ctypedef struct fe_word_plan:
        const int32_t *ids
        const int64_t *offsets
        int64_t documents
        const fe_fate *fates
        fe_weights inputs, word_outputs, node_outputs
        int size, input_stride, stride, threads
        const float *locks
        uint32_t words
        fe_table wholes, ngrams, tags, filler
        fe_lists ngrams_of, tags_of
        int most_tags, concatenate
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

    ctypedef struct fe_inference:
        int64_t first, end, epochs
        float first_rate, last_rate
        const int *stopped

    int fe_train_words(int isa, const fe_word_plan *plan, const fe_chunk *chunk, fe_tally *tally)
    int fe_infer_tags(int isa, const fe_word_plan *plan, const fe_inference *task)

# Tests set this to switch threads between scoring and updating, as more cores would.
interleave = 0

TALLY = np.dtype([("loss", "f8"), ("measured", "i8"), ("scores", "i8"), ("predictions", "i8"), ("words", "i8")])


def has_known_word(const int32_t[::1] ids not None, const int64_t[::1] offsets not None,
                   const int32_t[::1] rows not None):
    """For each document, whether one of its tokens has a row that is not negative."""
    result = np.zeros(offsets.shape[0] - 1, np.uint8)
    cdef uint8_t[::1] found = result
    cdef int64_t d, i
    with nogil:
        for d in range(found.shape[0]):
            for i in range(offsets[d], offsets[d + 1]):
                if rows[ids[i]] >= 0:
                    found[d] = True
                    break
    return result.view(bool)


cdef class WordJob(Job):
    """A plan for the kernel. The `use_*` methods give it its text and its weights."""

    cdef fe_word_plan plan
    cdef list held  # the arrays that the plan points into
    cdef int isa
    cdef int input_width, output_width  # of the matrices, with any padding

    def __init__(self, form, uint32_t words, uint64_t seed, int64_t chunks, int workers):
        Job.__init__(self, chunks, workers)
        self.isa, self.held = chosen_isa(), []
        self.plan.skip_gram, self.plan.mean, self.plan.concatenate = form.skip_gram, form.mean, form.tag_count > 0
        self.plan.window, self.plan.most_tags = form.window, form.tag_count
        self.plan.shrink_windows = form.shrink_windows and form.window and not self.plan.concatenate
        self.plan.size = self.input_width = form.size
        self.output_width = form.size * (form.tag_count + 2 * form.window if form.tag_count else 1)
        self.plan.input_stride, self.plan.stride = (self.input_width + 15) & -16, (self.output_width + 15) & -16
        self.plan.words, self.plan.seed, self.plan.threads = words, seed, self.threads

    def use_text(self, const int32_t[::1] ids not None, const int64_t[::1] offsets not None,
                 const uint32_t[:, ::1] fates not None):
        self.held += ids, offsets, fates
        self.plan.ids, self.plan.offsets, self.plan.documents = &ids[0], &offsets[0], offsets.shape[0] - 1
        self.plan.fates = <const fe_fate *>&fates[0, 0]

    cdef float *hold(self, const float[:, ::1] rows, int width) except? NULL:
        assert rows.shape[1] == width
        self.held.append(rows)
        return <float *>&rows[0, 0]

    cdef const float *hold_locks(self, const float[::1] locks, int64_t rows) except? NULL:
        if locks is None:
            return NULL
        assert locks.shape[0] == rows
        self.held.append(locks)
        return &locks[0]

    cdef int use_rows(self, fe_weights *weights, rows, uint32_t hot, int width) except -1:
        assert hot <= len(rows) == self.plan.words
        weights.rows, weights.hot = self.hold(rows, width), hot
        return 0

    def use_inputs(self, rows, uint32_t hot=0, locks=None):
        self.use_rows(&self.plan.inputs, rows, hot, self.input_width)
        self.plan.locks = self.hold_locks(locks, self.plan.words)

    def use_filler(self, row):
        assert len(row) == 1
        self.plan.filler.rows = self.hold(row, self.plan.size)

    def use_negatives(self, rows, uint32_t hot, const uint32_t[:, ::1] noise not None, int negative):
        assert noise.shape[0] == self.plan.words
        self.use_rows(&self.plan.word_outputs, rows, hot, self.output_width)
        self.held.append(noise)
        self.plan.noise, self.plan.negative = <const fe_alias *>&noise[0, 0], negative

    def use_tree(self, rows, uint32_t hot, const uint32_t[::1] word_links not None,
                 const uint32_t[::1] node_links not None, const uint8_t[::1] depths not None, int deepest):
        assert word_links.shape[0] == self.plan.words
        self.use_rows(&self.plan.node_outputs, rows, hot, self.output_width)
        self.held += word_links, node_links, depths
        self.plan.word_links, self.plan.node_links = &word_links[0], &node_links[0]
        self.plan.depths, self.plan.deepest = &depths[0], deepest


cdef class WordEpoch(WordJob):
    """Visits chunk `order[i]` of the text i-th. Its matrices are padded, and its tables are not."""

    cdef const int64_t[::1] order
    cdef int64_t chunk_size
    cdef double first_rate, slope
    cdef fe_tally[::1] results
    cdef float[:, ::1] scratch
    cdef readonly object tallies

    def __init__(self, form, uint32_t words, const int64_t[::1] order not None, int64_t chunk_size,
                 double first_rate, double last_rate, uint64_t seed, int workers):
        WordJob.__init__(self, form, words, seed, order.shape[0], workers)
        self.input_width, self.output_width = self.plan.input_stride, self.plan.stride
        self.order, self.chunk_size = order, chunk_size
        self.first_rate, self.slope = first_rate, (last_rate - first_rate) / self.chunks
        self.results = self.tallies = np.zeros(self.threads, TALLY)
        self.plan.interleave = interleave

    cdef int use_rows(self, fe_weights *weights, rows, uint32_t hot, int width) except -1:
        assert rows.flags.writeable
        WordJob.use_rows(self, weights, rows, hot, width)
        cdef int64_t outputs = self.plan.word_outputs.hot + self.plan.node_outputs.hot
        copies = self.plan.inputs.hot * self.plan.input_stride + outputs * self.plan.stride
        room = np.empty(self.threads * 2 * copies + 16, np.float32)
        aligned = room[-room.ctypes.data % 64 // 4:][:len(room) - 16]
        self.scratch = aligned.reshape(self.threads, len(aligned) // self.threads)
        return 0

    cdef int use_table(self, fe_table *table, rows, locks) except -1:
        assert rows.flags.writeable
        table.rows, table.locks = self.hold(rows, self.plan.size), self.hold_locks(locks, len(rows))
        return 0

    cdef int use_lists(self, fe_lists *lists, const int64_t[::1] starts, const int32_t[::1] numbers,
                       int64_t items) except -1:
        assert starts.shape[0] == items + 1
        self.held += starts, numbers
        lists.starts, lists.numbers = &starts[0], &numbers[0]
        return 0

    def use_subwords(self, wholes, whole_locks, ngrams, ngram_locks, starts not None, buckets not None):
        """In place of `use_inputs`. Each word's buckets must be in rising order."""
        assert len(wholes) == self.plan.words
        self.use_table(&self.plan.wholes, wholes, whole_locks)
        self.use_table(&self.plan.ngrams, ngrams, ngram_locks)
        self.use_lists(&self.plan.ngrams_of, starts, buckets, self.plan.words)

    def use_tags(self, rows, locks, starts not None, numbers not None):
        """After `use_text`. To be concatenated, each document with words must have the form's count."""
        self.use_table(&self.plan.tags, rows, locks)
        self.use_lists(&self.plan.tags_of, starts, numbers, self.plan.documents)
        if not self.plan.concatenate:
            self.plan.most_tags = np.diff(starts).max()

    cdef int work(self, int64_t turn, int thread) noexcept nogil:
        cdef fe_chunk chunk
        chunk.begin = self.order[turn] * self.chunk_size
        chunk.end = min(chunk.begin + self.chunk_size, self.plan.offsets[self.plan.documents])
        chunk.first_rate = self.first_rate + self.slope * turn
        chunk.last_rate = self.first_rate + self.slope * (turn + 1)
        chunk.scratch = &self.scratch[thread, 0]
        return fe_train_words(self.isa, &self.plan, &chunk, &self.results[thread])


cdef class Inference(WordJob):
    """Fits a row of `vectors` to each document. Chunk i is documents cuts[i]..cuts[i + 1] - 1.

    Its matrices have no padding, and are only read.
    """

    cdef const int64_t[::1] cuts
    cdef fe_inference task
    cdef readonly object vectors

    def __init__(self, form, uint32_t words, const int64_t[::1] cuts not None, int64_t epochs,
                 float first_rate, float last_rate, uint64_t seed, int workers):
        WordJob.__init__(self, form, words, seed, cuts.shape[0] - 1, workers)
        self.cuts, self.vectors = cuts, np.zeros((cuts[self.chunks], form.size), np.float32)
        self.plan.tags.rows = self.hold(self.vectors, form.size)
        self.plan.most_tags = max(1, form.tag_count)
        self.task.epochs, self.task.first_rate, self.task.last_rate = epochs, first_rate, last_rate
        self.task.stopped = <const int *>&self.stopped

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef fe_inference task = self.task
        task.first, task.end = self.cuts[chunk], self.cuts[chunk + 1]
        return fe_infer_tags(self.isa, &self.plan, &task)
