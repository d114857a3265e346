"""Reading a source once where that is safe, and again where it changes between passes."""

import os
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from fastembed.storage.paths import expand, name_of
from fastembed.text.corpus import Corpus, Deferred, as_corpus
from fastembed.text.documents import is_missing, tokens_of
from fastembed.text.sentences import reads_directly
from fastembed.text.sources import Source, is_stream
from fastembed.text.tokenizers import Tokenize

COMPARED = 10_000  # tokens and documents at the start of a second pass


class Passes:
    """The corpus of each pass over a source. `corpus` is the latest."""

    def __init__(
        self,
        source: Source,
        workers: int | None,
        progress: bool | None,
        usual: Tokenize | None = "whitespace",
    ) -> None:
        self._source, self._workers, self._usual = source, workers, usual
        self._stamp = _stamp(source)
        self.corpus = as_corpus(self._view(source), workers, progress, usual)
        self._unread = True
        self._changes = None if _is_own_iterable(source) else False

    def _view(self, source: Source) -> Source:
        """What is read on a pass over the source. A subclass may leave part of it out."""
        return source

    def still_describes(self, source: Source) -> bool:
        """Whether a later call that is given `source` may use these ids."""
        if self._stamp is not None:
            return self._stamp == _stamp(source)
        # A list or an array may have been edited anywhere since, and reading it again is quick.
        return source is self._source and not _is_container(source)

    def skip(self) -> None:
        """Count the pass that has been read as used, so that the source may have moved on."""
        self._unread = False

    def varies(self) -> bool:
        """Whether the source differs from pass to pass. Finding out may take one more."""
        if self._changes is None:
            unread, self._unread = self._unread, False
            self.next()
            self._unread = unread
        return bool(self._changes)

    def next(self) -> Corpus:
        if self._unread:
            self._unread = False
        elif self._changes is not False:
            documents: Iterator[Any] = iter(self._view(self._source))  # type: ignore[arg-type]
            start: list[Any] = []
            if self._changes is None:
                self._changes = self._starts_differently(documents, start)
            if self._changes:
                self.corpus = as_corpus(chain(start, documents), self._workers, False, self._usual)
        return self.corpus

    def _starts_differently(self, documents: Iterator[Any], start: list[Any]) -> bool:
        """Reads the start of a new pass into `start`. An empty pass is a spent iterator."""
        budget = COMPARED
        for number, document in enumerate(documents):
            if isinstance(document, os.PathLike) or is_stream(document):
                return False
            is_text = isinstance(document, str)
            tokens = document.split() if is_text else tokens_of(document, number)
            start.append(document if is_text or is_missing(document) else tokens)
            if (budget := budget - 1 - len(tokens)) < 0:
                break
        else:
            if len(start) not in (0, len(self.corpus)):
                return True
        again = as_corpus(start, 1, False, self._usual)
        return list(again) != list(islice(self.corpus, len(start)))


def _stamp(source: Source) -> list[object] | None:
    """Changes when the files behind a path or a sentence reader do; None for other sources."""
    stamp: list[object] = []
    if isinstance(source, str | os.PathLike):
        names = expand(source)
    elif reads_directly(source):
        stamp += type(source), vars(source).copy()
        names = []
        for file in source._files():
            if isinstance(file, str | os.PathLike):
                names.append(name_of(file))
            elif file.seekable():
                stamp.append(object())  # it may have been written to, and can be read again
    else:
        return None
    for name in names:
        stamp.append(name)
        if os.path.isfile(name):
            status = os.stat(name)
            stamp += status.st_ino, status.st_size, status.st_mtime_ns
    return stamp


def _is_container(source: object) -> bool:
    """A built-in collection, an array or a column: every pass over it is the same."""
    built_in = type(source).__module__ in ("builtins", "collections")
    return (built_in and not isinstance(source, Iterator)) or hasattr(source, "__array__")


def _is_own_iterable(source: object) -> bool:
    fixed = isinstance(source, str | os.PathLike | Corpus | Deferred) or is_stream(source)
    spent = type(source).__module__ in ("builtins", "itertools") and isinstance(source, Iterator)
    return not (fixed or spent or reads_directly(source) or _is_container(source))
