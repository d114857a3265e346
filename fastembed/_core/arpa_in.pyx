"""The lines of an ARPA file, parsed in parallel and put in the order of the trie."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memchr, memcmp

from fastembed._core.decimal cimport FE_SLACK, fe_get_float
from fastembed._core.job cimport Job
from fastembed._core.keys cimport KeyTable, fe_table, fe_table_add, fe_table_find
from fastembed._core.ngram_trie cimport FE_MOST_ORDER, FE_NO_NODE, Trie, fe_level, fe_node, fe_prefetch_write

import numpy as np

cdef extern from "ngram/trie.h" nogil:
    void fe_descend(const fe_level *level, const fe_node *parents, const int32_t *wanted, fe_node *found, int count)

cdef enum:
    BATCH = 128
    BETWEEN_SIGNALS = 0xfffff
    AHEAD = 16

# What `word` holds for a line that gives no n-gram. All but the first are faults.
cdef enum:
    BLANK = -1
    FIELDS = -2
    NUMBER = -3
    POSITIVE = -4
    WORD = -5
    CONTEXT = -6

FAULTS = {FIELDS: "fields", NUMBER: "number", POSITIVE: "positive", WORD: "word", CONTEXT: "context"}
ROW = np.dtype([("parent", "u4"), ("word", "i4"), ("probability", "f4"), ("backoff", "f4")])

ctypedef struct Row:
    uint32_t parent
    int32_t word
    float probability, backoff


cdef inline bint parse_number(const uint8_t *start, const uint8_t *end, float *value) noexcept nogil:
    if end - start == 4 and memcmp(start, b"-inf", 4) == 0:
        value[0] = -99  # ARPA's way to write log(0)
        return True
    return fe_get_float(start, value) == end and -1e9 <= value[0] <= 1e9


cdef class Parsing(Job):
    """A row for each line of `texts`, which have `sizes` whole lines of n-grams one longer than
    those in `trie`. Without a trie they are unigrams, and their words are added to `keys`."""

    cdef KeyTable keys
    cdef Trie trie
    cdef list texts
    cdef int length
    cdef size_t[:, ::1] spans
    cdef const int64_t[::1] firsts
    cdef Row[::1] out
    cdef readonly object rows

    def __init__(self, KeyTable keys not None, Trie trie, list texts not None, sizes, int workers):
        Job.__init__(self, len(texts), 1 if trie is None else workers)
        keys.indexed()
        self.keys, self.trie, self.texts = keys, trie, [piece + bytes(FE_SLACK) for piece in texts]
        self.length = 1 if trie is None else trie.trie.order + 1
        assert self.length <= FE_MOST_ORDER and len(sizes) == len(texts)
        self.firsts = np.cumsum([0, *sizes], dtype=np.int64)
        self.out = self.rows = np.zeros(self.firsts[len(texts)], ROW)
        self.spans = np.empty((len(texts), 2), np.uintp)
        cdef bytes text
        cdef int64_t i
        for i, text in enumerate(self.texts):
            self.spans[i, 0], self.spans[i, 1] = <size_t><const uint8_t *>text, len(text)

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef const uint8_t *line = <const uint8_t *>self.spans[chunk, 0]
        cdef const uint8_t *end = line + self.spans[chunk, 1]
        cdef const uint8_t *line_end
        cdef int32_t ids[FE_MOST_ORDER][BATCH]
        cdef fe_node nodes[BATCH]
        cdef int64_t first = self.firsts[chunk]
        cdef int i, k, count
        cdef Row *rows
        while first < self.firsts[chunk + 1]:
            rows, count = &self.out[first], min(<int64_t>BATCH, self.firsts[chunk + 1] - first)
            for i in range(count):
                line_end = <const uint8_t *>memchr(line, b"\n", end - line)
                if self.parse(line, line_end, rows + i, &ids[0][i]):
                    return -1
                nodes[i] = FE_NO_NODE if rows[i].word < 0 else <fe_node>ids[0][i]
                line = line_end + 1
            for k in range(1, self.length - 1):
                fe_descend(&self.trie.trie.levels[k - 1], nodes, ids[k], nodes, count)
            for i in range(count):
                rows[i].parent = nodes[i] if self.length > 1 else 0
                if nodes[i] == FE_NO_NODE and rows[i].word >= 0:
                    rows[i].word = CONTEXT
            first += count
        return 0

    cdef int parse(self, const uint8_t *at, const uint8_t *end, Row *row, int32_t *ids) noexcept nogil:
        cdef const uint8_t *starts[FE_MOST_ORDER + 3]
        cdef const uint8_t *ends[FE_MOST_ORDER + 3]
        cdef fe_table *table = &self.keys.table
        cdef int k, fields = 0, length = self.length
        while fields < length + 3:
            while at[0] == b" " or at[0] == b"\t":
                at += 1
            if at == end:
                break
            starts[fields] = at
            while at[0] > 32 or not (at[0] == b" " or at[0] == b"\t" or at == end):
                at += 1
            ends[fields] = at
            fields += 1
        if not length < fields < length + 3:
            row.word = FIELDS if fields else BLANK
        elif not parse_number(starts[0], ends[0], &row.probability) or (
            fields == length + 2 and not parse_number(starts[length + 1], ends[length + 1], &row.backoff)
        ):
            row.word = NUMBER
        elif row.probability > 0:
            row.word = POSITIVE
        elif length == 1:
            row.word = ids[0] = fe_table_add(table, starts[1], ends[1] - starts[1])
            return row.word < 0
        else:
            for k in range(length):
                row.word = ids[k * BATCH] = fe_table_find(table, starts[k + 1], ends[k + 1] - starts[k + 1])
                if row.word < 0:
                    row.word = WORD
                    break
        return 0


cdef int compare(const void *a, const void *b) noexcept nogil:
    return ((<const uint64_t *>a)[0] > (<const uint64_t *>b)[0]) - ((<const uint64_t *>a)[0] < (<const uint64_t *>b)[0])


def arrange(const Row[::1] rows not None, int64_t parents, bint inner):
    """Sorts rows that `Parsing` found no fault in by parent and word, and drops the blank ones.

    Returns the parents' starts, then words, probabilities and (if `inner`) backoffs; or the index
    of a row that repeats another.
    """
    cdef int64_t i, parent, row, size = 0, count = rows.shape[0]
    cdef bint ordered
    all_starts = np.zeros(parents + 2, np.uint32)
    cdef uint32_t[::1] starts = all_starts
    for i in range(count):
        if rows[i].word >= 0:
            starts[rows[i].parent + 2] += 1
            size += 1
        if i & BETWEEN_SIGNALS == 0:
            PyErr_CheckSignals()
    np.cumsum(all_starts, out=all_starts)
    cdef uint64_t[::1] order = np.empty(size, np.uint64)
    for i in range(count):
        fe_prefetch_write(&starts[0] + rows[min(i + AHEAD, count - 1)].parent + 1)
        if rows[i].word >= 0:
            parent = rows[i].parent + 1
            order[starts[parent]] = <uint64_t>rows[i].word << 32 | i
            starts[parent] += 1
        if i & BETWEEN_SIGNALS == 0:
            PyErr_CheckSignals()
    for parent in range(parents):
        ordered = True
        for i in range(starts[parent] + 1, starts[parent + 1]):
            ordered &= order[i - 1] >> 32 < order[i] >> 32
        if not ordered:
            qsort(&order[starts[parent]], starts[parent + 1] - starts[parent], 8, compare)
            for i in range(starts[parent] + 1, starts[parent + 1]):
                if order[i - 1] >> 32 == order[i] >> 32:
                    return <uint32_t>order[i]
        if parent & 0xfff == 0:
            PyErr_CheckSignals()
    result = np.empty(size, np.int32), np.empty(size, np.float32), np.empty(size if inner else 0, np.float32)
    cdef int32_t[::1] words = result[0]
    cdef float[::1] probabilities = result[1], backoffs = result[2]
    for i in range(size):
        row = <uint32_t>order[i]
        words[i], probabilities[i] = rows[row].word, rows[row].probability
        if inner:
            backoffs[i] = rows[row].backoff
        if i & BETWEEN_SIGNALS == 0:
            PyErr_CheckSignals()
    return all_starts[:parents + 1], *result
