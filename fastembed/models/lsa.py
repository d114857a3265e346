"""Latent semantic analysis."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis
from sklearn.utils.validation import check_is_fitted

from fastembed.counts.svd import sparse_product, truncated_svd
from fastembed.counts.tall import tall_algebra
from fastembed.counts.weighting import inverse_frequencies, weigh
from fastembed.models.topic_input import StopWords
from fastembed.models.topic_model import Documents, Seed, TopicModel
from fastembed.runtime.checks import whole
from fastembed.runtime.progress import progress_bar
from fastembed.storage.model_file import State
from fastembed.storage.saved import stored_array, stored_factors
from fastembed.text.tokenizers import Tokenize
from fastembed.text.vocabulary import Key
from fastembed.vectors.arrays import finite
from fastembed.vectors.keyed import KeyedVectors

FIGURES = ("singular_values_", "explained_variance_", "explained_variance_ratio_")


def _variances(matrix: Any, workers: int) -> np.ndarray:
    """Of each column."""
    if sparse.issparse(matrix):
        return np.asarray(mean_variance_axis(matrix, 0)[1])
    with tall_algebra(workers) as tall:
        return tall.variances(matrix)


class LSA(TopicModel):
    """The truncated SVD of a matrix as it is, or of the TF-IDF of texts.

    Args:
        n_components: dimensions; at most the number of documents, and of words.
        n_iter: power iterations of the randomized SVD.
        n_oversamples: directions that are followed beyond `n_components`.
        stop_words: "auto", "english", "korean", a list of words to drop, or None.
        min_df: drop words in fewer documents than this number, or share if a float. By default
            1, 2 from 50 documents, and 5 from 1,000.
        max_df: drop words in more documents than this number, or share if a float.
        tokenize: how to split raw text; by default "words", or as the `Corpus` was split.
        n_jobs: threads; by default, every usable core.
        random_state: a seed, which gives the same result for any number of threads.
        progress: whether to show a bar; by default, only to a person who is watching.
    """

    kind = "LSA"
    singular_values_: np.ndarray
    explained_variance_: np.ndarray
    """Of each coordinate of the training documents' vectors."""
    explained_variance_ratio_: np.ndarray
    idf_: np.ndarray | None
    """The weight of each word, if the model was fitted on texts."""

    def __init__(
        self,
        n_components: int = 100,
        *,
        n_iter: int = 5,
        n_oversamples: int = 10,
        stop_words: StopWords = "auto",
        min_df: float | None = None,
        max_df: float = 1.0,
        tokenize: Tokenize | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        progress: bool | None = None,
    ) -> None:
        self.n_components, self.n_iter, self.n_oversamples = n_components, n_iter, n_oversamples
        self.stop_words, self.min_df, self.max_df = stop_words, min_df, max_df
        self.tokenize, self.n_jobs, self.random_state = tokenize, n_jobs, random_state
        self.progress = progress

    def fit(self, X: Any, y: object = None, feature_names: Iterable[Key] | None = None) -> Self:
        """Fit on a matrix, whose columns `feature_names` may name, or on texts or a `Corpus`."""
        self._fit(X, feature_names)
        return self

    def fit_transform(
        self, X: Any, y: object = None, feature_names: Iterable[Key] | None = None
    ) -> np.ndarray:
        """`fit` and `transform`, reading the documents once."""
        return self._fit(X, feature_names)

    def _fit(self, X: Any, names: Iterable[Key] | None) -> np.ndarray:
        rank, random = whole("n_components", self.n_components, 1), self._random()
        n_iter, more = (
            whole("n_iter", self.n_iter, 0),
            whole("n_oversamples", self.n_oversamples, 0),
        )
        documents, columns = self._read_new(X, names)
        n, words = documents.matrix.shape
        if rank > min(n, words):
            raise ValueError(
                f"n_components is {rank:,}, but {n:,} documents with {words:,} distinct words "
                f"have at most {min(n, words):,} components"
            )
        idf = None if columns.frequencies is None else inverse_frequencies(columns.frequencies, n)
        matrix = self._weighted(documents, idf)
        with progress_bar(self.progress, "LSA", 100, "%") as bar:
            _, values, components = truncated_svd(
                matrix,
                rank,
                seed=random,
                workers=self._workers(),
                n_iter=n_iter,
                oversamples=more,
                with_u=False,
                remedy="lower n_components, raise min_df, or fit on a sample",
                report=bar.part(0, 100),
            )
        vectors = self._project(matrix, components)
        variances, by_word = (_variances(part, self._workers()) for part in (vectors, matrix))
        ratios = variances / (float(by_word.sum(dtype=np.float64)) or np.inf)
        self._keep(components, columns, idf is not None)
        self.singular_values_, self.idf_ = values, idf
        self.explained_variance_, self.explained_variance_ratio_ = variances, ratios
        return vectors

    def _weighted(self, documents: Documents, idf: np.ndarray | None) -> Any:
        matrix = documents.matrix
        if documents.texts is None:
            return matrix if matrix.dtype == np.float32 else matrix.astype(np.float64, copy=False)
        matrix.data = matrix.data.astype(np.float32)
        weigh(matrix, idf, workers=self._workers())
        return matrix

    def _project(self, matrix: Any, components: np.ndarray) -> np.ndarray:
        self._require_rows(matrix.shape[0], components[:, 0].nbytes)
        if sparse.issparse(matrix):
            return sparse_product(matrix, components.T, self._workers())
        return np.asarray(matrix @ components.T)

    def transform(self, X: Any) -> np.ndarray:
        """A vector for each document; zero if it has no known word."""
        return finite(self._project(self._weighted(self._read(X), self.idf_), self.components_))

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The weighted words that document vectors stand for, as a dense matrix."""
        check_is_fitted(self)
        return np.asarray(np.asarray(X) @ self.components_)

    @cached_property
    def wv(self) -> KeyedVectors:
        """A vector for each word: its components, times the singular values. It is a copy."""
        check_is_fitted(self)
        words = (
            self.words_ if self._words is None else self._words.take(np.arange(len(self._words)))
        )
        vectors = KeyedVectors.from_arrays(words, self.components_.T * self.singular_values_)
        vectors.tokenize = self.tokenize_
        return vectors

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _state(self) -> State:
        return super()._state() | {name: getattr(self, name) for name in (*FIGURES, "idf_")}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = super()._from_state(state)
        rank, words = model.components_.shape
        for name in FIGURES:
            setattr(model, name, stored_array(state, name, model.components_.dtype, rank))
        model.idf_ = stored_factors(state, "idf_", np.float64, words) if model._from_texts else None
        return model
