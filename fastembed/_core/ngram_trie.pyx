"""The arrays of an n-gram model, as kernels see them. csrc/ngram/trie.h describes the layout."""

from collections import namedtuple

UNKNOWN, START, END = FE_UNKNOWN, FE_START, FE_END
MOST_ORDER, NEVER = FE_MOST_ORDER, FE_NEVER

# Unigrams have no `words`, and the highest order has no `backoffs` or `starts`: those are empty.
Level = namedtuple("Level", "words probabilities backoffs starts", module=__name__)


cdef class Trie:
    """`unseen` is None for a model that backs off, and else the value after an unseen context."""

    def __init__(self, KeyTable keys not None, levels, unseen=None):
        cdef const int32_t[::1] words
        cdef const float[::1] probabilities, backoffs
        cdef const uint8_t[::1] raw
        cdef int64_t size
        self.keys, self.levels, self.unseen = keys, tuple(levels), unseen
        if not 1 <= len(self.levels) <= FE_MOST_ORDER or len(keys) < FE_MARKERS:
            raise ValueError(f"a model of order {len(self.levels)} with {len(keys)} words")
        for k, (words, probabilities, backoffs, starts) in enumerate(self.levels):
            size = words.shape[0] if k else len(keys)
            assert starts.dtype.kind == "u" and starts.itemsize >= 4
            raw = starts.view("u1")
            if probabilities.shape[0] != size or (
                k + 1 < len(self.levels) and (backoffs.shape[0] != size or len(starts) != size + 1)
            ):
                raise ValueError(f"the arrays of the {k + 1}-grams differ in length")
            self.trie.levels[k] = fe_level(&words[0], &probabilities[0], &backoffs[0], &raw[0], starts.itemsize == 8, size)
        self.trie.order = len(self.levels)
        self.trie.flat, self.trie.unseen = unseen is not None, unseen or 0

    def __reduce__(self):
        return Trie, (self.keys, self.levels, self.unseen)
