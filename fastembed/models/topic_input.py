"""What a topic model is given: a matrix, or texts from which it picks the words."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from fastembed._core.keys import KeyTable
from fastembed.counts.grams import document_limit
from fastembed.counts.terms import document_frequencies
from fastembed.runtime.checks import check_sparse, one_of
from fastembed.text.corpus import Corpus, Deferred, as_corpus
from fastembed.text.documents import is_missing
from fastembed.text.stop_words import LANGUAGES, NOT_A_WORD, stop_list
from fastembed.text.tokenizers import Tokenize
from fastembed.text.vocabulary import Key, by_falling_count

StopWords = str | Iterable[Key] | None

# With fewer documents or distinct words, a very common word may well be the subject.
MANY_DOCUMENTS, MANY_WORDS = 50, 2000


def is_matrix(source: Any, lists_too: bool) -> bool:
    """`lists_too` says whether lists of numbers are rows, and not integer tokens."""
    if sparse.issparse(source):
        return True
    if hasattr(source, "columns") and hasattr(source, "dtypes"):
        return all(getattr(dtype, "kind", "O") in "biuf" for dtype in source.dtypes)
    if isinstance(source, np.ndarray):
        return source.dtype.kind in "biufc" or (source.dtype.kind, source.ndim) == ("O", 2)
    if not isinstance(source, Iterable):
        return hasattr(source, "__array__")
    if not (lists_too and isinstance(source, list | tuple)):
        return False
    first = next((row for row in source if hasattr(row, "__len__") and len(row)), None)
    if not (isinstance(first, list | tuple | np.ndarray) and isinstance(first[0], Real)):
        return False
    if any(not hasattr(row, "__len__") or len(row) != len(first) for row in source):
        raise ValueError(
            "lists of numbers are read as a matrix, but these differ in length. "
            "If they are integer tokens, pass fastembed.Corpus(documents)"
        )
    return True


def checked_matrix(source: Any) -> Any:
    """Finite numbers: an array, or compressed rows whose indices a kernel can trust."""
    matrix = check_array(source, accept_sparse="csr", input_name="X")
    if sparse.issparse(matrix):
        check_sparse(matrix)
    return matrix


def column_names(source: Any) -> list[str] | None:
    names = list(getattr(source, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def _is_for_the_reader(source: object) -> bool:
    """A stream, which `Corpus` reads, or something that it refuses with the remedy."""
    traits = ("read", "columns", "column_names")
    return isinstance(source, Mapping | bytes) or any(hasattr(type(source), t) for t in traits)


def read_texts(
    source: Any, tokenize: Tokenize | None, workers: int, progress: bool | None
) -> tuple[Corpus, list[Any] | None]:
    """The corpus, and the raw texts if it came as such. Those are refused without `tokenize`."""
    if isinstance(source, Corpus | Deferred):
        return as_corpus(source, workers, progress), None
    if isinstance(source, str):
        raise TypeError(
            "expected many documents, not one str: pass [text], or for a file "
            'fastembed.Corpus(path, tokenize="words")'
        )
    texts, raw = None, True
    if hasattr(source, "to_pylist") and not hasattr(source, "column_names"):
        source = source.to_pylist()
    if isinstance(source, Iterable) and not _is_for_the_reader(source):
        source = list(source)
        first = next((item for item in source if not is_missing(item)), None)
        texts = source if isinstance(first, str) else None
        raw = isinstance(first, str) or hasattr(first, "__fspath__")
    if raw and tokenize is None:
        raise ValueError(
            "this model does not know how its text was split: pass lists of tokens, or give "
            "the tokenizer with set_params(tokenize=...)"
        )
    split = tokenize if raw and tokenize is not None else "whitespace"
    return Corpus(source, tokenize=split, workers=workers, progress=progress), texts


@dataclass
class WordFilter:
    """Which words of a corpus become columns."""

    stop_words: StopWords
    min_df: float | None
    max_df: float

    def __post_init__(self) -> None:
        self.min_df = None if self.min_df is None else document_limit("min_df", self.min_df)
        self.max_df = document_limit("max_df", self.max_df)
        if isinstance(self.stop_words, str):
            one_of("stop_words", self.stop_words, ("auto", *LANGUAGES))
        elif isinstance(self.stop_words, Iterator) or not isinstance(
            self.stop_words, Iterable | None
        ):
            raise TypeError(f"stop_words must be a name, a list or None, not {self.stop_words!r}")

    def refuse_for_matrix(self) -> None:
        default = self.stop_words is None or str(self.stop_words) == "auto"
        if not default or self.min_df is not None or repr(self.max_df) != "1.0":
            raise ValueError(
                "stop_words, min_df and max_df apply to texts, and this is a matrix: "
                "give them to the vectorizer that made it"
            )

    def choose(self, corpus: Corpus, workers: int) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        """The ids that are kept, in most documents first, and in how many documents each is."""
        n, frequencies = len(corpus), document_frequencies(corpus, workers)
        if not corpus.n_tokens:
            raise ValueError(f"the vocabulary is empty: the {n:,} documents have no words")
        least = self.min_df
        if least is None:
            least = 5 if n >= 1000 else 2 if n >= MANY_DOCUMENTS else 1
        low, high = (x if isinstance(x, int) else x * n for x in (least, self.max_df))
        kept = (frequencies >= low) & (frequencies <= high)
        auto = isinstance(self.stop_words, str) and self.stop_words == "auto"
        if auto and high >= n >= MANY_DOCUMENTS and len(frequencies) >= MANY_WORDS:
            kept &= (frequencies <= n / 2) & (corpus.counts <= corpus.n_tokens / 100)
        ids = by_falling_count(frequencies, kept)
        ids = ids[~self._stopped(corpus, ids)]
        if not len(ids):
            raise ValueError(
                f"the vocabulary is empty: none of the {len(frequencies):,} words in {n:,} "
                f"documents is left by min_df={least}, max_df={self.max_df} and "
                f"stop_words={self.stop_words!r:.40}. Try min_df=1 or stop_words=None"
            )
        return ids, frequencies[ids]

    def _stopped(self, corpus: Corpus, ids: NDArray[np.intp]) -> NDArray[np.bool_]:
        if not isinstance(self.stop_words, str):
            listed = [] if self.stop_words is None else list(self.stop_words)
            table = KeyTable(dict.fromkeys(listed))
            if (
                corpus.tokenize == "words"
            ):  # "The" and "don't" must meet the tokens that they become
                table = Corpus([" ".join(["", *map(str, listed)])], tokenize="words").table
            return np.asarray(corpus.rows_in(table)[ids] >= 0)
        auto = self.stop_words == "auto"
        words = frozenset().union(*map(stop_list, LANGUAGES if auto else [self.stop_words]))
        # Among tokens that the user made, a number or a letter is probably an id.
        scraps = auto and corpus.tokenize == "words"
        stopped = (
            isinstance(key, str)
            and (key.lower() in words or (scraps and NOT_A_WORD.fullmatch(key) is not None))
            for key in corpus.table.tolist(ids)
        )
        return np.fromiter(stopped, np.bool_, len(ids))
