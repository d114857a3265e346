"""Epochs of FastText, in which a word's input is the mean of its own row and its n-grams'."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from fastembed._core.word2vec import WordEpoch
from fastembed.text.passes import Passes
from fastembed.training import weights
from fastembed.training.settings import SubwordSettings
from fastembed.training.word_run import WordRun
from fastembed.training.word_weights import WordWeights
from fastembed.vectors.arrays import Floats
from fastembed.vectors.subword_vectors import FastTextKeyedVectors


class SubwordRun(WordRun):
    def __init__(self, model: WordWeights, settings: SubwordSettings, passes: Passes) -> None:
        assert isinstance(model.wv, FastTextKeyedVectors)
        self._wv = model.wv
        super().__init__(model, settings, passes)
        self._starts, buckets = settings.subwords.buckets(self._words.table, settings.workers)
        lengths = np.diff(self._starts)
        # The kernel finds an n-gram that a word repeats by its being next to itself.
        paired = np.repeat(np.arange(len(lengths)) << 32, lengths) | buckets
        paired.sort()
        self._buckets = paired.astype(np.int32)
        self._parts_per_token = float(self.visits["vectors"] @ lengths)

    def _read_locks(self) -> None:
        super()._read_locks()
        factors, name = self._wv.vectors_ngrams_lockf, "wv.vectors_ngrams_lockf"
        self._ngram_locks = weights.locks_from(factors, self._wv.bucket, name)

    @contextmanager
    def open_weights(self) -> Iterator[list[Floats]]:
        with super().open_weights() as matrices:
            try:
                yield matrices
            finally:
                if not self._wv.contents.diverged:
                    self._wv.adjust_vectors(workers=self._settings.workers)

    def _work_per_token(self) -> float:
        return super()._work_per_token() + self._parts_per_token

    def _use_inputs(self, job: WordEpoch) -> None:
        wholes, ngrams = self._open["vectors_vocab"], self._open["vectors_ngrams"]
        job.use_subwords(
            wholes, self._locks, ngrams, self._ngram_locks, self._starts, self._buckets
        )
