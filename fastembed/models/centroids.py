"""A document as the weighted mean of its words' vectors."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from fastembed._core.keys import KeyTable
from fastembed.counts.terms import document_frequencies
from fastembed.counts.weighting import inverse_frequencies
from fastembed.models.estimator import Estimator
from fastembed.models.word2vec import Word2Vec
from fastembed.runtime.checks import one_of, real
from fastembed.storage.model_file import State
from fastembed.storage.saved import keys_state, stored_array, stored_keys
from fastembed.text.corpus import Corpus, check_split
from fastembed.text.tokenizers import Tokenize, check_tokenize, tokenizer_name
from fastembed.vectors.arrays import Floats, finite
from fastembed.vectors.keyed import KeyedVectors
from fastembed.vectors.means import Texts, corpus_for, mean_vectors
from fastembed.vectors.subword_vectors import vectors_from_state

WEIGHTINGS = "mean", "tfidf", "sif"
SIF_SMOOTHING = 1e-3  # Arora, Liang and Ma 2017
SMALL_CORPUS = 1_000_000  # tokens
BLOCK = 4096  # documents


class Weights(NamedTuple):
    """A weight for each key, and one for any other word that has a vector."""

    keys: KeyTable
    values: Floats
    otherwise: float


class CentroidVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    """Each document as a mean of word vectors. `fit` learns weights, and `transform` applies them.

    Args:
        vectors: `KeyedVectors`, or a model that has them; by default, `fit` trains skip-gram.
            With FastText's, words that were never seen count too.
        weighting: "mean"; "tfidf", which weighs a word by its IDF; or "sif", which weighs it by
            0.001 / (0.001 + its share of the text) and removes the direction common to documents.
        tokenize: "whitespace", "words" or a function; by default, as the vectors' text was split,
            and "words" where they are trained here.
        n_jobs: threads; by default, every usable core.
        random_state: the seed for training vectors.
        progress: whether to show a bar; by default, only to a person who is watching.
    """

    kind = "CentroidVectorizer"
    wv: KeyedVectors
    """The word vectors."""
    component_: Floats | None
    """The unit vector that SIF removes."""

    def __init__(
        self,
        vectors: Any = None,
        weighting: str = "mean",
        tokenize: Tokenize | None = None,
        *,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        progress: bool | None = None,
    ) -> None:
        self.vectors, self.weighting, self.tokenize = vectors, weighting, tokenize
        self.n_jobs, self.random_state, self.progress = n_jobs, random_state, progress

    def fit(self, X: Texts, y: object = None) -> Self:
        """Learn the weights from raw texts, token lists or a `Corpus`."""
        self._fit(X)
        return self

    def fit_transform(self, X: Texts, y: object = None) -> Floats:
        """`fit` and `transform`, reading the documents once."""
        corpus, means = self._fit(X)
        return self._without_component(self._means(corpus) if means is None else means)

    def transform(self, X: Texts) -> Floats:
        """A float32 row for each document; zeros for one without a known word."""
        check_is_fitted(self)
        corpus = self._corpus(X, self.wv.tokenize)
        return self._without_component(self._means(corpus))

    def _corpus(self, documents: Texts, usual: Tokenize | None) -> Corpus:
        if self.tokenize is not None:
            check_tokenize(self.tokenize)
        corpus = corpus_for(documents, self.tokenize or usual, self._workers())
        return check_split(corpus, self.tokenize, exactly=True)

    def _fit(self, documents: Texts) -> tuple[Corpus, Floats | None]:
        one_of("weighting", self.weighting, WEIGHTINGS)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        given = getattr(self.vectors, "wv", self.vectors)
        if not isinstance(given, KeyedVectors | None):
            kind = type(self.vectors).__name__
            raise TypeError(f"vectors must be fastembed's KeyedVectors or a word model, not {kind}")
        own = documents.tokenize if isinstance(documents, Corpus) else "words"
        corpus = self._corpus(documents, own if given is None else given.tokenize)
        # A store of our own, so that later edits of the source's keys change nothing here.
        vectors = self._train(corpus, seed) if given is None else copy.copy(given)
        vectors.tokenize = corpus.tokenize or vectors.tokenize
        weights, means, component = self._learn_weights(corpus, vectors), None, None
        if self.weighting == "sif":
            means = _weighted_means(corpus, vectors, weights, self._workers())
            component = _common_direction(means)
        self._hold(vectors, weights, component)
        return corpus, means

    def _train(self, corpus: Corpus, seed: int) -> KeyedVectors:
        small = corpus.n_tokens < SMALL_CORPUS
        settings: dict[str, Any] = {"min_count": 1, "epochs": 20} if small else {}
        workers = self._workers()
        model = Word2Vec(
            corpus, sg=1, seed=seed, workers=workers, progress=self.progress, **settings
        )
        return model.wv

    def _learn_weights(self, corpus: Corpus, vectors: KeyedVectors) -> Weights | None:
        if self.weighting == "mean":
            return None
        if not corpus.n_tokens:
            raise ValueError(f"the documents hold no word to learn {self.weighting!r} weights from")
        keys = vectors.contents.index.table()
        if vectors.contents.infers:
            keys = corpus.table.take(np.flatnonzero(corpus.rows_in(keys) < 0), after=keys)
        by_idf, rows = self.weighting == "tfidf", corpus.rows_in(keys)
        found = document_frequencies(corpus, self._workers()) if by_idf else corpus.counts
        counts = np.zeros(len(keys) + 1)  # the last is for any other word
        counts[rows[rows >= 0]] = found[rows >= 0]
        if by_idf:
            values = inverse_frequencies(counts, len(corpus))
        else:
            values = SIF_SMOOTHING / (SIF_SMOOTHING + counts / corpus.n_tokens)
        return Weights(keys, values[:-1].astype(np.float32), float(values[-1]))

    def _hold(self, vectors: KeyedVectors, weights: Weights | None, common: Floats | None) -> None:
        self.wv, self._weights, self.component_ = vectors, weights, common
        self._n_features_out = vectors.vector_size

    @property
    def weights_(self) -> Floats | None:
        """The weight of each word vector; None for the plain mean."""
        return None if self._weights is None else self._weights.values[: len(self.wv)]

    def _means(self, corpus: Corpus) -> Floats:
        return _weighted_means(corpus, self.wv, self._weights, self._workers())

    def _without_component(self, means: Floats) -> Floats:
        if self.component_ is not None:
            for start in range(0, len(means), BLOCK):
                block = means[start : start + BLOCK]
                # Not BLAS, whose rounding depends on the number of rows.
                block -= (block * self.component_).sum(axis=1, keepdims=True) * self.component_
                finite(block)
        return means

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _summary(self) -> dict[str, object]:
        return {**self.wv._summary(), "weighting": self.weighting}

    def _state(self) -> State:
        check_is_fitted(self)
        parameters = self._parameters(omit=["vectors"])
        parameters["tokenize"] = tokenizer_name(self.tokenize)
        vectors = self.wv._state()
        if self.tokenize is not None:
            vectors["tokenize"] = parameters["tokenize"]
        learned: State = {"weights": None, "component": self.component_}
        if self._weights is not None:
            keys, values, otherwise = self._weights
            learned |= {"weighted": keys_state(keys), "weights": values, "otherwise": otherwise}
        return {"parameters": parameters, "wv": vectors, "own": self.vectors is None, **learned}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        vectors = vectors_from_state(state["wv"])
        model = cls._unfitted(state["parameters"], vectors=None if state["own"] else vectors)
        weights = component = None
        if state["weights"] is not None:
            keys = stored_keys(state["weighted"])
            values = stored_array(state, "weights", np.float32, len(keys))
            weights = Weights(keys, values, real("otherwise", state["otherwise"]))
        if state["component"] is not None:
            component = stored_array(state, "component", np.float32, vectors.vector_size)
        model._hold(vectors, weights, component)
        return model


def _weighted_means(
    corpus: Corpus, vectors: KeyedVectors, weights: Weights | None, workers: int
) -> Floats:
    rows, matrix = vectors.contents.resolve(corpus.table, workers)
    by_row = None
    if weights is not None:
        known, by_row = rows >= 0, np.zeros(len(matrix), np.float32)
        places = corpus.rows_in(weights.keys)[known]
        by_row[rows[known]] = np.where(places < 0, weights.otherwise, weights.values[places])
    return mean_vectors(corpus, rows, matrix, by_row, workers)


def _common_direction(means: Floats) -> Floats:
    """The first right singular vector; zeros if there is none."""
    gram = np.zeros((means.shape[1],) * 2)
    for start in range(0, len(means), BLOCK):
        block = means[start : start + BLOCK].astype(np.float64)
        gram += block.T @ block
    values, directions = np.linalg.eigh(gram)
    return np.asarray(directions[:, -1] * (values[-1] > 0), np.float32)
