"""Epochs of a word model: what the kernel needs, made from the settings and the counts."""

import math
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from numpy.typing import NDArray

from fastembed._core.sampling import alias_table
from fastembed._core.word2vec import WordEpoch
from fastembed.runtime.progress import Report
from fastembed.runtime.resources import worker_count
from fastembed.text.corpus import Corpus
from fastembed.text.passes import Passes
from fastembed.training import weights
from fastembed.training.driver import Run
from fastembed.training.settings import WordSettings
from fastembed.training.word_weights import WordWeights
from fastembed.vectors.nearest import Floats

LARGEST_CHUNK = 4096  # tokens
FEWEST_CHUNKS = 1024  # so that a small corpus still feeds many threads
CHUNKS_PER_THREAD = 8  # with fewer, much of an epoch would be trained at once, on stale weights
CHUNK_WORK = 1 << 26  # multiply-adds; Ctrl-C is noticed between chunks
RUNAWAY_LOSS = 2.0  # a score, where chance is 0.69
ENOUGH_SCORES = 10_000
HOT_SHARE = 1 / 600
HOT_IN_CHUNK = 2
HOT_IN_RUN = 5000
MOST_HOT = 512


def keep_probabilities(counts: NDArray[np.int64], sample: float) -> NDArray[np.float64]:
    """As in gensim, a `sample` of 1 or more is the count above which words are thinned."""
    if not sample:
        return np.ones(len(counts))
    threshold = sample * counts.sum(dtype=float) if sample < 1 else int(sample * (3 + 5**0.5) / 2)
    ratio = threshold / np.maximum(counts, 1)
    return np.asarray(np.minimum(1, np.sqrt(ratio) + ratio))


def noise_probabilities(counts: NDArray[np.int64], exponent: float) -> NDArray[np.float64]:
    powers = np.maximum(counts, 1.0) ** exponent
    return np.asarray(powers / powers.sum())


def hot_rows(visits: NDArray[np.float64], chunk: int, per_thread: float) -> int:
    """How many top rows each thread should copy, given how often a token leads to each row.

    Merging loses part of the other threads' work, so a row qualifies only if the `per_thread`
    tokens of one thread would train it well.
    """
    is_hot = visits[:MOST_HOT] >= max(HOT_SHARE, HOT_IN_CHUNK / chunk, HOT_IN_RUN / per_thread)
    return int(np.argmin([*is_hot, False]))


class WordRun(Run):
    unit = "words"

    def __init__(self, model: WordWeights, settings: WordSettings, passes: Passes) -> None:
        self._model, self._settings, self._passes = model, settings, passes
        self._words = model._checked_words(settings)
        self.epochs, self.size = settings.epochs, passes.corpus.n_tokens
        self.remedy = f"train a new model with an alpha below {settings.alpha:g}"
        self._rows: tuple[Corpus, NDArray[np.int32]] | None = None
        counts = self._words.counts
        keep = keep_probabilities(counts, settings.sample)
        noise = noise_probabilities(counts, settings.ns_exponent)
        self._keep = (keep * (2**32 - 1)).astype(np.uint32)
        self._noise = alias_table(noise) if settings.negative else None
        self._tree = model._tree_of(self._words) if settings.hs else None
        rows, corpus = self.rows(passes.corpus), passes.corpus
        found = np.bincount(rows + 1, corpus.counts, len(counts) + 1)[1:]
        self.digest = [len(corpus), corpus.n_tokens, zlib.crc32(found.astype("<i8").data)]
        """Tells this corpus from another, though not from a reshuffling of it."""
        kept = keep * found / corpus.n_tokens
        self._visits = {"vectors": kept, "syn1neg": kept + settings.negative * kept.sum() * noise}
        if self._tree is not None:
            self._visits["syn1"] = self._tree.node_totals(kept)
        self._open: dict[str, Floats] = {}
        self._locks = model._locks()
        self.trained_words = self.seen_words = 0

    @contextmanager
    def open_weights(self) -> Iterator[list[Floats]]:
        model = self._model
        if model._checked_words(self._settings) is not self._words:
            raise ValueError("the vocabulary cannot change while the model is training")
        self._locks = model._locks()  # a callback may thaw words
        with ExitStack() as stack:
            for name, (owner, attribute) in model._matrices().items():
                matrix = weights.trainable(getattr(owner, attribute), name)
                stack.callback(setattr, owner, attribute, matrix)
                # Rows must not move under another thread's query.
                in_place = owner is not model.wv or threading.active_count() == 1
                self._open[name] = stack.enter_context(weights.spread(matrix, in_place))
                # Signal handlers and other threads see the rows as they are trained.
                setattr(owner, attribute, self._open[name][:, : matrix.shape[1]])
            yield list(self._open.values())

    def rows(self, corpus: Corpus) -> NDArray[np.int32]:
        """For each id of the corpus, its row or -1."""
        if self._rows is None or self._rows[0] is not corpus:
            self._rows = corpus, corpus.rows_in(self._words.table)
        return self._rows[1]

    def _fates(self, corpus: Corpus) -> NDArray[np.uint32]:
        rows = self.rows(corpus)
        return np.stack([rows.view(np.uint32), self._keep[rows]], axis=1)

    def _chunk_size(self, tokens: int) -> int:
        settings = self._settings
        outputs = 1 + settings.negative + 20 * settings.hs
        rows = settings.window * outputs if settings.sg else settings.window + outputs
        affordable = CHUNK_WORK // (3 * rows * weights.stride_for(settings.vector_size))
        return max(1, min(affordable, LARGEST_CHUNK, max(256, tokens // FEWEST_CHUNKS)))

    def _rate(self, epochs_done: int) -> float:
        first = self._settings.alpha
        return first + (min(first, self._settings.min_alpha) - first) * epochs_done / self.epochs

    def _job(self, number: int, corpus: Corpus) -> WordEpoch:
        settings, size = self._settings, self._chunk_size(corpus.n_tokens)
        random = self._model._random(settings, "epoch", len(self._model.history))
        order = random.permutation(-(-corpus.n_tokens // size))
        rates, seed = (self._rate(number), self._rate(number + 1)), int(random.integers(2**63))
        workers = min(worker_count(settings.workers), len(order) // CHUNKS_PER_THREAD)
        job = WordEpoch(settings, order, size, *rates, seed, workers)
        job.use_text(corpus.encoded.ids, corpus.encoded.offsets, self._fates(corpus))

        def matrix(name: str) -> tuple[Floats, int]:
            hot = hot_rows(self._visits[name], size, self.epochs * self.size / job.threads)
            return self._open[name], hot if job.threads > 1 else 0

        job.use_inputs(*matrix("vectors"))
        if self._locks is not None:
            job.use_locks(self._locks)
        if self._noise is not None:
            job.use_negatives(*matrix("syn1neg"), self._noise, settings.negative)
        if (tree := self._tree) is not None:
            job.use_tree(*matrix("syn1"), tree.word_links, tree.node_links, tree.depths)
        return job

    def epoch(self, number: int, report: Report) -> float:
        corpus = self._passes.next()
        if not corpus.n_tokens:
            raise ValueError(f"the corpus gave no tokens for epoch {number + 1}")
        job = self._job(number, corpus)
        job.run(report)
        loss, measured, scores, predictions, words = map(
            sum, zip(*job.tallies.tolist(), strict=True)
        )
        mean = float(loss / max(1, measured))
        self._model.running_training_loss += mean * predictions
        self.trained_words += words
        self.seen_words += corpus.n_tokens
        # The guard keeps weights finite at almost any rate, so nonsense must be told by its loss.
        if scores >= ENOUGH_SCORES and loss > RUNAWAY_LOSS * scores:
            return math.inf
        return mean
