"""The state of a collapsed Gibbs sampler for LDA, and its sweeps.

Words are dealt into a group for each thread, and documents are cut into blocks whose rows fit the
cache. In a round, each thread has its own blocks and its own group, so no two touch one row; after
as many rounds as threads, every token has been drawn. Only the topics' totals lag, by one round.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastembed._core.gibbs import STRANDS, CountDocuments, Deal, Sweeps, topic_stride
from fastembed.counts.transpose import transposed
from fastembed.runtime.progress import Report
from fastembed.runtime.resources import require_memory
from fastembed.training.dirichlet import Counts, Doubles, Sizes
from fastembed.training.weights import zeros

BLOCK_BYTES = 1 << 18
BLOCK_ROWS = 512  # at least, since each block fetches its words' rows anew
GAP = 1 << 14  # bytes between threads' own rows, or prefetching would take them from each other
LEAST_BUCKET = 2048  # tokens; in fewer, strands would often meet in a row
LEAST_SHARE = 20_000  # tokens that are worth a thread's while in a round


def padded(values: Doubles) -> NDArray[np.float32]:
    """A row for a kernel."""
    row: NDArray[np.float32] = zeros(1, topic_stride(len(values)))[0]
    row[: len(values)] = values
    return row


def _counters(rows: int, stride: int) -> NDArray[np.int32]:
    return zeros(rows, stride).view(np.int32)


def _word_groups(counts: NDArray[np.int64], groups: int) -> NDArray[np.int32]:
    """Dealt back and forth by falling count, so that groups match in tokens and in rare words."""
    place = np.arange(len(counts)) % (2 * groups)
    group_of = np.empty(len(counts), np.int32)
    group_of[np.argsort(-counts, kind="stable")] = np.minimum(place, 2 * groups - 1 - place)
    return group_of


def _document_blocks(lengths: NDArray[np.int64], blocks: int) -> NDArray[np.int32]:
    """Runs of documents with about as many tokens each."""
    ends = np.cumsum(lengths)
    return np.asarray((ends - lengths / 2) * (blocks / (ends[-1] + 1)), np.int32)


def _check_memory(matrix: Any, topics: int, tokens: int) -> None:
    """A word has its counts, their sums, and the result; the matrix is transposed meanwhile."""
    rows = matrix.shape[0] + 5 * matrix.shape[1]
    require_memory(
        4 * rows * topic_stride(topics) + 12 * tokens + 8 * matrix.nnz,
        f"{topics:,} topics for {tokens:,} tokens",
        "lower n_components, raise min_df, or fit on a sample",
    )


class Sampler:
    """Starts from random topics. `matrix` is CSR, with whole counts and at least one token."""

    def __init__(
        self, matrix: Any, alpha: Doubles, beta: float, random: np.random.Generator, workers: int
    ) -> None:
        self.alpha, self.beta, self._random, self._workers = alpha, beta, random, workers
        self._lengths = np.asarray(matrix.sum(axis=1, dtype=np.int64)).ravel()
        self._frequencies = np.asarray(matrix.sum(axis=0, dtype=np.int64)).ravel()
        self._sizes, self.n_tokens = Sizes(self._lengths), int(self._lengths.sum())
        if max(self._lengths.max(), self._frequencies.max()) >= 2**31:
            raise ValueError("a word or a document has over 2,147,483,647 tokens: fit on a sample")
        topics, stride = len(alpha), topic_stride(len(alpha))
        _check_memory(matrix, topics, self.n_tokens)
        self._groups = max(1, min(workers, int((self.n_tokens / LEAST_SHARE) ** 0.5)))
        self._by_document, self._by_word = (_counters(rows, stride) for rows in matrix.shape)
        self.by_document, self.by_word = self._by_document[:, :topics], self._by_word[:, :topics]
        self.tokens = np.empty((self.n_tokens, 3), np.int32)
        """Each token's document, word and topic."""
        buckets = self._deal(transposed(matrix, workers))
        self.totals = self.by_word.sum(axis=0, dtype=np.int64)
        rows = STRANDS + 2 + GAP // self._by_word[0].nbytes
        own = _counters(self._groups * rows, stride).reshape(self._groups, rows, stride)
        strands = STRANDS if self.n_tokens >= LEAST_BUCKET else 1
        counts = self._by_document, self._by_word, self.totals
        self._job = Sweeps(self.tokens, buckets, *counts, own, strands)

    def _seed(self) -> int:
        return int(self._random.integers(2**63))

    def _deal(self, columns: Any) -> NDArray[np.int64]:
        """Fills the tokens and the counts, and returns where each bucket starts and ends."""
        groups = self._groups
        rows = max(BLOCK_ROWS, BLOCK_BYTES // self._by_document[0].nbytes)
        fitting = -(-len(self._lengths) // (rows * groups))
        blocks = groups * max(1, min(fitting, self.n_tokens // (LEAST_BUCKET * groups**2)))
        layout = (
            columns.indptr.astype(np.int64, copy=False),
            columns.indices.astype(np.int32, copy=False),
            columns.data.astype(np.int32, copy=False),
            _document_blocks(self._lengths, blocks),
            _word_groups(self._frequencies, groups),
        )
        sizes = np.zeros((groups, blocks), np.int64)
        Deal(*layout, sizes).run()
        ends = np.cumsum(sizes).reshape(groups, blocks)
        buckets = np.stack([ends - sizes, ends], axis=2)
        Deal(*layout, ends - sizes, self.tokens, self._by_word, len(self.alpha), self._seed()).run()
        CountDocuments(self.tokens, buckets, self._by_document).run()
        return buckets

    def sweep(self, times: int = 1, report: Report | None = None) -> Doubles:
        """Draws every token's topic. For each sweep, the mean log p(word | all other tokens)."""
        sums = self._job.draw(times, padded(self.alpha), self.beta, self._seed(), report)
        lengths, documents = self._sizes.values, self._sizes.times
        sums -= (documents * lengths * np.log(lengths - 1 + self.alpha.sum())).sum()
        return sums / self.n_tokens

    def _document_counts(self) -> Counts:
        return Counts(self._by_document, self._lengths, self._workers)

    def _word_counts(self) -> Counts:
        return Counts(self._by_word, self._frequencies, self._workers)

    def learn_alpha(self) -> None:
        self.alpha = self._document_counts().prior_by_column(self.alpha, self._sizes)

    def learn_beta(self) -> None:
        words = len(self.by_word)
        self.beta = self._word_counts().symmetric_prior(self.beta, words, Sizes(self.totals))

    def log_likelihood(self) -> float:
        """log p(words, their topics) for each token."""
        mass = self.beta * len(self.by_word)
        words = self._word_counts().log_likelihood(self.beta, mass, Sizes(self.totals))
        topics = self._document_counts().log_likelihood(self.alpha, self.alpha.sum(), self._sizes)
        return (words + topics) / self.n_tokens
