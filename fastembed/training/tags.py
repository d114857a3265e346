"""Documents with tags, read as two corpora: one of their words, and one of their tags."""

import os
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable
from fastembed.text.corpus import Corpus, Deferred
from fastembed.text.decoding import File, lines_of, read_text
from fastembed.text.documents import is_missing
from fastembed.text.passes import Passes
from fastembed.text.sentences import reads_directly
from fastembed.text.sources import Source, documents_in, is_stream
from fastembed.text.tokenizers import Tokenize


class TaggedDocument(NamedTuple):
    """A document's tokens, and the keys of the vectors that it trains.

    Args:
        words: its tokens, or its raw text.
        tags: str or int keys, such as its id and its labels; or one such key.
    """

    words: Any
    tags: Any

    def __str__(self) -> str:
        return f"{type(self).__name__}<{self.words}, {self.tags}>"


class TaggedLineDocument:
    """Each line of a file, blank or not, with its number as its tag.

    Args:
        source: a file or URL, compressed or not; or an open file, which each pass rewinds.
    """

    def __init__(self, source: File) -> None:
        self.source = source

    def rewound(self) -> File:
        """The file, ready to be read from its start."""
        if not isinstance(self.source, str | os.PathLike) and self.source.seekable():
            self.source.seek(0)
        return self.source

    def __iter__(self) -> Iterator[TaggedDocument]:
        for number, line in enumerate(lines_of(read_text(self.rewound(), "utf-8", "strict"))):
            yield TaggedDocument(line.split(), [number])


def _may_have_tags(source: Source) -> bool:
    is_text = isinstance(source, str | os.PathLike | Corpus | Deferred) or reads_directly(source)
    return not (is_text or is_stream(source) or getattr(source, "ndim", 0) == 2)


def _is_tagged(document: object) -> bool:
    """By its attributes, so that gensim's class and users' own will do."""
    return hasattr(document, "tags") and hasattr(document, "words")


def without_tags(source: Any) -> Any:
    if not _may_have_tags(source):
        return source
    return (each.words if _is_tagged(each) else each for each in documents_in(source))


def _file_behind(source: Source) -> Source:
    """A file's lines are numbered anyway, and reading it directly is far quicker."""
    return source.rewound() if type(source) is TaggedLineDocument else source


class TaggedPasses(Passes):
    """Passes over the words of documents that may have tags."""

    def __init__(
        self, source: Source, workers: int | None, progress: bool | None, usual: Tokenize | None
    ) -> None:
        self._tags: Corpus | None = None  # of the latest pass that was read to its end
        self._numbers: Corpus | None = None
        if type(source) is TaggedLineDocument:
            usual = "whitespace"
        super().__init__(_file_behind(source), workers, progress, usual)

    def still_describes(self, source: Source) -> bool:
        if type(source) is TaggedLineDocument and not isinstance(source.source, str | os.PathLike):
            return False  # it may have been written to, and can be read again
        return super().still_describes(_file_behind(source))

    @property
    def are_numbered(self) -> bool:
        """Whether the documents came with no tags."""
        return self._tags is None

    def tags(self) -> Corpus:
        """A document of tags for each one of `corpus`; by default, its number."""
        if self._tags is not None:
            return self._tags
        if self._numbers is None:
            self._numbers = Corpus(np.arange(len(self.corpus))[:, None], progress=False)
        return self._numbers

    def _view(self, source: Source) -> Source:
        return self._words_of(documents_in(source)) if _may_have_tags(source) else source

    def _words_of(self, documents: Iterable[Any]) -> Iterator[Any]:
        tags: list[Any] = []
        tagged = untagged = None
        for number, document in enumerate(documents):
            if _is_tagged(document):
                own, document, tagged = document.tags, document.words, number
                is_list = isinstance(own, Iterable) and not isinstance(own, str | bytes)
                tags.append(list(own) if is_list else [own])
            elif is_missing(document):
                tags.append([])
            else:
                untagged = number
            if tagged is not None and untagged is not None:
                raise TypeError(
                    f"document {tagged} is a TaggedDocument, and document {untagged} is not: tag "
                    "all of them, or none"
                )
            yield document
        if tagged is not None:
            try:
                self._tags = Corpus(tags, workers=1, progress=False)
            except TypeError as error:
                raise TypeError(f"tags must be str or int: {error}") from None


def digest_of(corpus: Corpus) -> int:
    """Tells one text, in one order, from another."""
    keys, ids, offsets = corpus.encoded
    digest = 0
    for array in (keys.arrays()[0], ids, offsets):
        digest = zlib.crc32(np.ascontiguousarray(array).data, digest)
    return digest


def are_line_numbers(tags: Corpus) -> bool:
    keys, ids, offsets = tags.encoded
    one_each = np.array_equal(offsets, np.arange(len(tags) + 1)) and len(keys) == len(ids)
    return one_each and keys.tolist() == list(range(len(tags)))


def in_order(keys: KeyTable, ids: NDArray[np.intp]) -> NDArray[np.intp]:
    """Integers first and rising, as in gensim, and then the others as they came."""
    ranks = [(0, key) if isinstance(key, int) else (1, 0) for key in keys.tolist(ids)]
    return ids[sorted(range(len(ids)), key=ranks.__getitem__)]
