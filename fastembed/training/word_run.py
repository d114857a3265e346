"""Epochs of a word model: what the kernel needs, made from the settings and the counts."""

import math
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from numpy.typing import NDArray

from fastembed._core.ids import has_pair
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
from fastembed.vectors.arrays import Floats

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


def fates_of(rows: NDArray[np.int32], keep: NDArray[np.float64]) -> NDArray[np.uint32]:
    """For the kernel: each id's row, and its chance of surviving the subsampling."""
    return np.stack([rows.view(np.uint32), (keep[rows] * (2**32 - 1)).astype(np.uint32)], axis=1)


class WordRun(Run):
    """Word2Vec's. A subclass forms other inputs, in `_use_inputs`."""

    unit = "words"
    lacks_pair = (
        "no document has two words of the vocabulary, so there is nothing to learn. A corpus is "
        "a list of documents, as in [['the', 'cat'], ['a', 'dog']], not of words"
    )

    def __init__(self, model: WordWeights, settings: WordSettings, passes: Passes) -> None:
        self._model, self._settings, self._passes = model, settings, passes
        self._words, self._form = model._checked_words(settings), settings.form
        self.epochs, self.size = settings.epochs, passes.corpus.n_tokens
        self.remedy = f"train a new model with an alpha below {settings.alpha:g}"
        self._known: tuple[Corpus, NDArray[np.int32], NDArray[np.uint32]] | None = None
        counts, corpus = self._words.counts, passes.corpus
        self._keep = keep_probabilities(counts, settings.sample)
        noise = noise_probabilities(counts, settings.ns_exponent)
        self._noise = alias_table(noise) if settings.negative else None
        self._tree = model._tree_of(self._words) if settings.hs else None
        found = np.bincount(self._look_up(corpus)[0] + 1, corpus.counts, len(counts) + 1)[1:]
        self.digest = [len(corpus), corpus.n_tokens, zlib.crc32(found.astype("<i8").data)]
        """Tells this corpus from another, though not from a reshuffling of it."""
        kept = self._keep * found / corpus.n_tokens
        self.visits = {"vectors": kept}
        """For each matrix, in the order of `open_weights`: how often a token leads to each row."""
        if settings.negative:
            self.visits["syn1neg"] = kept + settings.negative * kept.sum() * noise
        if self._tree is not None:
            self.visits["syn1"] = self._tree.node_totals(kept)
        self._open: dict[str, Floats] = {}
        self._read_locks()
        self.trained_words = self.seen_words = 0

    def _read_locks(self) -> None:
        wv = self._model.wv
        self._locks = weights.locks_from(wv.vectors_lockf, len(wv), "wv.vectors_lockf")

    def _look_up(self, corpus: Corpus) -> tuple[NDArray[np.int32], NDArray[np.uint32]]:
        """For each id of the corpus, its row or -1, and its fate."""
        if self._known is None or self._known[0] is not corpus:
            rows = corpus.rows_in(self._words.table)
            self._known = corpus, rows, fates_of(rows, self._keep)
        return self._known[1:]

    def has_pair(self) -> bool:
        """Whether there is anything to learn."""
        _, ids, offsets = self._passes.corpus.encoded
        return has_pair(ids, offsets, self._look_up(self._passes.corpus)[0])

    @contextmanager
    def open_weights(self) -> Iterator[list[Floats]]:
        model = self._model
        if model._checked_words(self._settings) is not self._words:
            raise ValueError("the vocabulary cannot change while the model is training")
        self._read_locks()  # a callback may thaw words
        with ExitStack() as stack:
            for name, part in model._parts(self._settings, len(self._words)).items():
                owner, attribute, _, padded = part
                matrix = self._open[name] = weights.trainable(
                    getattr(owner, attribute), name, padded
                )
                if padded:
                    stack.callback(setattr, owner, attribute, matrix)
                    # Rows must not move under another thread's query.
                    in_place = owner is model or threading.active_count() == 1
                    self._open[name] = stack.enter_context(weights.spread(matrix, in_place))
                # Signal handlers and other threads see the rows as they are trained.
                setattr(
                    owner, attribute, self._open[name][:, : matrix.shape[1]] if padded else matrix
                )
            yield list(self._open.values())

    def _work_per_token(self) -> float:
        """Rows that are visited."""
        outputs, window = 1 + self._settings.negative + 20 * self._settings.hs, self._form.window
        return max(1, window) * outputs if self._form.skip_gram else window + outputs

    def _chunk_size(self, tokens: int) -> int:
        work = 3 * self._work_per_token() * weights.stride_for(self._form.output_size)
        return max(1, min(int(CHUNK_WORK / work), LARGEST_CHUNK, max(256, tokens // FEWEST_CHUNKS)))

    def _rate(self, epochs_done: float) -> float:
        first = self._settings.alpha
        return first + (min(first, self._settings.min_alpha) - first) * epochs_done / self.epochs

    def _matrix(self, name: str, job: WordEpoch) -> tuple[Floats, int]:
        """An open matrix, and how many of its rows are hot."""
        chunk, tokens = self._chunk_size(self.size), self.epochs * self.size / job.threads
        return self._open[name], hot_rows(
            self.visits[name], chunk, tokens
        ) if job.threads > 1 else 0

    def _use_inputs(self, job: WordEpoch) -> None:
        job.use_inputs(*self._matrix("vectors", job), self._locks)

    def _next_corpus(self) -> Corpus:
        return self._passes.next()

    def train(
        self, number: int, report: Report, part: int = 0, parts: int = 1, stream: int = 0
    ) -> list[float]:
        """Train one of so many parts of an epoch, with the random numbers of a `stream`.

        Returns the kernel's loss, measured, scores, predictions and words, and the tokens read.
        """
        corpus, settings = self._next_corpus(), self._settings
        if not corpus.n_tokens:
            raise ValueError(f"the corpus gave no tokens for epoch {number + 1}")
        size, read = self._chunk_size(corpus.n_tokens), 0 if part else corpus.n_tokens
        if not part:  # the parts share one order, even with no seed
            purpose = f"epoch {stream}" if stream else "epoch"
            random = self._model._random(settings, purpose, len(self._model.history))
            chunks = -(-corpus.n_tokens // size)
            self._drawn = random.permutation(chunks), int(random.integers(2**63))
        order, seed = self._drawn
        order = order[len(order) * part // parts : len(order) * (part + 1) // parts]
        if not len(order):
            return [0, 0, 0, 0, 0, read]
        rates = self._rate(number + part / parts), self._rate(number + (part + 1) / parts)
        workers = min(worker_count(settings.workers), len(order) // CHUNKS_PER_THREAD)
        job = WordEpoch(self._form, len(self._words), order, size, *rates, seed, workers)
        job.use_text(corpus.encoded.ids, corpus.encoded.offsets, self._look_up(corpus)[1])
        self._use_inputs(job)
        if self._noise is not None:
            job.use_negatives(*self._matrix("syn1neg", job), self._noise, settings.negative)
        if self._tree is not None:
            nodes, hot = self._matrix("syn1", job)
            job.use_tree(nodes, hot, *self._tree.arrays)
        job.run(report)
        return [*map(sum, zip(*job.tallies.tolist(), strict=True)), read]

    def epoch(self, number: int, report: Report) -> float:
        loss, measured, scores, predictions, words, read = self.train(number, report)
        mean = float(loss / max(1, measured))
        self._model.running_training_loss += mean * predictions
        self.trained_words += int(words)
        self.seen_words += int(read)
        # The guard keeps weights finite at almost any rate, so nonsense must be told by its loss.
        if scores >= ENOUGH_SCORES and loss > RUNAWAY_LOSS * scores:
            return math.inf
        return mean
