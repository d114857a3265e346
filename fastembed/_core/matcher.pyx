"""Choosing the phrases of a sentence or a corpus: from the left, each that scores high enough."""

from cpython.exc cimport PyErr_CheckSignals, PyErr_Clear
from cpython.list cimport PyList_GetItem, PyList_GetSlice
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcmp, memcpy, memset

from fastembed._core.candidates cimport (
    CHUNK, MOST_CHUNKS, Batches, fe_candidates, fe_candidates_free, fe_find_candidates, fe_span, fe_spell_span, fe_text,
)
from fastembed._core.keys cimport (
    KeyTable, encode_key, fe_key, fe_key_size, fe_table, fe_table_find, fe_table_free, fe_table_reserve,
)
from fastembed._core.ledger cimport FE_SHARDS, Ledger, fe_ledger_get, fe_shard, fe_table_append

import numpy as np

cdef extern from "Python.h":
    const char *PyUnicode_AsUTF8AndSize(object text, Py_ssize_t *size) noexcept

cdef extern from "phrases/choosing.h" nogil:
    enum:
        FE_STORED, FE_ORIGINAL, FE_NPMI, FE_FUNCTION

    ctypedef struct fe_chooser:
        const fe_shard *ledger
        int scoring
        double threshold, min_count, tokens, distinct, least
        const uint8_t *sieve
        uint64_t sieve_mask

    double fe_original_score(double a, double b, double both, double distinct, double min_count)
    double fe_npmi_score(double a, double b, double both, double tokens, double min_count)
    double fe_score(const fe_chooser *c, double a, double b, double both)
    double fe_word_count(const fe_chooser *c, const fe_text *text, int64_t position)
    int64_t fe_hash_hopefuls(const fe_chooser *c, int s, const uint8_t *delimiter, int64_t width, uint64_t *hashes)
    int64_t fe_sift(const fe_chooser *c, const fe_text *text, fe_candidates *found, fe_span *spans)

SCORINGS = {None: FE_STORED, "default": FE_ORIGINAL, "npmi": FE_NPMI}
SPAN = np.dtype([("first", "i8"), ("last", "i8"), ("score", "f8")])


def original_score(double a, double b, double both, double distinct, double min_count):
    return fe_original_score(a, b, both, distinct, min_count)


def npmi_score(double a, double b, double both, double tokens, double min_count):
    return fe_npmi_score(a, b, both, tokens, min_count)


cdef int append_token(fe_table *keys, token) except -1:
    cdef Py_ssize_t size
    cdef const char *text = PyUnicode_AsUTF8AndSize(token, &size)
    if text == NULL:
        PyErr_Clear()
        if not isinstance(token, str):
            raise TypeError(f"phrases are made of str tokens, not of {type(token).__name__}: {token!r}")
        token = encode_key(token)  # it has a lone surrogate
        text, size = <bytes>token, len(token)
    if fe_table_append(keys, <const uint8_t *>text, size):
        raise MemoryError
    return 0


cdef class Matcher:
    """`ledger` holds scores if `scoring` is None, and otherwise counts.

    `scoring` is "default", "npmi", or a function of the counts of two words and of their phrase.
    """

    cdef readonly Ledger ledger
    cdef readonly KeyTable connectors
    cdef readonly str delimiter
    cdef bytes glue
    cdef object function
    cdef fe_chooser chooser
    cdef uint8_t[::1] sieve
    cdef int64_t seen  # tokens

    def __init__(self, Ledger ledger not None, KeyTable connectors not None, str delimiter not None,
                 double threshold, scoring=None, double min_count=0, double tokens=0, double distinct=0):
        connectors.indexed()
        self.ledger, self.connectors, self.function = ledger, connectors, scoring
        self.delimiter, self.glue = delimiter, encode_key(delimiter)
        cdef int kind = FE_FUNCTION if callable(scoring) else SCORINGS[scoring]
        cdef double least = min_count if kind == FE_NPMI or (kind == FE_ORIGINAL and threshold >= 0) else 1
        self.chooser = fe_chooser(&ledger.shards[0], kind, threshold, min_count, tokens, distinct or len(ledger),
                                  threshold if kind == FE_STORED else least, NULL, 0)

    cdef int expect(self, int64_t tokens) except -1:
        """Makes the sieve, once there has been enough text to repay it."""
        self.seen += tokens
        if self.chooser.sieve != NULL or self.seen < self.chooser.distinct / 4:
            return 0
        cdef uint64_t[::1] hashes
        cdef list parts = []
        cdef int s
        for s in range(FE_SHARDS):
            PyErr_CheckSignals()
            hashes = part = np.empty(self.ledger.shards[s].keys.size, np.uint64)
            parts.append(part[:fe_hash_hopefuls(&self.chooser, s, self.glue, len(self.glue), &hashes[0])].copy())
        hopefuls = np.concatenate(parts)
        bits = np.zeros(32 << len(hopefuls).bit_length(), bool)
        bits[hopefuls & np.uint64(len(bits) - 1)] = True
        sieve = np.packbits(bits, bitorder="little")
        if self.chooser.sieve == NULL:  # another thread may have been quicker
            self.sieve, self.chooser.sieve_mask = sieve, len(bits) - 1
            self.chooser.sieve = &self.sieve[0]
        return 0

    cdef double score(self, double a, double b, double both) except? -2:
        if self.chooser.scoring != FE_FUNCTION:
            return fe_score(&self.chooser, a, b, both)
        return self.function(<int64_t>a, <int64_t>b, <int64_t>both) if a and b else -INFINITY

    cdef int64_t settle(self, const fe_text *text, fe_span *spans, int64_t n, int64_t *taken) except -1:
        """Keeps the sifted spans that become phrases. `taken` is the last position of the latest."""
        cdef int64_t i, kept = 0
        cdef fe_span span
        for i in range(n):
            span = spans[i]
            if span.first > taken[0]:
                if self.chooser.scoring == FE_FUNCTION:
                    span.score = self.score(fe_word_count(&self.chooser, text, span.first),
                                            fe_word_count(&self.chooser, text, span.last), span.score)
                if span.score > self.chooser.threshold:
                    spans[kept], taken[0] = span, span.last
                    kept += 1
        return kept

    def sentence(self, list tokens not None, bint with_scores):
        """The tokens with their phrases joined; or pairs of these and a score or None."""
        cdef int64_t i, s, at, size, n = len(tokens), taken = -1
        cdef int64_t[2] offsets = [0, n]
        cdef fe_table keys
        cdef fe_candidates found
        cdef fe_text text
        cdef list result
        self.expect(n)
        memset(&keys, 0, sizeof(keys))
        memset(&found, 0, sizeof(found))
        cdef fe_span *spans = <fe_span *>malloc((n + 1) * (sizeof(fe_span) + sizeof(int32_t) + 1))
        cdef int32_t *ids = <int32_t *>(spans + n)
        cdef uint8_t *is_connector = <uint8_t *>(ids + n)
        try:
            if spans == NULL or fe_table_reserve(&keys, n, 8 * n):
                raise MemoryError
            for i in range(n):
                append_token(&keys, <object>PyList_GetItem(tokens, i))
                ids[i] = i
                is_connector[i] = self.connectors.table.size and fe_table_find(
                    &self.connectors.table, fe_key(&keys, i), fe_key_size(&keys, i)) >= 0
            text = fe_text(&keys, ids, &offsets[0], 1, is_connector, self.glue, len(self.glue))
            if fe_find_candidates(&text, 0, 0, n, &found, spans):
                raise MemoryError
            s = self.settle(&text, spans, fe_sift(&self.chooser, &text, &found, spans), &taken)
            if with_scores:
                tokens = [(token, None) for token in tokens]
            result = PyList_GetSlice(tokens, 0, spans[0].first if s else n)
            for i in range(s):
                size = fe_spell_span(&text, &spans[i], &found)
                if size < 0:
                    raise MemoryError
                phrase = PyUnicode_DecodeUTF8(<char *>found.spelling, size, "surrogatepass")
                result.append((phrase, spans[i].score) if with_scores else phrase)
                for at in range(spans[i].last + 1, spans[i + 1].first if i + 1 < s else n):
                    result.append(<object>PyList_GetItem(tokens, at))
            return result
        finally:
            free(spans)
            fe_table_free(&keys)
            fe_candidates_free(&found)

    def candidate(self, first, last, phrase):
        """The score of one phrase, or None if it is too low."""
        value = self.ledger.get(phrase)
        if value is not None:
            value = self.score(self.ledger.get(first) or 0, self.ledger.get(last) or 0, value)
        return value if value is not None and value > self.chooser.threshold else None

    def export(self):
        """The counted strings that pass, each scored by what stands outside its outer delimiters."""
        cdef const uint8_t *glue = self.glue
        cdef const uint8_t *key
        cdef int64_t s, i, at, size, first_end, last_start, width = len(self.glue)
        cdef double both, score
        cdef dict phrases = {}
        assert width
        for s in range(FE_SHARDS):
            PyErr_CheckSignals()
            for i in range(self.ledger.shards[s].keys.size):
                both = self.ledger.shards[s].values[i]
                if both < self.chooser.least:
                    continue
                key, size = fe_key(&self.ledger.shards[s].keys, i), fe_key_size(&self.ledger.shards[s].keys, i)
                at = first_end = last_start = 0
                while at + width <= size:
                    if key[at] == glue[0] and memcmp(key + at, glue, width) == 0:
                        first_end = first_end if last_start else at
                        at = last_start = at + width
                    else:
                        at += 1
                if last_start:
                    score = self.score(fe_ledger_get(self.ledger.shards, key, first_end, 0),
                                       fe_ledger_get(self.ledger.shards, key + last_start, size - last_start, 0), both)
                    if score > self.chooser.threshold:  # a function may have run, so the key is found anew
                        key = fe_key(&self.ledger.shards[s].keys, i)
                        phrases[PyUnicode_DecodeUTF8(<const char *>key, size, "surrogatepass")] = score
        return phrases


cdef class Matching(Batches):
    cdef Matcher matcher
    cdef fe_chooser chooser
    cdef fe_span[:, ::1] scratch
    cdef fe_span *sifted[MOST_CHUNKS]
    cdef int64_t sizes[MOST_CHUNKS]
    cdef int64_t taken

    def __init__(self, Matcher matcher not None, encoded, int workers):
        Batches.__init__(self, encoded, matcher.connectors, matcher.delimiter, workers)
        matcher.expect(self.tokens)
        self.matcher, self.chooser, self.taken = matcher, matcher.chooser, -1
        self.scratch = np.empty((min(workers, 1 + self.tokens // CHUNK), min(CHUNK, self.tokens)), SPAN)

    def __dealloc__(self):
        cdef int c
        for c in range(MOST_CHUNKS):
            free(self.sifted[c])

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef fe_span *spans = &self.scratch[thread, 0]
        cdef fe_candidates *found = self.find(chunk, thread, spans)
        if found == NULL:
            return -1
        self.sizes[chunk] = fe_sift(&self.chooser, &self.text, found, spans)
        free(self.sifted[chunk])
        self.sifted[chunk] = <fe_span *>malloc((self.sizes[chunk] + 1) * sizeof(fe_span))
        if self.sifted[chunk] == NULL:
            return -1
        memcpy(self.sifted[chunk], spans, self.sizes[chunk] * sizeof(fe_span))
        return 0

    def phrases(self):
        """The spans of the phrases that end in the present batch."""
        self.matcher.ledger.readers += 1
        try:
            self.run()
        finally:
            self.matcher.ledger.readers -= 1
        cdef int64_t c, kept
        cdef list parts = []
        for c in range(self.chunks):
            PyErr_CheckSignals()
            kept = self.matcher.settle(&self.text, self.sifted[c], self.sizes[c], &self.taken)
            parts.append((<char *>self.sifted[c])[:kept * sizeof(fe_span)])
        return np.frombuffer(b"".join(parts), SPAN)
