"""Counting the candidate phrases of a corpus, and joining those that were chosen."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport (
    NOWAIT_LOCK, WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock, PyThread_type_lock,
)
from libc.stdlib cimport calloc, free

from fastembed._core.keys cimport FE_INTEGER, encode_key, fe_key, fe_key_size, fe_table_add
from fastembed._core.ledger cimport FE_SHARDS, Ledger, fe_ledger_add, fe_shard_reserve

import numpy as np


cdef class Batches(Job):
    """A job on the candidates of a corpus: `run` does the batch that `advance` has moved to."""

    def __init__(self, encoded, KeyTable connectors not None, str delimiter not None, int workers):
        cdef KeyTable keys = encoded.keys
        cdef const int32_t[::1] ids = encoded.ids
        cdef const int64_t[::1] offsets = encoded.offsets
        cdef int64_t i
        for i in range(keys.table.size):
            if fe_key_size(&keys.table, i) and fe_key(&keys.table, i)[0] == FE_INTEGER:
                raise TypeError(f"phrases are made of str tokens, not of int: {keys.key(i)}")
        self.is_connector = connectors.find_all(keys) >= 0
        cdef const uint8_t[::1] is_connector = self.is_connector.view(np.uint8)
        cdef bytes glue = encode_key(delimiter)
        self.held, self.workers, self.tokens = (encoded, glue), workers, ids.shape[0]
        self.text = fe_text(&keys.table, &ids[0], &offsets[0], offsets.shape[0] - 1, &is_connector[0], glue, len(glue))
        self.found = <fe_candidates *>calloc(2 * workers, sizeof(fe_candidates))
        if self.found == NULL:
            raise MemoryError

    def __dealloc__(self):
        cdef int i
        for i in range(2 * self.workers if self.found != NULL else 0):
            fe_candidates_free(&self.found[i])
        free(self.found)

    def advance(self, int64_t size=MOST_CHUNKS * CHUNK):
        """Whether there was another batch. It has at most `size` tokens."""
        self.begin, self.end = self.end, min(self.end + min(size, MOST_CHUNKS * CHUNK), self.tokens)
        starts = np.arange(self.begin, self.end, CHUNK)
        self.following = np.searchsorted(self.held[0].offsets, starts, "right").astype(np.int64)
        Job.__init__(self, len(starts), self.workers)
        return self.chunks > 0

    cdef fe_candidates *find(self, int64_t chunk, int thread, fe_span *spans) noexcept nogil:
        """The chunk's candidates; NULL if out of memory."""
        cdef int64_t begin = self.begin + chunk * CHUNK, end = min(begin + CHUNK, self.end)
        cdef fe_candidates *found = self.found + 2 * thread
        return NULL if fe_find_candidates(&self.text, self.following[chunk] - 1, begin, end, found, spans) else found


cdef class Counting(Batches):
    """A thread sorts a chunk's candidates by shard, and then takes each shard when it is free."""

    cdef Ledger ledger
    cdef int64_t expected  # keys in a shard
    cdef PyThread_type_lock locks[FE_SHARDS]

    def __cinit__(self):
        cdef int s
        for s in range(FE_SHARDS):
            self.locks[s] = PyThread_allocate_lock()
            if self.locks[s] == NULL:
                raise MemoryError

    def __dealloc__(self):
        cdef int s
        for s in range(FE_SHARDS):
            if self.locks[s] != NULL:
                PyThread_free_lock(self.locks[s])

    def count_into(self, Ledger ledger not None, int64_t expected):
        """Add the present batch to a ledger that nothing else uses, and size it for so many keys."""
        self.ledger, self.expected = ledger, expected // FE_SHARDS
        self.run()

    cdef int add(self, const fe_candidates *found, int s) noexcept nogil:
        cdef int64_t start = found.shard_ends[s - 1] if s else 0, n = found.shard_ends[s] - start
        cdef int64_t more = max(n, self.expected - self.ledger.shards[s].keys.size)
        return (fe_shard_reserve(&self.ledger.shards[s], more, 16 * more)
                or fe_ledger_add(self.ledger.shards, found.strings + start, n, NULL))

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef fe_candidates *found = self.find(chunk, thread, NULL)
        if found == NULL or fe_sort_candidates(found, found + 1):
            return -1
        cdef int[FE_SHARDS] busy
        cdef int i, s, failed = 0, waiting = 0
        for i in range(2 * FE_SHARDS):
            if i == FE_SHARDS + waiting:
                break
            s = (i + thread * FE_SHARDS // self.threads) % FE_SHARDS if i < FE_SHARDS else busy[i - FE_SHARDS]
            if PyThread_acquire_lock(self.locks[s], NOWAIT_LOCK if i < FE_SHARDS else WAIT_LOCK):
                failed |= self.add(found, s)
                PyThread_release_lock(self.locks[s])
            else:
                busy[waiting] = s
                waiting += 1
        return -(failed != 0)


def join_spans(Batches corpus not None, const fe_span[::1] spans not None, KeyTable keys not None, append):
    """Gives `append` the ids of the corpus with each span as one token. They are added to `keys`."""
    cdef const fe_text *text = &corpus.text
    cdef fe_table *table = keys.indexed()
    cdef int32_t[::1] numbers = np.full(text.keys.size, -1, np.int32)
    buffer = np.empty(min(corpus.tokens, 32 * CHUNK), np.int32)
    cdef int32_t[::1] out = buffer
    cdef int64_t at = 0, s = 0, n, size, next_span
    cdef int32_t id, number
    while at < corpus.tokens:
        PyErr_CheckSignals()
        n = 0
        while n < out.shape[0] and at < corpus.tokens:
            next_span = spans[s].first if s < spans.shape[0] else -1
            if at == next_span:
                size = fe_spell_span(text, &spans[s], corpus.found)
                number = fe_table_add(table, corpus.found[0].spelling, size) if size >= 0 else -1
                at, s = spans[s].last, s + 1
            else:
                id = text.ids[at]
                if numbers[id] < 0:
                    numbers[id] = fe_table_add(table, fe_key(text.keys, id), fe_key_size(text.keys, id))
                number = numbers[id]
            if number < 0:
                raise MemoryError
            out[n] = number
            n, at = n + 1, at + 1
        append(buffer[:n])
