"""scikit-learn's CountVectorizer and TfidfVectorizer, on the compiled reader."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text as sklearn_text

from fastembed.counts.weighting import IDF_FORMULAS, NORMS, inverse_frequencies, weigh
from fastembed.models.analysis import DEFAULT_PATTERN
from fastembed.models.counting import Counting
from fastembed.runtime.checks import flag, one_of
from fastembed.storage.model_file import State
from fastembed.storage.saved import LARGEST_FACTOR, stored_factors
from fastembed.vectors.means import Texts

SMALL = 1 << 16  # cells that make one chunk of work, for which cores need not be counted


class CountVectorizer(Counting):
    r"""How often each term occurs in each document: the same matrix as scikit-learn's.

    Documents are raw texts, token lists or a `Corpus`.

    Args:
        input: what a document is: "content", "filename" or "file".
        encoding: of documents that are bytes or files.
        decode_error: "strict", "ignore" or "replace".
        strip_accents: "unicode", "ascii" or a function.
        lowercase: lower-case the text first.
        preprocessor: a function that replaces the last two steps.
        tokenizer: a function from text to tokens, in place of `token_pattern`.
        stop_words: "english", or a list of tokens to drop.
        token_pattern: what a token is. r"\w+" also keeps words of one letter.
        ngram_range: the fewest and the most words, or characters, in a term.
        analyzer: "word", "char", "char_wb" (characters within words), or a function from a
            document to its terms.
        max_df: drop terms in more documents than this count (int) or share (float).
        min_df: drop terms in fewer.
        max_features: keep only so many of the most frequent terms.
        vocabulary: the terms, or a dict of their columns, in place of those found.
        binary: 1 for a term that occurs, however often.
        dtype: of the matrix.
        n_jobs: threads; by default, every usable core.
        progress: whether to show a bar; by default, only to a person who is watching.
    """

    kind: ClassVar[str] = "CountVectorizer"

    def __init__(
        self,
        *,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: str | Callable[[str], str] | None = None,
        lowercase: bool = True,
        preprocessor: Callable[[Any], Any] | None = None,
        tokenizer: Callable[[Any], Iterable[Any]] | None = None,
        stop_words: str | list[str] | None = None,
        token_pattern: str | None = DEFAULT_PATTERN,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: str | Callable[[Any], Iterable[Any]] = "word",
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Iterable[Any] | None = None,
        binary: bool = False,
        dtype: DTypeLike = np.int64,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())

    def _keep(self, arguments: dict[str, Any]) -> None:
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def fit(self, raw_documents: Texts, y: object = None) -> Self:
        """Learn the vocabulary."""
        with self._fitting():
            self._learn(raw_documents, with_rows=False)
        return self

    def fit_transform(self, raw_documents: Texts, y: object = None) -> Any:
        """Learn the vocabulary, and return a CSR matrix with a row for each document."""
        with self._fitting():
            rows = self._learn(raw_documents, with_rows=True).rows
            return self._filled(rows, np.dtype(self.dtype))

    def transform(self, raw_documents: Texts) -> Any:
        """A CSR matrix with a row for each document. Unknown terms are left out."""
        return self._count(raw_documents, np.dtype(self.dtype))


class TfidfVectorizer(CountVectorizer, sklearn_text.TfidfVectorizer):  # type: ignore[misc]
    """Counts, weighted by how rare their terms are: the same matrix as scikit-learn's.

    It takes the arguments of `CountVectorizer`, and these.

    Args:
        norm: scale each row to an "l2" or "l1" length of 1, or None.
        use_idf: multiply by the inverse document frequency.
        smooth_idf: in scikit-learn's formula, add one document that holds every term.
        sublinear_tf: TF is 1 + log(count).
        relative_tf: TF is the count over the sum of the document's counts.
        idf: "sklearn", which is 1 + log((1+N)/(1+df)); "log(N/df)"; or "log(N/(1+df))".
    """

    kind = "TfidfVectorizer"
    _idf: NDArray[np.floating[Any]] | None = None
    _rule: dict[str, Any] | None = None
    """How to weigh, as the arguments stood at the fit."""

    def __init__(
        self,
        *,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: str | Callable[[str], str] | None = None,
        lowercase: bool = True,
        preprocessor: Callable[[Any], Any] | None = None,
        tokenizer: Callable[[Any], Iterable[Any]] | None = None,
        stop_words: str | list[str] | None = None,
        token_pattern: str | None = DEFAULT_PATTERN,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: str | Callable[[Any], Iterable[Any]] = "word",
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Iterable[Any] | None = None,
        binary: bool = False,
        dtype: DTypeLike = np.float64,
        norm: str | None = "l2",
        use_idf: bool = True,
        smooth_idf: bool = True,
        sublinear_tf: bool = False,
        relative_tf: bool = False,
        idf: str = "sklearn",
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())

    @property
    def idf_(self) -> NDArray[np.floating[Any]]:
        """The inverse document frequency of each term."""
        self._fitted_rule()
        if self._idf is None:
            raise AttributeError("there is no idf_ with use_idf=False")
        return self._idf

    @idf_.setter
    def idf_(self, value: ArrayLike) -> None:
        if not self.use_idf:
            raise ValueError("idf_ cannot be set with use_idf=False")
        idf = np.asarray(value, self._float_type())
        if idf.ndim != 1 or not (np.abs(idf) <= LARGEST_FACTOR).all():
            raise ValueError(f"idf_ must be a number for each term, up to {LARGEST_FACTOR:g}")
        known = self._terms is not None or self.vocabulary is not None
        if known and len(idf) != (size := len(self._table())):
            raise ValueError(f"idf length = {len(idf)} must be equal to vocabulary size = {size}")
        self._rule, self._idf = self._rule or self._new_rule(), idf

    def __sklearn_is_fitted__(self) -> bool:
        return self._rule is not None

    def fit(self, raw_documents: Texts, y: object = None) -> Self:
        """Learn the vocabulary and the IDF."""
        self._fit(raw_documents, with_matrix=False)
        return self

    def fit_transform(self, raw_documents: Texts, y: object = None) -> Any:
        """`fit` and `transform`, reading the documents once."""
        return self._weighted(self._fit(raw_documents, with_matrix=True))

    def transform(self, raw_documents: Texts) -> Any:
        """A CSR matrix with a row for each document. Unknown terms are left out."""
        self._fitted_rule()
        return self._weighted(self._count(raw_documents, self._float_type()))

    def _fit(self, documents: Texts, with_matrix: bool) -> Any:
        with self._fitting():
            self._rule, self._idf, dtype = self._new_rule(), None, self._float_type()
            if dtype != self.dtype:
                message = f"Only float 'dtype' should be used: {self.dtype} becomes np.float64"
                warnings.warn(message, stacklevel=3)
            with_rows = with_matrix or self.fixed_vocabulary_
            size, frequencies, rows = self._learn(documents, with_rows)
            if not size:
                raise ValueError("there are no documents to learn from")
            counts = self._filled(rows, dtype)
            if self.use_idf:
                frequencies = _by_column(counts) if frequencies is None else frequencies
                idf = inverse_frequencies(frequencies, size, self.idf, self.smooth_idf)
                self._idf = idf.astype(dtype, copy=False)
            return counts

    def _float_type(self) -> np.dtype:
        return np.dtype(np.float32 if np.dtype(self.dtype) == np.float32 else np.float64)

    def _new_rule(self) -> dict[str, Any]:
        for name in ("use_idf", "smooth_idf", "sublinear_tf"):
            flag(name, getattr(self, name))
        one_of("norm", self.norm, NORMS)
        if one_of("idf", self.idf, IDF_FORMULAS) != "sklearn" and not self.use_idf:
            raise ValueError(f"idf={self.idf!r} needs use_idf=True")
        relative = flag("relative_tf", self.relative_tf)
        if relative and (self.sublinear_tf or self.binary):
            raise ValueError("relative_tf is a TF of its own: it excludes sublinear_tf and binary")
        return {"norm": self.norm, "sublinear": bool(self.sublinear_tf), "relative": relative}

    def _fitted_rule(self) -> dict[str, Any]:
        if self._rule is None:
            raise NotFittedError("The TF-IDF vectorizer is not fitted")
        return self._rule

    def _weighted(self, counts: Any) -> Any:
        workers = 1 if len(counts.data) < SMALL else self._workers()
        weigh(counts, self._idf, **self._fitted_rule(), workers=workers)
        return counts

    def _state(self) -> State:
        return {"rule": self._fitted_rule(), "idf": self._idf, **super()._state()}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model, rule = super()._from_state(state), state["rule"]
        flags = {name: flag(name, rule[name]) for name in ("sublinear", "relative")}
        model._rule = {"norm": one_of("norm", rule["norm"], NORMS), **flags}
        if state["idf"] is not None:
            dtype = np.float32 if state["idf"].dtype == np.float32 else np.float64
            model._idf = stored_factors(state, "idf", dtype, len(model._table()))
        return model


def _by_column(counts: Any) -> NDArray[np.intp]:
    return np.bincount(counts.indices, minlength=counts.shape[1])
