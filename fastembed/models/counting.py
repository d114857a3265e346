"""Fitting a vocabulary and counting its terms: all that the two vectorizers do alike."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text as sklearn_text
from sklearn.utils import check_array

from fastembed._core.keys import KeyTable
from fastembed._core.short import are_short
from fastembed._core.terms import RowCounter
from fastembed.counts.grams import Limits, Units, choose_terms, count_terms
from fastembed.counts.tables import Table, as_strings
from fastembed.counts.terms import CsrParts, as_csr, cells_of
from fastembed.models.analysis import DEFAULT_PATTERN, Analysis
from fastembed.models.estimator import Estimator
from fastembed.models.lookup import Reader
from fastembed.models.terms import Terms
from fastembed.models.vectorizer_checks import check_arguments, given_columns, warn_of_unused
from fastembed.runtime.checks import one_of
from fastembed.runtime.progress import progress_bar
from fastembed.storage.model_file import State
from fastembed.storage.saved import keys_state, stored_keys
from fastembed.text.corpus import Corpus
from fastembed.text.sources import first_document
from fastembed.text.tokenizers import Tokenize, tokenizer_name
from fastembed.vectors.means import Texts, corpus_for


class Learned(NamedTuple):
    documents: int
    frequencies: NDArray[np.int64] | None
    """In how many documents each term occurs; None if the terms were given."""
    rows: RowCounter | None


class Counting(Estimator, sklearn_text.CountVectorizer):  # type: ignore[misc]
    _terms: Terms | None = None
    _reader: Reader | None = None
    _given_tokens = False
    """Whether it was fitted on text that was split already; if so, how, where that is known:"""
    _tokenize: Tokenize | None = None

    @property
    def vocabulary_(self) -> dict[Any, int]:
        """The column of each term."""
        if self._terms is None:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute 'vocabulary_'")
        return self._terms.columns()

    @vocabulary_.setter
    def vocabulary_(self, columns: Mapping[Any, int]) -> None:
        self._terms = Terms(columns)

    def __sklearn_is_fitted__(self) -> bool:
        return self._terms is not None

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The term of each column."""
        return np.asarray(self._table().tolist(), dtype=object)

    def inverse_transform(self, X: Any) -> list[NDArray[Any]]:
        """For each row of a matrix, the terms whose cells are not zero."""
        names, rows = self.get_feature_names_out(), csr_array(check_array(X, "csr"), copy=True)
        rows.eliminate_zeros()
        found, kind = names[rows.indices], object if as_strings(self._table()) is None else str
        return [found[start:end].astype(kind) for start, end in pairwise(rows.indptr.tolist())]

    def _take_vocabulary(self) -> None:
        if self.vocabulary is not None:
            terms = Terms(given_columns(self.vocabulary))
            terms.table()  # which checks the columns
            self._terms = terms
        self.fixed_vocabulary_ = self.vocabulary is not None

    def _table(self) -> Table:
        if self._terms is None and self.vocabulary is not None:
            self._take_vocabulary()
        if self._terms is None:
            raise NotFittedError("Vocabulary not fitted or provided")
        table = self._terms.table()
        if not len(table):
            raise ValueError("Vocabulary is empty")
        return table

    def _current_reader(self) -> Reader:
        if self._reader is None or not self._reader.serves(self):
            self._reader = Reader(self)
        return self._reader

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Checks the arguments. If the fit fails, the last one stands."""
        before = dict(vars(self))
        try:
            check_arguments(self)
            warn_of_unused(self)
            self._take_vocabulary()
            self._reader, self._given_tokens, self._tokenize = None, False, None
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _learn(self, documents: Texts, with_rows: bool) -> Learned:
        """Chooses the terms, unless they were given. The text is freed before a matrix is made."""
        workers, analysis = self._workers(), self._current_reader().analysis
        documents = self._sorted_out(documents, analysis)
        if isinstance(documents, Corpus):
            self._refuse_splitting(analysis)
            self._given_tokens, self._tokenize = True, documents.tokenize
        units = self._read(documents, analysis, workers)
        frequencies = columns = None
        if self.fixed_vocabulary_:
            self._warn_of_capitals()
        else:
            dtype = np.dtype(self.dtype)
            limits = Limits(self.min_df, self.max_df, self.max_features, self.binary, dtype)
            terms, frequencies, columns = choose_terms(units, analysis.grams, limits, workers)
            self._terms = Terms(terms)
        rows = None
        if with_rows:
            rows = count_terms(units, analysis.grams, self._table(), workers, columns)
        return Learned(len(units.offsets) - 1, frequencies, rows)

    def _warn_of_capitals(self) -> None:
        words = (term for term in self._table().tolist() if isinstance(term, str))
        if self.lowercase and any(map(str.isupper, "".join(words))):
            warnings.warn(
                "Upper case characters found in vocabulary while 'lowercase' is True. "
                "These entries will not be matched with any documents",
                stacklevel=4,
            )

    def _refuse_splitting(self, analysis: Analysis) -> None:
        given = analysis.functions + ["input"] * (self.input != "content")
        given += ["token_pattern"] * (self.token_pattern != DEFAULT_PATTERN)
        if given:
            raise ValueError(
                f"{' and '.join(given)} cannot apply to documents that are split already: "
                "pass the raw texts, or choose the Corpus's tokenize="
            )

    def _sorted_out(self, documents: Texts, analysis: Analysis) -> Texts:
        """A `Corpus` for documents that are split, or are to be split as the fit's were."""
        if isinstance(documents, str):
            raise ValueError("Iterable over raw text documents expected, string object received.")
        if isinstance(documents, Corpus):
            return documents
        first, items = first_document(documents)
        if self._given_tokens:
            tokenize = self.tokenizer or self._tokenize
            if tokenize is None and isinstance(first, str):
                raise ValueError(
                    "it is not known how this vectorizer's text was split: pass token lists, or "
                    "call set_params(tokenizer=...)"
                )
            return corpus_for(items, tokenize, self.n_jobs)
        if isinstance(first, list | tuple) and not analysis.functions:
            return corpus_for(items, None, self.n_jobs)
        return items

    def _read(self, documents: Iterable[Any], analysis: Analysis, workers: int) -> Units:
        if isinstance(documents, Corpus):
            return analysis.of_corpus(documents)
        with progress_bar(self.progress, "reading", None, "words") as bar:
            return analysis.read(documents, workers, bar)

    def _count(self, documents: Texts, dtype: np.dtype) -> Any:
        terms, reader = self._table(), self._current_reader()
        analysis, lookup = reader.analysis, reader.lookup(terms)
        if lookup.short is not None and not self._given_tokens and are_short(documents):
            return self._matrix(lookup.short.count(analysis.block(documents), dtype), len(terms))
        if isinstance(documents, Corpus):
            self._check_split(documents, analysis)
        documents, workers = self._sorted_out(documents, analysis), self._workers()
        if isinstance(documents, Corpus) or not lookup.is_of_words:
            units = self._read(documents, analysis, workers)
            rows = count_terms(units, analysis.grams, terms, workers)
            del units
        else:
            with progress_bar(self.progress, "reading", None, "words") as bar:
                rows = lookup.count_words(documents, workers, bar)
        return self._filled(rows, dtype)

    def _check_split(self, corpus: Corpus, analysis: Analysis) -> None:
        """Text that is split in another way would quietly miss the vocabulary's terms."""
        if not self._given_tokens:
            self._refuse_splitting(analysis)
        if not isinstance(corpus.tokenize, str) or getattr(self, "fixed_vocabulary_", True):
            return
        if not self._given_tokens or tokenizer_name(self._tokenize) not in (None, corpus.tokenize):
            how = f"tokenize={self._tokenize!r}" if self._given_tokens else "its token_pattern"
            raise ValueError(
                f"this Corpus was split with tokenize={corpus.tokenize!r}, but the vectorizer's "
                f"text with {how}: pass the raw texts, or fit on a Corpus that is split alike"
            )

    def _filled(self, rows: RowCounter | None, dtype: np.dtype) -> Any:
        return None if rows is None else self._matrix(cells_of(rows, dtype), len(self._table()))

    def _matrix(self, cells: CsrParts, width: int) -> Any:
        if self.binary:
            cells[0].fill(1)
        as_array = get_config().get("sparse_interface") == "sparray"
        return as_csr(cells, width, csr_array if as_array else csr_matrix)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_reader": None}

    def _summary(self) -> dict[str, object]:
        return {"terms": len(self._table()), "ngram_range": list(self.ngram_range)}

    def _state(self) -> State:
        terms = self._table()
        if not isinstance(terms, KeyTable):
            raise TypeError("only terms that are str or int can be saved: use pickle")
        if hooks := [name for name in Analysis(self).functions if name not in self.get_params()]:
            raise TypeError(f"a file cannot hold this vectorizer's own {hooks[0]}: use pickle")
        return {
            "parameters": self._parameters(omit=["vocabulary"]),
            "terms": keys_state(terms),
            "fixed": bool(getattr(self, "fixed_vocabulary_", False)),
            "given_tokens": self._given_tokens,
            "tokenize": tokenizer_name(self._tokenize),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        terms = stored_keys(state["terms"])
        vocabulary = terms.tolist() if state["fixed"] else None
        model = cls._unfitted(state["parameters"], vocabulary=vocabulary)
        check_arguments(model)
        one_of("the kind of dtype", np.dtype(model.dtype).kind, "biufc")
        model._terms, model.fixed_vocabulary_ = Terms(terms), bool(state["fixed"])
        model._given_tokens = bool(state["given_tokens"])
        model._tokenize = tokenizer_name(state["tokenize"])
        return model
