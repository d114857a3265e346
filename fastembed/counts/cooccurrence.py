"""The term-term matrix."""

import logging
import math
import os
from dataclasses import asdict
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from fastembed.counts import stanford
from fastembed.counts.cells import Cells
from fastembed.counts.limits import WIDEST_WINDOW
from fastembed.counts.windows import Windows, count_pairs
from fastembed.runtime.checks import flag, one_of, optional_whole, real, whole
from fastembed.runtime.progress import progress_bar
from fastembed.runtime.resources import checked_memory, memory_limit, worker_count
from fastembed.storage.atomic import open_output
from fastembed.storage.model_file import State
from fastembed.storage.paths import Path, name_of
from fastembed.storage.saved import Saved
from fastembed.text.corpus import Corpus, as_corpus
from fastembed.text.sources import Source
from fastembed.text.tokenizers import Tokenize, tokenizer_name
from fastembed.text.vocabulary import Key, Vocabulary

logger = logging.getLogger(__name__)

SETTINGS = ("window", "min_count", "weighting", "symmetric", "max_memory")

MIN_COUNT = 5
FIXED_WORDS = "vocabulary= fixes the words: drop min_count"


class Cooccurrence(Saved):
    """How often each word occurs near each other word. GloVe and PPMI train on it.

    Args:
        corpus: a `Corpus`, or anything that one is made from: a path, texts or token lists.
        window: the greatest distance within a pair, once rare words are left out.
        min_count: words that occur less often are left out.
        weighting: a pair at distance d adds 1/d if "harmonic", and 1 if "uniform".
        symmetric: if false, cell (a, b) counts only the times that a is to the left of b.
        max_memory: bytes, past which counts go to temporary files; by default, half of what the
            process has left.
        vocabulary: count exactly these words, in this order, whatever their counts.
        workers: threads; by default, every usable core.
        progress: whether to show a bar; by default, only to a person who is watching.
    """

    kind = "Cooccurrence"

    vocabulary: Vocabulary
    """The word of each row and column."""
    # Each is None where it is not known, as after `load_stanford`.
    window: int | None = None
    min_count: int | None = None
    weighting: str | None = None
    symmetric: bool | None = None
    tokenize: Tokenize | None = None
    _workers: int | None = None

    def __init__(
        self,
        corpus: Source,
        window: int = 10,
        min_count: int = MIN_COUNT,
        weighting: str = "harmonic",
        symmetric: bool = True,
        max_memory: float | None = None,
        *,
        vocabulary: Vocabulary | None = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        windows = Windows(
            whole("window", window, 1, WIDEST_WINDOW),
            one_of("weighting", weighting, ("harmonic", "uniform")),
            flag("symmetric", symmetric),
        )
        min_count, threads = whole("min_count", min_count, 0), worker_count(workers)
        self.max_memory = checked_memory("max_memory", max_memory)
        progress = None if progress is None else flag("progress", progress)
        if not isinstance(vocabulary, Vocabulary | None):
            raise TypeError(f"vocabulary must be a Vocabulary, not {type(vocabulary).__name__}")
        if vocabulary is not None and min_count != MIN_COUNT:
            raise ValueError(FIXED_WORDS)

        text = as_corpus(corpus, workers, progress)
        self.vocabulary = _words(text, min_count, vocabulary)
        self.min_count = min_count if vocabulary is None else None
        vars(self).update(asdict(windows), tokenize=text.tokenize, _workers=workers)
        with progress_bar(progress, "counting", text.n_tokens, "words") as bar:
            memory = memory_limit(self.max_memory)
            self._cells = count_pairs(text, self.vocabulary, windows, memory, threads, bar)
        if not self._cells.stored:
            raise ValueError(
                "no document has two words of the vocabulary, so there are no pairs to count. A "
                "corpus is a list of documents, as in [['the', 'cat'], ['a', 'dog']], not of words"
            )
        logger.info("%s; %d words, %d stored cells", text, len(self.vocabulary), self._cells.stored)

    @cached_property
    def matrix(self) -> Any:
        """Every count, as a SciPy CSR matrix of float64. It is a copy, made at its first use."""
        return self._cells.unfold(None, np.float64, worker_count(self._workers))

    def _row(self, key: Key) -> int:
        row = self.vocabulary.table.find(key)
        if row < 0:
            raise KeyError(f"{key!r} is not among the {len(self.vocabulary):,} words counted")
        return row

    def count(self, a: Key, b: Key) -> float:
        """The weighted number of times that `a` and `b` share a window."""
        return self._cells.value(self._row(a), self._row(b))

    def probability(self, k: Key, given: Key) -> float:
        """P(k | given): the share of `k` in the row of `given`; 0 if that row is empty."""
        count = self.count(given, k)
        return count and float(count / self._cells.totals[0, self._row(given)])

    def pmi(self, a: Key, b: Key) -> float:
        """ln(P(a, b) / (P(a) P(b))). A pair that never occurs has none, and is a `ValueError`."""
        probability, columns = self.probability(b, given=a), self._cells.totals[1]
        if not probability:
            raise ValueError(
                f"{a!r} and {b!r} never share a window, so their PMI is minus infinity: "
                "test count() first, or use ppmi()"
            )
        return math.log(probability * columns.sum() / columns[self._row(b)])

    def ppmi(self, smoothing: float = 0.75, shift: float = 1) -> Any:
        """max(0, PMI - ln(shift)) of every pair, as a SciPy CSR matrix of float64.

        Args:
            smoothing: P(b) follows the column totals to this power; 1 gives plain PMI.
            shift: as many as skip-gram's negative samples; 1 shifts nothing.
        """
        return self._ppmi(smoothing, shift, np.float64, self._workers)

    def _ppmi(self, smoothing: float, shift: float, dtype: DTypeLike, workers: int | None) -> Any:
        smoothing, shift = real("smoothing", smoothing, 0, 1), real("shift", shift, 1e-100)
        rows, columns = totals = self._cells.totals
        contexts = np.where(columns > 0, columns**smoothing, 0)
        shares = np.stack([rows * shift, contexts / contexts.sum()])
        scales = np.divide(1, shares, out=np.zeros_like(shares), where=totals > 0)
        return self._cells.unfold(scales, dtype, worker_count(workers))

    def save_stanford(self, vocab_file: Path, cooccurrence_file: Path) -> None:
        """Write what Stanford's `vocab_count` and `cooccur` would, with records in our order."""
        if len({os.path.realpath(name_of(path)) for path in (vocab_file, cooccurrence_file)}) < 2:
            raise ValueError("the vocabulary and the records need two files: give two names")
        text = stanford.vocabulary_text(self.vocabulary)
        with open_output(vocab_file) as words, open_output(cooccurrence_file) as records:
            words.write(text)
            words.flush()
            stanford.write_records(records, self._cells)

    @classmethod
    def load_stanford(
        cls,
        vocab_file: Path,
        cooccurrence_file: Path,
        *,
        encoding: str = "utf-8",
        errors: str = "strict",
        max_memory: float | None = None,
        workers: int | None = None,
    ) -> Self:
        """Read Stanford GloVe's files.

        Args:
            vocab_file: what `vocab_count` wrote.
            cooccurrence_file: what `cooccur` or `shuffle` wrote.
            encoding: the encoding of `vocab_file`.
            errors: what to do with bytes that do not decode, as in `open`.
            max_memory: as in the constructor.
            workers: threads; by default, every usable core.
        """
        counts, threads = cls.__new__(cls), worker_count(workers)
        counts.max_memory, counts._workers = checked_memory("max_memory", max_memory), workers
        counts.vocabulary = stanford.read_vocabulary(vocab_file, encoding, errors)
        words, memory = len(counts.vocabulary), memory_limit(counts.max_memory)
        counts._cells = stanford.read_records(cooccurrence_file, words, memory, threads)
        return counts

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "matrix"}

    def __repr__(self) -> str:
        return f"<Cooccurrence: {len(self.vocabulary):,} words, window {self.window}>"

    def _settings(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in SETTINGS}

    def _summary(self) -> dict[str, object]:
        sizes = {"keys": len(self.vocabulary), "stored_cells": self._cells.stored}
        return {**sizes, **self._settings(), "tokenize": self.tokenize}

    def _state(self) -> State:
        parts = {"vocabulary": self.vocabulary._state(), "cells": self._cells.state()}
        return {**parts, **self._settings(), "tokenize": tokenizer_name(self.tokenize)}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        counts = cls.__new__(cls)
        vars(counts).update({name: state[name] for name in SETTINGS})
        counts.max_memory = checked_memory("max_memory", state["max_memory"])
        counts.tokenize = tokenizer_name(state["tokenize"])
        counts.vocabulary = Vocabulary._from_state(state["vocabulary"])
        counts._cells = Cells.from_state(state["cells"], len(counts.vocabulary))
        return counts


def _words(corpus: Corpus, min_count: int, given: Vocabulary | None) -> Vocabulary:
    if not corpus.n_tokens:
        raise ValueError("the corpus is empty: it has no tokens, and so no pairs to count")
    if given is not None:
        if not len(given):
            raise ValueError("the vocabulary is empty, so there are no pairs to count")
        counts = np.zeros(len(given) + 1, np.int64)  # the last takes the words that it lacks
        counts[corpus.rows_in(given.table)] = corpus.counts
        return Vocabulary(given.table, counts[:-1])
    words = corpus.vocabulary(min_count)
    if not len(words):
        raise ValueError(
            f"min_count={min_count} leaves no words, and so no pairs to count: the commonest "
            f"occurs {corpus.counts.max():,} times. Lower min_count, or give more text"
        )
    return words


def as_cooccurrence(
    source: Source | Cooccurrence, defaults: dict[str, Any], **options: Any
) -> Cooccurrence:
    """What GloVe and PPMI do with their first argument. An option that is None was not given."""
    given = {name: value for name, value in options.items() if value is not None}
    if not isinstance(source, Cooccurrence):
        if "vocabulary" in given and "min_count" in given:
            raise ValueError(FIXED_WORDS)
        return Cooccurrence(source, **defaults | given)
    for name in ("window", "min_count"):
        own = getattr(source, name)
        if optional_whole(name, given.get(name), 0) not in (None, own):
            made = f"an unknown {name}" if own is None else f"{name}={own}"
            raise ValueError(
                f"{name}={given[name]}, but the Cooccurrence was counted with {made}: "
                f"drop {name}, or count again"
            )
    words = given.get("vocabulary", source.vocabulary)
    if words is not source.vocabulary and list(words) != source.vocabulary.keys:
        raise ValueError("the Cooccurrence has other words: give vocabulary= when counting")
    return source
