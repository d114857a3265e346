"""gensim's readers of files that are split into tokens already."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import TypeGuard

from fastembed._core.sentences import Cutter
from fastembed.runtime.checks import optional_whole, whole
from fastembed.storage.paths import Path, expand
from fastembed.text.decoding import File, lines_of, read_utf8
from fastembed.text.tokenizers import TOKENIZERS

MAX_WORDS_IN_BATCH = 10_000


class Sentences(ABC):
    """Iterates over token lists. A trainer takes the same sentences as text, with no lists."""

    _keeps_lines = True

    def __init__(
        self, max_sentence_length: int, limit: int | None, encoding: str, errors: str
    ) -> None:
        self.max_sentence_length, self.limit = max_sentence_length, limit
        self.encoding, self.errors = encoding, errors
        self._limits()

    @abstractmethod
    def _files(self) -> list[File]: ...

    def _limits(self) -> tuple[int, int | None]:
        longest = whole("max_sentence_length", self.max_sentence_length, 1)
        return longest, optional_whole("limit", self.limit, 0)

    def _pieces(self) -> Iterator[bytes]:
        """UTF-8 with a sentence on each line."""
        longest, limit = self._limits()
        for file in self._files():
            if not isinstance(file, str | os.PathLike) and file.seekable():
                file.seek(0)
            cutter = Cutter(TOKENIZERS["whitespace"]().in_token, longest, self._keeps_lines)
            pieces = _first_lines(read_utf8(file, self.encoding, self.errors), limit)
            yield from map(cutter.cut, pieces)
            if cutter.pending:
                yield b"\n"

    def __iter__(self) -> Iterator[list[str]]:
        texts = (piece.decode("utf-8", "surrogatepass") for piece in self._pieces())
        return map(str.split, lines_of(texts))


def reads_directly(source: object) -> TypeGuard[Sentences]:
    """Not a subclass that changes the sentences as it yields them."""
    return isinstance(source, Sentences) and type(source).__iter__ is Sentences.__iter__


def _first_lines(pieces: Iterable[bytes], limit: int | None) -> Iterator[bytes]:
    for piece in pieces:
        if limit is not None:
            lines = piece.count(b"\n")
            if lines >= limit:
                yield piece[: len(piece) - len(piece.split(b"\n", limit)[-1])]
                return
            limit -= lines
        yield piece


def _checked_file(source: File) -> File:
    if not (isinstance(source, str | os.PathLike) or hasattr(source, "read")):
        raise TypeError(f"a path or an open file was expected, not {type(source).__name__}")
    return source


class LineSentence(Sentences):
    """The whitespace-separated tokens of each line that has any.

    Args:
        source: a file or URL, compressed or not; or an open file, which each pass rewinds.
        max_sentence_length: a longer line is cut into sentences of so many tokens.
        limit: read only so many lines, counting blank ones.
        encoding: the encoding of the file.
        errors: what to do with bytes that do not decode, as in `open`.
    """

    def __init__(
        self,
        source: File,
        max_sentence_length: int = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
        *,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> None:
        super().__init__(max_sentence_length, limit, encoding, errors)
        self.source = _checked_file(source)

    def _files(self) -> list[File]:
        return [self.source]


class PathLineSentences(LineSentence):
    """As `LineSentence`, for each file of a folder or glob in order of name; `limit` is per file.

    Args:
        source: a folder, glob or file. Sub-folders are read, and hidden files are not.
        max_sentence_length: a longer line is cut into sentences of so many tokens.
        limit: read only so many lines of each file, counting blank ones.
        encoding: the encoding of the files.
        errors: what to do with bytes that do not decode, as in `open`.
    """

    def __init__(
        self,
        source: Path,
        max_sentence_length: int = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
        *,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> None:
        super().__init__(source, max_sentence_length, limit, encoding=encoding, errors=errors)
        self.input_files = expand(source)

    def _files(self) -> list[File]:
        return [*self.input_files]


class Text8Corpus(Sentences):
    """One stream of tokens, cut into sentences of equal length whatever its lines.

    Args:
        fname: a file or URL, compressed or not.
        max_sentence_length: the tokens in each sentence but the last.
        encoding: the encoding of the file.
        errors: what to do with bytes that do not decode, as in `open`.
    """

    _keeps_lines = False

    def __init__(
        self,
        fname: File,
        max_sentence_length: int = MAX_WORDS_IN_BATCH,
        *,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> None:
        super().__init__(max_sentence_length, None, encoding, errors)
        self.fname = _checked_file(fname)

    def _files(self) -> list[File]:
        return [self.fname]
