"""Scoring sentences, in whatever form they come."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastembed._core.frame import Frames
from fastembed._core.ngram_score import LEAST, SCORE, CorpusScoring, Reader, TextScoring
from fastembed._core.ngram_trie import Trie
from fastembed.text import documents
from fastembed.text.corpus import Corpus, check_split
from fastembed.text.sources import first_document, is_integer_rows, is_stream
from fastembed.text.tokenizers import (
    TOKENIZERS,
    FoldingTokenizer,
    Tokenize,
    check_tokenize,
    to_utf8,
)

Sentences = Corpus | os.PathLike[str] | Iterable[Any]

PIECES_PER_WORKER = 4
CHUNK = 1 << 16  # tokens of a Corpus


class Options(NamedTuple):
    bos: bool
    eos: bool
    per_token: bool
    workers: int


class Scores(NamedTuple):
    sentences: NDArray[np.void]
    """For each: its `total`, the part from `known` words, its `tokens`, and those `unknown`."""
    values: NDArray[np.float32]
    """For each token, if they were asked for."""

    def by_sentence(self) -> list[NDArray[np.float32]]:
        ends = np.cumsum(self.sentences["tokens"]).tolist()
        return [self.values[start:end] for start, end in zip([0, *ends], ends, strict=False)]


class Readers(dict[str | None, Reader]):
    """A model's reader for each named tokenizer, and under None for tokens; made at first use."""

    def __init__(self, trie: Trie) -> None:
        self.trie = trie

    def __missing__(self, name: str | None) -> Reader:
        if name is not None:
            check_tokenize(name)
        tokenizer = None if name is None else TOKENIZERS[name]()
        self[name] = Reader(self.trie, tokenizer, isinstance(tokenizer, FoldingTokenizer))
        return self[name]


def required(tokenize: Tokenize | None) -> Tokenize:
    if tokenize is None:
        raise ValueError(
            "this model does not know how its text was split, as it was given tokens or a "
            "function: pass lists of tokens, or give tokenize="
        )
    check_tokenize(tokenize)
    return tokenize


def score_one(
    readers: Readers, sentence: Any, bos: bool, eos: bool, tokenize: Tokenize | None
) -> float:
    if isinstance(sentence, str) and isinstance(tokenize, str):
        total = readers[tokenize].score(to_utf8(sentence), bos, eos)
    else:
        total = readers[None].score(_framed(sentence, tokenize), bos, eos)
    if not LEAST < total < -LEAST:
        raise unsound(total, "the sentence")
    return total


def _framed(sentence: Any, tokenize: Tokenize | None) -> bytes:
    """One sentence that is tokens, or that a function splits."""
    if isinstance(sentence, str):
        (sentence,) = documents.tokenized([sentence], required(tokenize))  # type: ignore[arg-type]
    frames = Frames()
    frames.add_document(sentence if type(sentence) is list else documents.tokens_of(sentence))
    return frames.flush()


def score_all(
    readers: Readers, sentences: Sentences, tokenize: Tokenize | None, options: Options
) -> Scores:
    if isinstance(sentences, str):
        raise TypeError(
            "many sentences were expected, not one str: pass a list of them, or for a file "
            "a pathlib.Path or a Corpus"
        )
    if isinstance(sentences, os.PathLike) or is_stream(sentences) or _are_files(sentences):
        sentences = Corpus(sentences, tokenize=required(tokenize), workers=options.workers)
    if isinstance(sentences, Corpus):
        return _score_corpus(readers.trie, sentences, tokenize, options)
    name, pieces = pieces_of(sentences, tokenize)
    rounds = [Scores(np.empty(0, SCORE), np.empty(0, np.float32))]
    rounds += score_pieces(readers[name], pieces, options)
    return Scores(*map(np.concatenate, zip(*rounds, strict=True)))


def _are_files(sentences: object) -> bool:
    return isinstance(sentences, list | tuple) and any(
        isinstance(first, os.PathLike) or is_stream(first) for first in sentences[:1]
    )


def _score_corpus(
    trie: Trie, corpus: Corpus, tokenize: Tokenize | None, options: Options
) -> Scores:
    _, ids, offsets = check_split(corpus, tokenize).encoded
    marks = np.searchsorted(offsets, np.arange(CHUNK, len(ids), CHUNK))
    cuts = np.concatenate([[0], marks, [len(corpus)]])
    job = CorpusScoring(trie, ids, offsets, corpus.rows_in(trie.keys), cuts, options)
    job.run()
    return Scores(*job.collect())


def pieces_of(sentences: Any, tokenize: Tokenize | None) -> tuple[str | None, Iterator[bytes]]:
    """Texts or token lists as pieces of whole sentences, and the name of their reader."""
    if is_integer_rows(sentences):
        return None, documents.row_pieces(sentences)
    first, items = first_document(sentences)
    if not isinstance(first, str):
        return None, documents.token_pieces(items)
    tokenize, texts = required(tokenize), documents.texts_of(items)
    if isinstance(tokenize, str):
        return tokenize, documents.text_pieces(texts)
    return None, documents.token_pieces(documents.tokenized(texts, tokenize))


def score_pieces(reader: Reader, pieces: Iterator[bytes], options: Options) -> Iterator[Scores]:
    """A round of pieces is made ready while the one before is scored."""

    def prepare() -> TextScoring:
        return TextScoring(reader, islice(pieces, PIECES_PER_WORKER * options.workers), options)

    job = prepare()
    while job.chunks:
        following = job.run(meanwhile=prepare)
        yield Scores(*job.collect())
        job = following


def checked(totals: NDArray[np.float64], before: int = 0) -> NDArray[np.float64]:
    """`before` sentences came earlier."""
    sound = (totals > LEAST) & (totals < -LEAST)
    if not sound.all():
        first = int(np.argmin(sound))
        raise unsound(totals[first], f"sentence {before + first + 1:,}")
    return totals


def unsound(total: float, subject: str) -> ValueError:
    if not -np.inf < total <= LEAST:
        return ValueError("the model is damaged: it holds NaN or infinity. Restore it from a copy")
    return ValueError(
        f"{subject} has probability 0, and so no score: it holds an n-gram that was never seen, "
        "and maximum likelihood gives those nothing. Use smoothing='kneser-ney' or 'add-k'"
    )


def perplexity(total: float, tokens: int) -> float:
    if not tokens:
        raise ValueError("there are no sentences to measure perplexity on")
    if -total / tokens > 308:
        raise ValueError(f"the perplexity is too large for a float: 10^{-total / tokens:.0f}")
    return float(10 ** (-total / tokens))
