"""A vectorizer's arguments as a way to read documents, compiled wherever the result is the same."""

import os
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import text as sklearn_text

from fastembed._core.keys import INTEGER_MARK, KeyTable
from fastembed._core.lines import Lines, framed_characters
from fastembed._core.terms import Roles
from fastembed.counts.grams import Grams, Units
from fastembed.counts.tables import Table, table_of
from fastembed.runtime.progress import Progress
from fastembed.text.corpus import Corpus
from fastembed.text.documents import PIECE, is_missing, token_pieces
from fastembed.text.patterns import compile_pattern
from fastembed.text.reading import Encoded, encode
from fastembed.text.sources import Feed
from fastembed.text.tokenizers import Tokenizer, to_utf8

DEFAULT_PATTERN = r"(?u)\b\w\w+\b"
STRIPPERS: dict[object, Callable[[str], str]] = {
    "ascii": sklearn_text.strip_accents_ascii,
    "unicode": sklearn_text.strip_accents_unicode,
}
HOOKS = "decode", "build_preprocessor", "build_tokenizer", "build_analyzer"
NGRAM_HOOKS = "_word_ngrams", "_char_ngrams", "_char_wb_ngrams"
SPACES = re.compile(r"\s\s+")
WORD_BREAK = "\n"  # between padded words, where no n-gram of characters may reach


class Analysis:
    """What a vectorizer does with documents, as its arguments stood when this was made."""

    def __init__(self, model: Any) -> None:
        self._analyze = model.build_analyzer()  # which also checks the arguments, and warns
        self._decode, self._encoding = model.decode, (model.encoding, model.decode_error)
        self._preprocess = None if callable(model.analyzer) else model.build_preprocessor()
        changed = {name for name in (*HOOKS, *NGRAM_HOOKS) if _is_overridden(model, name)}
        arguments = "analyzer", "tokenizer", "preprocessor", "strip_accents"
        changed.update(name for name in arguments if callable(getattr(model, name)))
        self.functions = sorted(changed)
        """The steps that the user wrote. They may take documents of any type."""
        self.is_content = model.input == "content" and not changed
        """Whether a str is the text itself, and no step is the user's."""
        self.grams, self._stop_words = Grams(), frozenset[Any]()
        self.tokenizer: Tokenizer | None = None
        """The compiled splitter's, if it does all the splitting."""
        self._kind, self._folds, self._shortest = "terms", False, 0
        if not changed & {"analyzer", "build_analyzer", *NGRAM_HOOKS} and _is_range(model):
            least, most = (min(int(n), 2**31) for n in model.ngram_range)
            self._kind, self.grams = model.analyzer, Grams(least, most, model.analyzer == "word")
        if self._kind == "word":
            self._plan_words(model, changed)
        barrier = ord(WORD_BREAK) if self._kind == "char_wb" else -1
        self.roles = Roles(_as_keys(self._stop_words), self._shortest, barrier)

    def _plan_words(self, model: Any, changed: set[str]) -> None:
        self._tokenize = model.build_tokenizer()
        self._stop_words = frozenset(model.get_stop_words() or ())
        if changed & {"tokenizer", "build_tokenizer"}:
            self._kind = "tokens"
            return
        self._folds = not changed & {"preprocessor", "build_preprocessor", "strip_accents"}
        lower, strip = self._folds and model.lowercase, self._folds and model.strip_accents
        if compiled := compile_pattern(model.token_pattern, bool(lower), STRIPPERS.get(strip)):
            self.tokenizer, self._shortest = compiled

    @property
    def has_feed(self) -> bool:
        """Whether the compiled reader numbers the tokens, as opposed to a dict."""
        return self._kind not in ("terms", "tokens")

    def read(self, documents: Iterable[Any], workers: int, progress: Progress) -> Units:
        if self._kind == "terms":
            keys, ids, offsets = _number(map(self._analyze, documents))
        elif self._kind == "tokens":
            keys, ids, offsets = _number(map(self._tokenize, self._texts(documents, True)))
        else:
            keys, ids, offsets = encode(self.feed(documents), workers, progress)
            keys.drop_index()  # nothing is looked up in it
        if isinstance(keys, KeyTable):
            return Units(keys, ids, offsets, self.roles.of_all(keys))
        skipped = np.array([key in self._stop_words for key in keys.tolist()], np.uint8)
        return Units(keys, ids, offsets, skipped)

    def feed(self, documents: Iterable[Any]) -> Feed:
        if self.tokenizer is not None:
            if not self.is_content:
                documents = self._texts(documents, not self._folds)
            return Feed(Lines(documents, self._as_text, PIECE), self.tokenizer, None)
        texts = self._texts(documents, True)
        if self._kind == "word":
            return Feed(token_pieces(map(self._tokenize, texts)), None, None)
        spaced = map(partial(SPACES.sub, " ") if self._kind == "char" else _padded, texts)
        return Feed(map(framed_characters, map(to_utf8, spaced)), None, None)

    def block(self, texts: list[str]) -> bytes:
        """All that the splitter needs to see of a few short texts."""
        if self.tokenizer is None:
            return b"".join(self.feed(texts).pieces)
        return self.tokenizer.prepare(b"".join(Lines(texts, self._as_text, PIECE)))

    def of_corpus(self, corpus: Corpus) -> Units:
        """Tokens that are split already: each is lower-cased and stripped of accents, if asked."""
        if self._kind not in ("word", "tokens") or self._preprocess is None:
            raise ValueError("documents that are split already need analyzer='word'")
        keys, ids, offsets = _folded(corpus.encoded, self._preprocess)
        return Units(keys, ids, offsets, Roles(_as_keys(self._stop_words), 0, -1).of_all(keys))

    def _texts(self, documents: Iterable[Any], preprocess: bool) -> Iterator[Any]:
        texts: Iterator[Any] = map(self._decode, documents)
        if self.is_content:
            texts = (d if type(d) is str else self._as_text(d, i) for i, d in enumerate(documents))
        return map(self._preprocess, texts) if preprocess and self._preprocess else texts

    def _as_text(self, document: object, number: int) -> str:
        if isinstance(document, str):
            return document
        if isinstance(document, bytes):
            return document.decode(*self._encoding)
        if is_missing(document):
            return ""
        remedy = ": pass input='filename', or a Corpus" if isinstance(document, os.PathLike) else ""
        kind = type(document).__name__
        raise TypeError(f"document {number} is of type {kind}, but a str was expected{remedy}")


def _is_overridden(model: Any, name: str) -> bool:
    original = getattr(sklearn_text.CountVectorizer, name, None)
    return name in vars(model) or getattr(type(model), name, None) is not original


def _is_range(model: Any) -> bool:
    least, most = model.ngram_range
    return all(isinstance(n, int | np.integer) for n in (least, most)) and 1 <= least <= most


def _as_keys(words: Collection[Any]) -> KeyTable:
    return KeyTable(word for word in words if isinstance(word, str | int))


def _padded(text: str) -> str:
    words = text.split()
    return " " + f" {WORD_BREAK} ".join(words) + f" {WORD_BREAK}" if words else ""


def _number(
    documents: Iterable[Iterable[Any]],
) -> tuple[Table, NDArray[np.int32], NDArray[np.int64]]:
    """For what a user's function returns, which need not be str."""
    numbers: defaultdict[Any, int] = defaultdict()
    numbers.default_factory = numbers.__len__
    ids, offsets = array("i"), array("q", [0])
    for tokens in documents:
        ids.extend(map(numbers.__getitem__, tokens))
        offsets.append(len(ids))
    numbers.default_factory = None  # it refers to the dict, which would wait for the collector
    return table_of(numbers), np.frombuffer(ids, np.int32), np.frombuffer(offsets, np.int64)


def _folded(encoded: Encoded, fold: Callable[[str], str]) -> Encoded:
    keys, ids, offsets = encoded
    everything = keys.arrays()[0].tobytes().replace(bytes([INTEGER_MARK]), b" ")
    text = everything.decode("utf-8", "surrogatepass")
    if fold(text) == text:
        return encoded
    merged = KeyTable()
    numbers = [merged.add(fold(key) if isinstance(key, str) else key) for key in keys.tolist()]
    return Encoded(merged, np.array(numbers, np.int32)[ids], offsets)
