"""What follows a context, which is a list of tokens."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memmove

from fastembed._core.keys cimport encode_key, fe_table_find
from fastembed._core.ngram_trie cimport FE_END, FE_MOST_ORDER, FE_START, FE_UNKNOWN, Trie, fe_trie

import numpy as np

cdef extern from "ngram/next.h" nogil:
    ctypedef struct fe_next:
        pass

    ctypedef struct fe_alias:
        pass

    ctypedef struct fe_random:
        uint64_t seed, drawn

    bint fe_next_after(const fe_trie *trie, const int32_t *context, int length, fe_next *next)
    void fe_likeliest(const fe_trie *trie, const fe_next *next, const int32_t *ranked, uint64_t *heap, int64_t size)
    float fe_entry_score(uint64_t entry)
    int32_t fe_sample_next(const fe_trie *trie, const fe_next *next, const fe_alias *unigrams, fe_random *random)

cdef extern from "ngram/score.h" nogil:
    void fe_score_window(const fe_trie *trie, const int32_t *ids, int count, int bos, float *values)

cdef enum:
    MOST_UNKNOWN = 1000  # draws of <unk> in a row, after which nothing else is expected


cdef int32_t id_of(Trie trie, word) except -1:
    cdef bytes text = encode_key(word)
    if text is None:
        raise TypeError(f"a word must be a str or an int, not {type(word).__name__}: {word!r}")
    return max(fe_table_find(trie.keys.indexed(), text, len(text)), <int32_t>FE_UNKNOWN)


cdef int read_context(Trie trie, list tokens, int32_t *ids) except -1:
    """Writes the ids of as much as counts, and returns how many. Nothing before <s> does."""
    cdef int length = 0
    cdef int32_t id
    for token in tokens[max(0, len(tokens) + 1 - trie.trie.order):]:
        id = id_of(trie, token)
        length = 0 if id == FE_START else length
        ids[length] = id
        length += 1
    return length


def value_after(Trie trie not None, list context not None, word):
    """The log10 probability of a word; None for <s>, which is never predicted."""
    cdef int32_t ids[FE_MOST_ORDER]
    cdef float values[FE_MOST_ORDER]
    cdef int length = read_context(trie, context, ids)
    ids[length] = id_of(trie, word)
    fe_score_window(&trie.trie, ids, length + 1, True, values)
    return None if ids[length] == FE_START else values[length]


cdef class Context:
    cdef Trie trie
    cdef int32_t ids[FE_MOST_ORDER]
    cdef readonly int length
    cdef fe_next next
    cdef readonly bint seen
    """False if a maximum-likelihood model has nothing after it."""

    def __init__(self, Trie trie not None, list tokens not None):
        self.trie, self.length = trie, read_context(trie, tokens, self.ids)
        self.seen = fe_next_after(&trie.trie, self.ids, self.length, &self.next)

    def likeliest(self, const int32_t[::1] ranked not None, int64_t count):
        """Up to `count` pairs of id and log10 probability, the likeliest first."""
        assert ranked.shape[0] == len(self.trie.keys) and count > 0
        entries = np.zeros(count, np.uint64)
        cdef uint64_t[::1] heap = entries
        cdef int64_t i
        fe_likeliest(&self.trie.trie, &self.next, &ranked[0], &heap[0], count)
        entries.sort()
        return [(<int32_t>~heap[i], fe_entry_score(heap[i])) for i in range(count - 1, -1, -1) if heap[i]]

    def sample(self, const uint32_t[:, ::1] unigrams not None, int64_t most, uint64_t seed):
        """The ids of the rest of a sentence, without <unk> or </s>. The context moves along."""
        assert unigrams.shape[0] == len(self.trie.keys)
        cdef fe_random random = fe_random(seed, 0)
        cdef int32_t word
        cdef int unknown = 0
        cdef list words = []
        while len(words) < most and self.seen and unknown < MOST_UNKNOWN:
            PyErr_CheckSignals()
            word = fe_sample_next(&self.trie.trie, &self.next, <const fe_alias *>&unigrams[0, 0], &random)
            if word == FE_END:
                break
            unknown = unknown + 1 if word == FE_UNKNOWN else 0
            if not unknown:
                words.append(word)
                self.advance(word)
        return words

    cdef void advance(self, int32_t word) noexcept:
        self.ids[self.length] = word
        if self.length + 1 < self.trie.trie.order:
            self.length += 1
        else:
            memmove(self.ids, self.ids + 1, self.length * sizeof(int32_t))
        self.seen = fe_next_after(&self.trie.trie, self.ids, self.length, &self.next)
