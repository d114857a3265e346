"""Counting the candidate phrases of a corpus, and joining those that were chosen."""

from cpython.pythread cimport (
    NOWAIT_LOCK, WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock, PyThread_type_lock,
)
from libc.stdlib cimport calloc, free

from fastembed._core.keys cimport FE_INTEGER, encode_key, fe_key, fe_key_size
from fastembed._core.ledger cimport FE_SHARDS, Ledger, fe_ledger_add, fe_shard_reserve

import numpy as np

cdef extern from "phrases/joining.h" nogil:
    int64_t fe_write_joined(const fe_text *text, int64_t begin, int64_t end, const fe_span *spans, int64_t n,
                            uint8_t **out, int64_t *room)

cdef enum:
    JOINED = 1 << 15  # tokens in a chunk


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


cdef class Joining(Job):
    """Writes the tokens of a corpus, framed for the reader, with each span as one."""

    cdef Batches corpus
    cdef const fe_span[::1] spans
    cdef const int64_t[::1] cuts, firsts
    cdef int64_t[::1] sizes
    cdef uint8_t *texts[MOST_CHUNKS]
    cdef int64_t rooms[MOST_CHUNKS]

    def __init__(self, Batches corpus not None, const fe_span[::1] spans not None):
        self.corpus, self.spans, self.sizes = corpus, spans, np.zeros(MOST_CHUNKS, np.int64)

    def __dealloc__(self):
        cdef int c
        for c in range(MOST_CHUNKS):
            free(self.texts[c])

    def pieces(self, ends):
        """Yields the text. `ends` has the last position of each span."""
        cuts = np.append(np.arange(0, self.corpus.tokens, JOINED), self.corpus.tokens)
        firsts = np.searchsorted(ends, cuts).astype(np.int64)
        cdef int64_t c, first, step = min(4 * self.corpus.workers, <int>MOST_CHUNKS)
        for first in range(0, len(cuts) - 1, step):
            self.cuts, self.firsts = cuts[first:first + step + 1], firsts[first:]
            Job.__init__(self, len(self.cuts) - 1, self.corpus.workers, brief=True)
            self.run()
            for c in range(self.chunks):
                yield (<char *>self.texts[c])[:self.sizes[c]]

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        cdef int64_t first = self.firsts[chunk]
        self.sizes[chunk] = fe_write_joined(&self.corpus.text, self.cuts[chunk], self.cuts[chunk + 1], &self.spans[first],
                                            self.spans.shape[0] - first, &self.texts[chunk], &self.rooms[chunk])
        return -(self.sizes[chunk] < 0)
