"""Latent Dirichlet allocation."""

import logging
import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy import sparse

from fastembed._core.gibbs import topic_stride
from fastembed._core.mixture import Infer
from fastembed.models.topic_input import StopWords
from fastembed.models.topic_model import Documents, Seed, TopicModel
from fastembed.models.topic_report import TopicCard, best_documents, write_report
from fastembed.runtime.checks import real, whole
from fastembed.runtime.progress import progress_bar
from fastembed.storage.model_file import State
from fastembed.storage.paths import Path
from fastembed.storage.saved import stored_array
from fastembed.text.tokenizers import Tokenize
from fastembed.text.vocabulary import Key
from fastembed.training.dirichlet import LEAST_PRIOR, MOST_PRIOR, Doubles
from fastembed.training.gibbs import padded
from fastembed.training.topic_run import TopicSettings, fit_topics
from fastembed.training.weights import zeros

logger = logging.getLogger(__name__)

MOST_TOPICS = 65_536


class LDA(TopicModel):
    """Topics by collapsed Gibbs sampling, from a matrix of counts or from texts.

    Args:
        n_components: the number of topics.
        max_iter: sweeps over the documents. Sampling needs hundreds.
        doc_topic_prior: alpha. By default it is learned, with a value for each topic.
        topic_word_prior: beta. By default it is learned.
        stop_words: "auto", "english", "korean", a list of words to drop, or None.
        min_df: drop words in fewer documents than this number, or share if a float. By default
            1, 2 from 50 documents, and 5 from 1,000.
        max_df: drop words in more documents than this number, or share if a float.
        tokenize: how to split raw text; by default "words", or as the `Corpus` was split.
        n_jobs: threads; by default, every usable core.
        random_state: a seed, which gives the same result for the same number of threads.
        progress: whether to show a bar; by default, only to a person who is watching.
    """

    kind = "LDA"
    doc_topic_prior_: Doubles
    topic_word_prior_: float
    topic_shares_: Doubles
    """The share of the training tokens in each topic. Topics are numbered by it, largest first."""
    history: list[float]
    """For each sweep, the mean of -log p(word | every other token and its topic)."""
    log_likelihood_: float
    """log p(words, their topics) for each token, after the last sweep."""

    def __init__(
        self,
        n_components: int = 10,
        *,
        max_iter: int = 300,
        doc_topic_prior: float | None = None,
        topic_word_prior: float | None = None,
        stop_words: StopWords = "auto",
        min_df: float | None = None,
        max_df: float = 1.0,
        tokenize: Tokenize | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        progress: bool | None = None,
    ) -> None:
        self.n_components, self.max_iter, self.progress = n_components, max_iter, progress
        self.doc_topic_prior, self.topic_word_prior = doc_topic_prior, topic_word_prior
        self.stop_words, self.min_df, self.max_df = stop_words, min_df, max_df
        self.tokenize, self.n_jobs, self.random_state = tokenize, n_jobs, random_state

    def fit(self, X: Any, y: object = None, feature_names: Iterable[Key] | None = None) -> Self:
        """Fit on counts, whose columns `feature_names` may name, or on texts or a `Corpus`."""
        settings = TopicSettings(
            whole("n_components", self.n_components, 1, MOST_TOPICS),
            whole("max_iter", self.max_iter, 1),
            _prior("doc_topic_prior", self.doc_topic_prior),
            _prior("topic_word_prior", self.topic_word_prior),
            self._random(),
            self._workers(),
        )
        documents, columns = self._read_new(X, feature_names)
        counts = _counts(documents.matrix)
        tokens = int(counts.data.sum(dtype=np.int64))
        if settings.topics > tokens:
            raise ValueError(
                f"n_components is {settings.topics:,}, but the documents have only "
                f"{tokens:,} tokens to share among the topics"
            )
        with progress_bar(self.progress, "LDA", settings.sweeps, "sweeps") as bar:
            found = fit_topics(counts, settings, bar)
        logger.info("%d topics: log-likelihood %.4f a token", settings.topics, found.likelihood)
        self._keep(found.by_word.T, columns, documents.texts is not None)
        self.doc_topic_prior_, self.topic_word_prior_ = found.alpha, found.beta
        self.topic_shares_, self.history = found.shares, found.history
        self.log_likelihood_, self._fitted_on = found.likelihood, Documents(counts, documents.texts)
        return self

    def fit_transform(
        self, X: Any, y: object = None, feature_names: Iterable[Key] | None = None
    ) -> Doubles:
        """`fit` and `transform`, reading the documents once."""
        return self._infer(self.fit(X, y, feature_names)._given_or_fitted(None).matrix).mixtures

    def transform(self, X: Any) -> Doubles:
        """Each document's share of each topic. Without a known word, those of the prior."""
        return self._infer(_counts(self._read(X).matrix)).mixtures

    @property
    def n_iter_(self) -> int:
        return len(self.history)

    def _topic_scales(self) -> np.ndarray:
        return self._components.sums()

    def _infer(self, counts: Any, unseen: np.ndarray | None = None) -> Infer:
        """`unseen` is a part of each count: it is scored, and the rest gives the topics."""
        by_word, alpha = self._components.array.T, self.doc_topic_prior_
        topics = by_word.shape[1]
        self._require_rows(counts.shape[0], 8 * topics)
        used, words = _renumbered(counts.indices, len(by_word))
        rows = zeros(len(used), topic_stride(topics))
        np.divide(by_word[used], self._topic_scales(), out=rows[:, :topics])
        usable = (
            alpha.shape == (topics,) and LEAST_PRIOR <= alpha.min() <= alpha.max() <= MOST_PRIOR
        )
        if not (usable and (rows[:, :topics] > 0).all()):
            raise ValueError(
                "for every topic, components_ must be above 0, and doc_topic_prior_ from "
                f"{LEAST_PRIOR:g} to {MOST_PRIOR:g}"
            )
        seen = np.asarray(counts.data if unseen is None else counts.data - unseen, np.float32)
        cells = counts.indptr.astype(np.int64), words, seen
        rest = None if unseen is None else unseen.astype(np.float32)
        job = Infer(*cells, rows, padded(alpha), topics, self._workers(), rest)
        job.run()
        return job

    def perplexity(self, X: Any) -> float:
        """Of held-out documents: half of each one's tokens give its topics, which predict the rest.

        The halves are random, but the same at every call. Unknown words are left out.
        """
        counts = _counts(self._read(X).matrix)
        unseen = np.random.default_rng(0).binomial(counts.data, 0.5)
        if not unseen.any():
            raise ValueError("these documents have too few known words to measure perplexity")
        return math.exp(-self._infer(counts, unseen).scores.sum() / unseen.sum())

    def score(self, X: Any, y: object = None) -> float:
        """-log(perplexity), which a search such as `GridSearchCV` maximises."""
        return -math.log(self.perplexity(X))

    def report(
        self,
        path: Path,
        X: Any = None,
        titles: Iterable[object] | None = None,
        topn: int = 10,
        top_documents: int = 5,
    ) -> None:
        """Write one HTML page of the topics, their words and the start of their top documents.

        Args:
            path: where to write.
            X: the documents; until the model is saved, by default those it was fitted on.
            titles: a name for each document.
            topn: how many words of each topic.
            top_documents: how many documents of each topic; with 0, the page quotes none.
        """
        words, most = self.topics(topn), whole("top_documents", top_documents, 0)
        quoted: list[list[Any]] = [[] for _ in words]
        scores: list[float | None] = [None] * len(words)
        if X is not None or self._fitted_on is not None:
            matrix, texts = self._given_or_fitted(X)
            counts = _counts(matrix)
            quoted = best_documents(self._infer(counts).mixtures, counts, texts, titles, most)
            if self.n_features_in_ > 1:
                scores = self._coherences(counts, "npmi", 10).tolist()
        elif titles is not None:
            raise ValueError("titles name documents, and this model holds none: pass X")
        cards = list(map(TopicCard, self.topic_shares_.tolist(), scores, words, quoted))
        write_report(path, cards, self.n_features_in_)

    def _summary(self) -> dict[str, object]:
        figures = {"sweeps": self.n_iter_, "log_likelihood": self.log_likelihood_}
        return super()._summary() | figures

    def _state(self) -> State:
        return super()._state() | {
            "alpha": self.doc_topic_prior_,
            "beta": self.topic_word_prior_,
            "shares": self.topic_shares_,
            "history": np.array(self.history),
            "likelihood": self.log_likelihood_,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = super()._from_state(state)
        model.doc_topic_prior_, model.topic_shares_ = (
            stored_array(state, name, np.float64, len(model._components.array))
            for name in ("alpha", "shares")
        )
        model.topic_word_prior_ = float(state["beta"])
        model.history = stored_array(state, "history", np.float64, None).tolist()
        model.log_likelihood_ = float(state["likelihood"])
        return model


def _prior(name: str, value: object) -> float | None:
    return None if value is None else real(name, value, LEAST_PRIOR, MOST_PRIOR)


def _renumbered(columns: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` with its inverse, without sorting more columns than there are words."""
    if 32 * len(columns) < width:
        used, places = np.unique(columns, return_inverse=True)
        return used, places.astype(np.int32)
    occurs = np.zeros(width, np.bool_)
    occurs[columns] = True
    return np.flatnonzero(occurs), (np.cumsum(occurs, dtype=np.int32) - 1)[columns]


def _counts(matrix: Any) -> Any:
    """Compressed rows of int32, in the one order that makes a document's result repeat."""
    rows = matrix if sparse.issparse(matrix) else sparse.csr_array(matrix)
    values = rows.data
    fractional = values.dtype.kind == "f" and (values != np.floor(values)).any()
    if fractional or (len(values) and not 0 <= values.min() <= int(values.max()) < 2**31):
        raise ValueError(
            "LDA takes counts, which are whole numbers from 0 to 2,147,483,647: "
            "use CountVectorizer and not TF-IDF, or pass the texts"
        )
    if values.dtype == np.int32 and rows.has_canonical_format:
        return rows
    cells = values.astype(np.int32), rows.indices.copy(), rows.indptr.copy()
    rows = sparse.csr_array(cells, shape=rows.shape)
    rows.sum_duplicates()
    return rows
