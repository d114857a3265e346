# distutils: sources = csrc/text/split.c
"""Scoring one sentence, or many in parallel. Text is split straight into the model's own ids."""

from cpython.bytearray cimport PyByteArray_AsString, PyByteArray_FromStringAndSize
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from cython cimport binding, final
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memset

from fastembed._core.job cimport Job
from fastembed._core.keys cimport fe_table
from fastembed._core.ngram_trie cimport FE_NEVER, Trie, fe_trie
from fastembed._core.split cimport fe_slice, fe_slice_free, fe_split_closed, fe_splitting

import numpy as np

cdef extern from "ngram/score.h" nogil:
    ctypedef struct fe_score:
        double total

    ctypedef struct fe_sentences:
        const int32_t *ids
        const int32_t *rows
        const int64_t *ends
        int64_t start, count
        int bos, eos

    void fe_score_sentences(const fe_trie *trie, fe_sentences text, fe_score *scores, float *values, const void *stopped)

cdef enum:
    LONGEST_KEPT = 1 << 16

LEAST = FE_NEVER / 2  # a total below this has a factor of 0
SCORE = np.dtype([("total", "f8"), ("known", "f8"), ("tokens", "i8"), ("unknown", "i8")])

ctypedef struct Piece:
    const uint8_t *text
    int64_t size, n_scores, n_values
    fe_score *scores
    float *values


@final
cdef class Reader:
    """A model with a way to split text: by a `Tokenizer`, or as framed tokens if that is None."""

    cdef Trie trie
    cdef const fe_table *keys
    cdef const uint8_t[::1] in_token
    cdef fe_splitting how
    cdef object prepare
    cdef fe_slice slice  # kept for the next call of `score`, which holds the GIL while it uses it

    def __init__(self, Trie trie not None, tokenizer, bint folds):
        self.trie, self.keys = trie, trie.keys.indexed()
        self.prepare = tokenizer.prepare if folds else None
        if tokenizer is not None:
            self.in_token = tokenizer.in_token
            assert self.in_token.shape[0] == 0x110000
            self.how = fe_splitting(&self.in_token[0], tokenizer.lower_ascii)

    def __dealloc__(self):
        fe_slice_free(&self.slice)

    def score(self, bytes text not None, bint bos, bint eos):
        """The total of one sentence, in UTF-8 or as framed tokens."""
        return self.total(text, len(text), bos, eos)

    cdef double total(self, const uint8_t *text, int64_t size, bint bos, bint eos) except? -1:
        cdef fe_slice *slice = &self.slice
        cdef fe_score score
        cdef int never = 0
        if self.prepare is not None:
            prepared = <bytes>self.prepare(text[:size])
            text, size = prepared, len(prepared)
        if fe_split_closed(self.keys, self.how, text, size, slice):
            fe_slice_free(slice)
            raise MemoryError
        fe_score_sentences(
            &self.trie.trie, fe_sentences(slice.ids, NULL, &slice.n_ids, 0, 1, bos, eos), &score, NULL, &never
        )
        if size > LONGEST_KEPT:
            fe_slice_free(slice)
        return score.total


@binding(False)  # such methods are quicker to call
cdef class Scorer:
    """`score` for a model, as a Python method would take longer than a short sentence does.

    A subclass gives `_reader_for(name)`, and `_score_any`, which can take any call.
    """

    cdef public object tokenize
    cdef object name
    cdef Reader reader

    def score(self, sentence, bint bos=True, bint eos=True, *, tokenize=None):
        """score($self, /, sentence, bos=True, eos=True, *, tokenize=None)
--

The log10 probability of a text or of tokens: after <s> if `bos`, with </s> if `eos`."""
        cdef Reader reader = self.reader
        cdef const char *text
        cdef Py_ssize_t size
        cdef double total
        tokenize = self.tokenize if tokenize is None else tokenize
        if type(sentence) is str and type(tokenize) is str:
            if tokenize is not self.name:
                reader = self._reader_for(tokenize)
                self.reader, self.name = reader, tokenize
            try:
                text = PyUnicode_AsUTF8AndSize(sentence, &size)
            except UnicodeEncodeError:  # a lone surrogate
                pass
            else:
                total = reader.total(<const uint8_t *>text, size, bos, eos)
                if FE_NEVER / 2 < total < -FE_NEVER / 2:
                    return total
        return self._score_any(sentence, bos, eos, tokenize)


cdef class Scoring(Job):
    """Each chunk is some whole sentences. `collect` gives their scores and their tokens' values."""

    cdef Trie trie
    cdef Piece *pieces
    cdef bint bos, eos, per_token

    def __init__(self, Trie trie not None, int64_t chunks, options):
        self.trie = trie
        self.bos, self.eos, self.per_token, workers = options
        self.pieces = <Piece *>calloc(chunks + 1, sizeof(Piece))
        if self.pieces == NULL:
            raise MemoryError
        Job.__init__(self, chunks, workers)

    def __dealloc__(self):
        cdef int64_t i
        for i in range(self.chunks):
            free(self.pieces[i].scores)
            free(self.pieces[i].values)
        free(self.pieces)

    cdef int score(self, Piece *piece, fe_sentences text) noexcept nogil:
        piece.n_scores = text.count
        piece.scores = <fe_score *>malloc(text.count * sizeof(fe_score) + 1)
        if self.per_token and text.count:
            piece.n_values = text.ends[text.count - 1] - text.start + self.eos * text.count
            piece.values = <float *>malloc(piece.n_values * sizeof(float) + 1)
        if piece.scores == NULL or (piece.n_values and piece.values == NULL):
            return -1
        fe_score_sentences(&self.trie.trie, text, piece.scores, piece.values, <const void *>&self.stopped)
        return 0

    def collect(self):
        cdef int64_t n_scores = 0, n_values = 0
        cdef Piece piece
        for piece in self.pieces[:self.chunks]:
            n_scores, n_values = n_scores + piece.n_scores, n_values + piece.n_values
        scores = PyByteArray_FromStringAndSize(NULL, n_scores * sizeof(fe_score))
        values = PyByteArray_FromStringAndSize(NULL, n_values * sizeof(float))
        cdef fe_score *score = <fe_score *>PyByteArray_AsString(scores)
        cdef float *value = <float *>PyByteArray_AsString(values)
        for piece in self.pieces[:self.chunks]:
            memcpy(score, piece.scores, piece.n_scores * sizeof(fe_score))
            if piece.n_values:
                memcpy(value, piece.values, piece.n_values * sizeof(float))
            score, value = score + piece.n_scores, value + piece.n_values
        return np.frombuffer(scores, SCORE), np.frombuffer(values, np.float32)


cdef class TextScoring(Scoring):
    """Each of `texts` is whole lines, or whole documents of framed tokens."""

    cdef Reader reader
    cdef list texts

    def __init__(self, Reader reader not None, texts, options):
        self.reader = reader
        self.texts = list(texts if reader.prepare is None else map(reader.prepare, texts))
        Scoring.__init__(self, reader.trie, len(self.texts), options)
        cdef bytes text
        for i, text in enumerate(self.texts):
            self.pieces[i].text, self.pieces[i].size = text, len(text)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef Piece *piece = &self.pieces[chunk]
        cdef fe_slice slice
        memset(&slice, 0, sizeof(slice))
        cdef int status = fe_split_closed(self.reader.keys, self.reader.how, piece.text, piece.size, &slice)
        if status == 0:
            status = self.score(piece, fe_sentences(slice.ids, NULL, slice.ends, 0, slice.n_ends, self.bos, self.eos))
        fe_slice_free(&slice)
        return status


cdef class CorpusScoring(Scoring):
    """The documents between each two `cuts` of a corpus, whose ids are the model's `rows`."""

    cdef const int32_t[::1] ids, rows
    cdef const int64_t[::1] offsets, cuts

    def __init__(self, Trie trie not None, ids, offsets, rows, cuts, options):
        self.ids, self.offsets, self.rows, self.cuts = ids, offsets, rows, cuts
        Scoring.__init__(self, trie, len(cuts) - 1, options)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t first = self.cuts[chunk], count = self.cuts[chunk + 1] - first
        cdef const int64_t *offsets = &self.offsets[first]
        return self.score(
            &self.pieces[chunk], fe_sentences(&self.ids[0], &self.rows[0], offsets + 1, offsets[0], count, self.bos, self.eos)
        )
