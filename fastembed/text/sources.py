"""Telling what kind of source a corpus was given, and refusing those that would mislead."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from fastembed.storage.paths import expand
from fastembed.text import documents
from fastembed.text.decoding import File
from fastembed.text.files import Files, check_codec
from fastembed.text.sentences import reads_directly
from fastembed.text.tokenizers import TOKENIZERS, Tokenize, Tokenizer, check_tokenize

Source = str | os.PathLike[str] | Iterable[Any]

ARROW_BATCH = 10_000


class Feed(NamedTuple):
    """Bytes for the splitter: lines for `tokenizer`, or framed tokens if that is None."""

    pieces: Iterable[bytes]
    tokenizer: Tokenizer | None
    tokenize: Tokenize | None


def open_source(
    source: Source,
    tokenize: Tokenize | None,
    field: str | None = None,
    encoding: str = "utf-8",
    errors: str = "strict",
    is_usual: bool = False,
) -> Feed:
    """With `is_usual`, `tokenize` is a model's: it may be unknown, and tokens pass as they are."""
    if not is_usual:
        check_tokenize(tokenize)
    check_codec(encoding, errors)
    takes_tokens = is_usual or tokenize == "whitespace"
    is_plain = (field, encoding, errors) == (None, "utf-8", "strict")
    if reads_directly(source) and takes_tokens and is_plain:
        return Feed(source._pieces(), TOKENIZERS["whitespace"](), "whitespace")
    files: list[File] | None = None
    if isinstance(source, str | os.PathLike):
        files = [*expand(source)]
    elif is_stream(source):
        files = [_checked_stream(source, encoding, errors)]
    else:
        first, items = _first_unless_file_names(source)
        if isinstance(first, os.PathLike):
            files = [file for path in items for file in expand(path)]
        elif is_stream(first):
            files = [_checked_stream(stream, encoding, errors) for stream in items]
    if files is not None:
        # In gensim's `corpus_file`, whitespace parts the tokens of any tokenizer.
        return _from_files(Files(files, field, encoding, errors), tokenize or "whitespace")

    if not is_plain:
        raise ValueError("field=, encoding= and errors= apply only to files")
    if isinstance(first, str | None):
        return _from_texts(items, "whitespace" if first is tokenize is None else known(tokenize))
    if not takes_tokens:
        raise ValueError("tokenize= applies to raw text, and these documents are tokens already")
    if is_integer_rows(source):
        return Feed(documents.row_pieces(np.asarray(source)), None, None)
    return Feed(documents.token_pieces(items), None, None)


def is_stream(source: object) -> bool:
    return callable(getattr(source, "read", None))  # a table may have a column of that name


def is_integer_rows(source: object) -> bool:
    return isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind in "iu"


def known(tokenize: Tokenize | None) -> Tokenize:
    """A model's tokenizer, without which raw text is refused."""
    if tokenize is None:
        raise ValueError(
            "it is not known how this model's text was split into words: pass token lists, or "
            "Corpus(texts, tokenize=...), or set its tokenize (a word model's is wv.tokenize)"
        )
    return tokenize


def _checked_stream(stream: Any, encoding: str, errors: str) -> File:
    if not is_stream(stream):
        raise TypeError(f"an open file was expected, like those before it, not {stream!r:.60}")
    if (encoding, errors) != ("utf-8", "strict") and isinstance(stream.read(0), str):
        raise ValueError("a text stream is decoded already: give encoding= and errors= to open()")
    return stream  # type: ignore[no-any-return]


def _from_files(files: Files, tokenize: Tokenize) -> Feed:
    if files.field is not None:
        return _from_texts(files.field_values(), tokenize)
    if isinstance(tokenize, str):
        return Feed(files.pieces(), TOKENIZERS[tokenize](), tokenize)
    return _from_texts(files.lines(), tokenize)


def _from_texts(texts: Iterable[object], tokenize: Tokenize) -> Feed:
    if isinstance(tokenize, str):
        return Feed(documents.text_pieces(texts), TOKENIZERS[tokenize](), tokenize)
    return Feed(
        documents.token_pieces(documents.tokenized(documents.texts_of(texts), tokenize)),
        None,
        tokenize,
    )


def documents_in(source: Any) -> Iterator[Any]:
    kind = type(source).__name__
    if hasattr(type(source), "columns") or hasattr(type(source), "column_names"):
        raise TypeError(f"a whole {kind} is not a corpus: pass its text column, as in df['text']")
    if hasattr(source, "to_pylist"):  # iterating an Arrow column would give Arrow's own scalars
        starts = range(0, len(source), ARROW_BATCH)
        return chain.from_iterable(source.slice(i, ARROW_BATCH).to_pylist() for i in starts)
    if isinstance(source, Mapping):
        raise TypeError(f"a {kind} is not a corpus: pass its values()")
    if isinstance(source, bytes) or not (
        hasattr(source, "__iter__") or hasattr(source, "__getitem__")
    ):
        raise TypeError(f"a corpus is a path, a stream, or texts or token lists, not {kind}")
    return chain(source)


def _first_unless_file_names(source: Any) -> tuple[object, Iterator[Any]]:
    first, items = first_document(source)
    if _names_file(first):
        other, items = _first(items, lambda item: documents.is_missing(item) or _names_file(item))
        if other is None:
            raise ValueError(
                f"every str in the corpus names a file, such as {first!r}, but a str there is a "
                "text. To read the files, pass a list of pathlib.Path, a folder or a glob"
            )
    return first, items


def _names_file(item: object) -> bool:
    return isinstance(item, str) and os.path.isfile(item)


def first_document(texts: Iterable[Any]) -> tuple[object, Iterator[Any]]:
    """The first document that is not missing, and all the documents."""
    return _first(documents_in(texts), documents.is_missing)


def _first(items: Iterator[Any], skip: Callable[[Any], bool]) -> tuple[object, Iterator[Any]]:
    seen = []
    for item in items:
        seen.append(item)
        if not skip(item):
            return item, chain(seen, items)
    return None, iter(seen)
