"""Counting the candidate phrases of a corpus, and joining those that were chosen."""

from cpython.exc cimport PyErr_CheckSignals

from fastembed._core.keys cimport FE_INTEGER, encode_key, fe_key, fe_key_size, fe_table_add
from fastembed._core.ledger cimport FE_SHARDS, Ledger, fe_ledger_add, fe_shard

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

    def __dealloc__(self):
        cdef int i
        for i in range(2 * CHUNKS):
            fe_candidates_free(&self.found[i])

    def advance(self):
        """Whether there was another batch."""
        self.begin, self.end = self.end, min(self.end + CHUNKS * CHUNK, self.tokens)
        starts = np.arange(self.begin, self.end, CHUNK)
        for chunk, following in enumerate(np.searchsorted(self.held[0].offsets, starts, "right")):
            self.documents[chunk] = following - 1
        Job.__init__(self, len(starts), self.workers)
        return self.chunks > 0

    cdef int find(self, int64_t chunk, fe_candidates *found, fe_span *spans) noexcept nogil:
        cdef int64_t begin = self.begin + chunk * CHUNK
        return fe_find_candidates(&self.text, self.documents[chunk], begin, min(begin + CHUNK, self.end), found, spans)


cdef class Counting(Batches):
    """Threads find and sort the candidates by chunks, and then count them by shards."""

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        if self.find(chunk, &self.found[chunk], NULL):
            return -1
        return fe_sort_candidates(&self.found[chunk], &self.found[CHUNKS + thread])

    def count_into(self, Ledger ledger not None):
        """Add the present batch to a ledger that nothing else uses."""
        self.run()
        Adding(self, ledger).run()


cdef class Adding(Job):
    cdef Counting batch
    cdef Ledger ledger

    def __init__(self, Counting batch, Ledger ledger):
        Job.__init__(self, FE_SHARDS if batch.chunks > 1 else 1, batch.threads)
        self.batch, self.ledger = batch, ledger

    cdef int work(self, int64_t shard, int thread) noexcept nogil:
        cdef const fe_candidates *found
        cdef int64_t chunk, start, end
        for chunk in range(self.batch.chunks):
            found = &self.batch.found[chunk]
            start = found.shard_ends[shard - 1] if shard else 0
            end = found.shard_ends[shard] if self.chunks > 1 else found.count
            if fe_ledger_add(self.ledger.shards, found.strings + start, end - start, NULL):
                return -1
        return 0


def join_spans(Batches corpus not None, const fe_span[::1] spans not None, KeyTable keys not None, append):
    """Gives `append` the ids of the corpus with each span as one token. They are added to `keys`."""
    cdef const fe_text *text = &corpus.text
    cdef fe_table *table = keys.indexed()
    cdef int32_t[::1] numbers = np.full(text.keys.size, -1, np.int32)
    buffer = np.empty(min(corpus.tokens, CHUNKS * CHUNK), np.int32)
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
