"""What LSA and LDA share: documents become a matrix, and components become lists of words."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fastembed._core.census import holds_byte
from fastembed._core.keys import INTEGER_MARK, KeyTable
from fastembed.counts.coherence import MEASURES, coherences
from fastembed.counts.terms import term_matrix
from fastembed.models.estimator import Estimator
from fastembed.models.topic_input import (
    StopWords,
    WordFilter,
    checked_matrix,
    column_names,
    is_matrix,
    read_texts,
)
from fastembed.runtime.checks import flag, one_of, whole
from fastembed.runtime.resources import require_memory
from fastembed.storage.model_file import State
from fastembed.storage.saved import keys_state, stored_array, stored_keys
from fastembed.text.corpus import Corpus, check_split
from fastembed.text.tokenizers import Tokenize, check_tokenize, tokenizer_name
from fastembed.text.vocabulary import Key
from fastembed.vectors.arrays import finite

Seed = int | np.random.RandomState | np.random.Generator | None


class Documents(NamedTuple):
    matrix: Any
    texts: Corpus | list[Any] | None = None
    """None if a matrix was given."""


class Columns(NamedTuple):
    words: KeyTable | None
    tokenize: Tokenize | None = None
    frequencies: NDArray[np.int64] | None = None


class Components:
    """A row for each topic. Their sums are kept, until a user has the array and so may edit it."""

    def __init__(self, array: np.ndarray, lent: bool = False) -> None:
        self.array, self.lent = array, lent
        self._sums: np.ndarray | None = None

    def sums(self) -> np.ndarray:
        if self._sums is None or self.lent:
            self._sums = np.asarray(self.array.sum(axis=1))
        return self._sums


def largest(values: np.ndarray, n: int) -> NDArray[np.intp]:
    """Where the n largest values are, the largest first, and ties in their order."""
    least = np.partition(values, -n)[-n] if 0 < n < len(values) else -np.inf
    chosen = np.flatnonzero(values >= least)
    return chosen[np.argsort(-values[chosen], kind="stable")[:n]]


class TopicModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    n_components: int
    stop_words: StopWords
    min_df: float | None
    max_df: float
    tokenize: Tokenize | None
    random_state: Seed
    progress: bool | None
    tokenize_: Tokenize | None
    """How the fit's text was split; None if that is not known."""
    _fitted_on: Documents | None = None

    @property
    def components_(self) -> np.ndarray:
        """A row for each topic, and a column for each word."""
        self._components.lent = True
        return self._components.array

    @components_.setter
    def components_(self, array: np.ndarray) -> None:
        self._components = Components(array, lent=True)
        self.__dict__.pop("wv", None)

    def _require_rows(self, documents: int, row_bytes: int) -> None:
        what = f"the vectors of {documents:,} documents"
        require_memory(
            documents * row_bytes, what, "transform them in parts, or lower n_components"
        )

    def _random(self) -> np.random.Generator:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31 - 1)
        elif not isinstance(seed, np.random.Generator | None):
            seed = whole("random_state", seed, 0)
        return np.random.default_rng(seed)

    def _read_new(self, X: Any, names: Iterable[Key] | None) -> tuple[Documents, Columns]:
        """The documents to fit on. The model is not changed."""
        words, workers = WordFilter(self.stop_words, self.min_df, self.max_df), self._workers()
        if self.progress is not None:
            flag("progress", self.progress)
        if is_matrix(X, lists_too=True):
            words.refuse_for_matrix()
            matrix, names = checked_matrix(X), column_names(X) if names is None else names
            table = None if names is None else KeyTable(names)
            if table is not None and len(table) != matrix.shape[1]:
                raise ValueError(f"{len(table):,} feature_names for {matrix.shape[1]:,} columns")
            return Documents(matrix), Columns(table)
        if names is not None:
            raise ValueError("feature_names apply to a matrix, and these are texts")
        check_tokenize(tokenize := "words" if self.tokenize is None else self.tokenize)
        corpus, texts = read_texts(X, tokenize, workers, self.progress)
        check_split(corpus, self.tokenize, exactly=True)
        ids, frequencies = words.choose(corpus, workers)
        table = corpus.table.take(ids)
        return self._count(corpus, texts, table), Columns(table, corpus.tokenize, frequencies)

    def _count(self, corpus: Corpus, texts: list[Any] | None, words: KeyTable) -> Documents:
        matrix = term_matrix(corpus, corpus.rows_in(words), len(words), self._workers(), np.int32)
        return Documents(matrix, corpus if texts is None else texts)

    def _read(self, X: Any) -> Documents:
        """Documents for a fitted model."""
        check_is_fitted(self)
        takes_integers = self._from_texts and isinstance(X, list | tuple) and self._has_integers()
        if is_matrix(X, lists_too=not takes_integers):
            matrix, names = checked_matrix(X), column_names(X)
            if matrix.shape[1] != self.n_features_in_:
                raise ValueError(
                    f"X has {matrix.shape[1]} features, but {self.kind} is expecting "
                    f"{self.n_features_in_} features as input"
                )
            if names and self._words is not None and names != self.words_:
                raise ValueError("the columns of X are not the model's words_, in their order")
            return Documents(matrix)
        if not self._from_texts or self._words is None:
            raise ValueError("this model was fitted on a matrix: pass one from the same vectorizer")
        tokenize = self.tokenize_ if self.tokenize is None else self.tokenize
        corpus, texts = read_texts(X, tokenize, self._workers(), self.progress)
        check_split(corpus, tokenize, exactly=True)
        return self._count(corpus, texts, self._words)

    def _has_integers(self) -> bool:
        return self._words is not None and holds_byte(self._words, INTEGER_MARK)

    def _keep(self, components: np.ndarray, columns: Columns, from_texts: bool) -> None:
        self.components_, self._from_texts = components, from_texts
        self._components.lent = False
        self._words, self.tokenize_ = columns.words, columns.tokenize
        self._n_features_out, self.n_features_in_ = components.shape

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_components")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    @property
    def words_(self) -> list[Key]:
        """The word of each column; for a matrix without names, its number."""
        return self._names(np.arange(self.n_features_in_))

    def _names(self, columns: NDArray[np.intp]) -> list[Key]:
        return list(columns.tolist()) if self._words is None else self._words.tolist(columns)

    def _top_words(self, topn: int) -> NDArray[np.intp]:
        """For each topic, the columns of largest magnitude."""
        check_is_fitted(self)
        topn = whole("topn", topn, 1)
        return np.array([largest(finite(np.abs(row)), topn) for row in self._components.array])

    def _topic_scales(self) -> np.ndarray:
        """What divides each component to give the weights that `topics` shows."""
        return np.ones(len(self._components.array))

    def topics(self, topn: int = 10) -> list[list[tuple[Key, float]]]:
        """For each topic, its strongest words with their weights.

        Args:
            topn: how many words.
        """
        top = self._top_words(topn)
        weights = np.take_along_axis(self._components.array, top, 1) / self._topic_scales()[:, None]
        rows = zip(top, finite(weights).tolist(), strict=True)
        return [list(zip(self._names(columns), row, strict=True)) for columns, row in rows]

    def _given_or_fitted(self, X: Any) -> Documents:
        if X is not None:
            return self._read(X)
        if self._fitted_on is None:
            raise ValueError("this model does not hold the documents it was fitted on: pass X")
        return self._fitted_on

    def __getstate__(self) -> dict[str, Any]:
        """A pickle, like a model file, holds no documents."""
        return {k: v for k, v in super().__getstate__().items() if k != "_fitted_on"}

    def coherence(
        self, X: Any = None, measure: str = "npmi", topn: int = 10, per_topic: bool = False
    ) -> Any:
        """How often each topic's top words share a document. Higher is better.

        Args:
            X: the reference documents. LDA, until it is saved, defaults to those it was fitted on.
            measure: "npmi", from -1 to 1, or "umass", which is mostly below 0.
            topn: how many words of each topic.
            per_topic: give an array, in place of its mean.
        """
        one_of("measure", measure, MEASURES)
        check_is_fitted(self)
        scores = self._coherences(self._given_or_fitted(X).matrix, measure, whole("topn", topn, 2))
        return scores if flag("per_topic", per_topic) else float(scores.mean())

    def _coherences(self, matrix: Any, measure: str, topn: int) -> NDArray[np.float64]:
        if self.n_features_in_ < 2:
            raise ValueError("coherence needs pairs of words, and this model has one word")
        return coherences(matrix, self._top_words(topn), measure)

    def _summary(self) -> dict[str, object]:
        topics, words = self._components.array.shape
        return {"topics": topics, "words": words, "tokenize": tokenizer_name(self.tokenize_)}

    def _state(self) -> State:
        check_is_fitted(self)
        return {
            "parameters": self._parameters(),
            "by_word": self._components.array.T,
            "words": None if self._words is None else keys_state(self._words),
            "tokenize": tokenizer_name(self.tokenize_),
            "from_texts": self._from_texts,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls._unfitted(state["parameters"])
        words = None if state["words"] is None else stored_keys(state["words"])
        dtype = np.float32 if state["by_word"].dtype == np.float32 else np.float64
        by_word = stored_array(state, "by_word", dtype, None if words is None else len(words), None)
        if not by_word.size:
            raise ValueError("it has no topics")
        columns = Columns(words, tokenizer_name(state["tokenize"]))
        model._keep(by_word.T, columns, bool(state["from_texts"]))
        return model
