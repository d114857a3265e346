"""Documents held in Python, as the bytes that the splitter reads."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np

from fastembed._core.frame import Frames
from fastembed._core.lines import Lines

PIECE = 1 << 18


def is_missing(document: object) -> bool:
    """None, NaN or pandas' NA: an empty document."""
    if isinstance(document, float | np.floating):
        return math.isnan(document)
    return document is None or type(document).__name__ == "NAType"


def _wrong_document(number: int, document: object, expected: str) -> TypeError:
    remedy = ""
    if isinstance(document, bytes):
        remedy = ": decode it"
    elif isinstance(document, Mapping):
        remedy = ": pass the text of each record"
    kind = type(document).__name__
    return TypeError(f"document {number} is of type {kind}, but {expected} was expected{remedy}")


def _text_of(document: object, number: int) -> str:
    if isinstance(document, str):
        return document
    if is_missing(document):
        return ""
    raise _wrong_document(number, document, "a str, like those before it,")


def texts_of(documents: Iterable[object]) -> Iterator[str]:
    return map(_text_of, documents, count())


def text_pieces(documents: Iterable[object]) -> Iterator[bytes]:
    """A line for each text."""
    return Lines(documents, _text_of, PIECE)


def tokenized(texts: Iterable[str], tokenize: Callable[[str], Iterable[str]]) -> Iterator[object]:
    for text in texts:
        tokens = tokenize(text)
        if isinstance(tokens, str | None):
            raise TypeError(
                f"tokenize must return a list of tokens, but it returned {tokens!r:.60}"
            )
        yield tokens


def tokens_of(document: object, number: int = 0) -> list[Any]:
    if isinstance(document, np.ndarray) and document.ndim:
        return list(document.tolist())
    if isinstance(document, Iterable) and not isinstance(document, str | bytes | Mapping):
        return list(document)
    if is_missing(document):
        return []
    raise _wrong_document(number, document, "a list of tokens")


def token_pieces(documents: Iterable[object]) -> Iterator[bytes]:
    frames = Frames()
    for number, document in enumerate(documents):
        tokens = document if type(document) is list else tokens_of(document, number)
        try:
            frames.add_document(tokens)
        except TypeError as error:
            raise TypeError(f"document {number}: {error}") from None
        if frames.size >= PIECE:
            yield frames.flush()
    yield frames.flush()


def row_pieces(rows: np.ndarray) -> Iterator[bytes]:
    """A document for each row of a 2-D integer array, in which negative values are padding."""
    frames, step = Frames(), max(1, PIECE // (8 * rows.shape[1] + 1))
    for start in range(0, len(rows), step):
        part = rows[start : start + step]
        frames.add_rows(part.astype(np.uint64), part >= 0)
        yield frames.flush()
