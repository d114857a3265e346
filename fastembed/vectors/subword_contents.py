"""Vectors that are composed: the mean of a word's own row and the rows of its n-grams."""

from dataclasses import asdict
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fastembed._core.keys import KeyTable
from fastembed._core.means import Means
from fastembed.runtime.resources import worker_count
from fastembed.storage.model_file import State
from fastembed.storage.saved import stored_array
from fastembed.text.subwords import Subwords
from fastembed.vectors.arrays import Floats, Indices, finite, threads_for, unit
from fastembed.vectors.contents import Contents
from fastembed.vectors.index import are_integers
from fastembed.vectors.tables import appended, times, writable

NO_SUBWORDS = Subwords(bucket=0)
USUAL_NUMBERS = 2000  # that are summed for a word


class SubwordContents(Contents):
    """`array` is made from `vocab` and `ngrams` by `compose`; `write` moves `vocab` to match."""

    def __init__(self, keys: KeyTable, vectors: ArrayLike) -> None:
        super().__init__(keys, vectors)
        self.hold(NO_SUBWORDS, self.array, self.array[:0].copy())

    def hold(self, subwords: Subwords, vocab: Floats, ngrams: Floats) -> Self:
        self.subwords, self.vocab, self.ngrams = subwords, vocab, ngrams
        self.infers = subwords.bucket > 0
        return self

    def tables(self) -> tuple[Floats, Floats]:
        """`vocab` and `ngrams`, if they fit the keys, the buckets and each other."""
        size = self.size
        spare = self.preallocated and len(self.vocab) > len(self.index)
        vocab = self.vocab[: len(self.index)] if spare else self.vocab
        for name, table, rows in (
            ("vectors_vocab", vocab, len(self.index)),
            ("vectors_ngrams", self.ngrams, self.subwords.bucket),
        ):
            if table.shape != (rows, size) or table.itemsize != 4:
                raise ValueError(
                    f"{name} has shape {table.shape}, and needs {(rows, size)}: call the model's "
                    "build_vocab(), or resize_vectors()"
                )
        return vocab, self.ngrams

    def compose(self, keys: KeyTable, own: Floats | None, workers: int | None = None) -> Floats:
        """For each key, the mean of its n-grams' rows, and of its row of `own` if that is given."""
        threads = _threads(keys, workers)
        offsets, buckets = self.subwords.buckets(keys, threads)
        return self._means(buckets, offsets, own, threads)

    def _means(
        self, buckets: np.ndarray, offsets: Indices, own: Floats | None, workers: int
    ) -> Floats:
        job = Means(buckets, offsets, None, self.tables()[1], None, workers, own)
        job.run()
        return finite(job.result)

    def infer(self, key: Any) -> Floats:
        if not self.knows(key):
            return super().infer(key)
        buckets = self.subwords.of(key)
        return self._means(buckets, np.array([0, len(buckets)], np.int64), None, 1).reshape(-1)

    def resolve(self, keys: KeyTable, workers: int | None = None) -> tuple[Indices, Floats]:
        rows, matrix = super().resolve(keys)
        unseen = np.flatnonzero((rows < 0) & ~are_integers(keys))
        if not (self.infers and len(unseen)):
            return rows, matrix
        known = np.flatnonzero(rows >= 0)
        vectors = np.vstack([matrix[rows[known]], self.compose(keys.take(unseen), None, workers)])
        rows[np.append(known, unseen)] = np.arange(len(vectors))
        return rows, vectors

    def own_rows_for(self, keys: KeyTable, vectors: Floats) -> Floats:
        """The rows of `vocab` with which these keys compose to these vectors."""
        threads = _threads(keys, None)
        offsets, buckets = self.subwords.buckets(keys, threads)
        shared = self._means(buckets, offsets, None, threads)
        return finite(vectors + np.diff(offsets).astype(np.float32)[:, None] * (vectors - shared))

    def write(self, rows: Indices, vectors: Floats) -> None:
        own = self.own_rows_for(self.index.take(rows), vectors)
        super().write(rows, vectors)
        self.vocab = writable(self.vocab)
        self.vocab[rows] = own

    def extend(self, keys: KeyTable, vectors: Floats) -> None:
        vocab = appended(self.vocab, len(self.index), self.own_rows_for(keys, vectors))
        super().extend(keys, vectors)
        self.vocab = vocab

    def normalize(self) -> None:
        self.write(np.arange(len(self.index)), unit(self.matrix()))

    def taken(self, rows: Indices) -> Self:
        vocab, ngrams = self.tables()
        return super().taken(rows).hold(self.subwords, vocab[rows], ngrams)

    def rotated(self, rotation: Floats) -> Self:
        tables = (times(table, rotation) for table in self.tables())
        return super().rotated(rotation).hold(self.subwords, *tables)

    def state(self) -> State:
        is_built = len(self.index) or len(self.ngrams)
        vocab, ngrams = self.tables() if is_built else (self.vocab[:0], self.ngrams)
        return super().state() | {
            "subwords": asdict(self.subwords),
            "vocab": vocab,
            "ngrams": ngrams,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        contents, subwords = super().from_state(state), Subwords(**state["subwords"])
        rows, size = contents.array.shape
        buckets = subwords.bucket if rows or len(state["ngrams"]) else 0
        vocab = stored_array(state, "vocab", np.float32, rows, size)
        return contents.hold(
            subwords, vocab, stored_array(state, "ngrams", np.float32, buckets, size)
        )


def _threads(keys: KeyTable, workers: int | None) -> int:
    return threads_for(len(keys) * USUAL_NUMBERS) if workers is None else worker_count(workers)
