"""Reading and writing the `.bin` models of Facebook's fastText."""

import logging
import struct
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from fastembed._core.facebook_words import write_entries
from fastembed._core.keys import INTEGER_MARK, KeyTable, from_arrays
from fastembed.runtime.checks import one_of, whole
from fastembed.storage.atomic import open_output
from fastembed.storage.paths import Path, is_plain, name_of, open_input
from fastembed.text.subwords import Subwords
from fastembed.text.tokenizers import to_utf8
from fastembed.vectors import facebook_file as file
from fastembed.vectors.arrays import Floats
from fastembed.vectors.editing import ranks_as_counts
from fastembed.vectors.export import check_keys
from fastembed.vectors.keyed import KeyedVectors
from fastembed.vectors.reading import Spelling
from fastembed.vectors.subword_contents import SubwordContents
from fastembed.vectors.subword_vectors import FastTextKeyedVectors
from fastembed.vectors.tables import BLOCK

logger = logging.getLogger(__name__)


class FacebookSettings(NamedTuple):
    """What a `.bin` records of its training, with fastText's defaults."""

    window: int = 5
    epochs: int = 5
    min_count: int = 5
    negative: int = 5
    loss: str = "ns"
    """One of "ns", "hs", "softmax" and "ova"."""
    sg: bool = True
    sample: float = 1e-4
    word_ngrams: int = 1
    lr_update_rate: int = 100


class FacebookModel(NamedTuple):
    wv: FastTextKeyedVectors
    settings: FacebookSettings
    n_tokens: int
    output: Floats | None
    """A row for each word; under "hs", for each node as fastText numbers them."""


def load_facebook_vectors(
    path: Path, encoding: str = "utf-8", *, unicode_errors: str = "strict"
) -> FastTextKeyedVectors:
    """The vectors of a skip-gram or CBOW model that Facebook's fastText saved as a `.bin`.

    Args:
        path: a file or URL, compressed or not.
        encoding: the encoding of its words.
        unicode_errors: what to do with a word that does not decode, as `errors` in `open`.
    """
    return read_facebook(path, encoding, unicode_errors).wv


def read_facebook(
    path: Path,
    encoding: str = "utf-8",
    unicode_errors: str = "strict",
    with_output: bool = False,
) -> FacebookModel:
    spelling = Spelling(encoding, unicode_errors)
    with open_input(path) as stream:
        try:
            reader = file.Reader(stream, is_plain(name_of(path)))
            return _read(reader, spelling, with_output)
        except ValueError as error:
            raise ValueError(f"{name_of(path)} {error}") from None


def _read(reader: file.Reader, spelling: Spelling, with_output: bool) -> FacebookModel:
    h = reader.header()
    text, counts, n_tokens = reader.dictionary()
    reader.begin_matrix("input matrix", (len(counts) + h.bucket, h.dim))
    with file.unreadable():
        subwords = Subwords(h.minn, h.maxn, h.bucket)
        keys, respelled = _decode(text, spelling)
    vocab, ngrams = reader.rows(len(keys)), reader.rows(subwords.bucket)
    reader.skip_rows(h.bucket - subwords.bucket)
    reader.begin_matrix("output matrix", vocab.shape)
    output = reader.rows(len(keys)) if with_output else None
    reader.skip_rows(0 if with_output else len(keys))
    reader.end()

    contents = SubwordContents(keys, vocab).hold(subwords, vocab, ngrams)
    with file.unreadable():
        if respelled and subwords.bucket:
            _keep_vectors(contents, respelled)
        contents.assign(contents.compose(keys, vocab))
    wv = FastTextKeyedVectors.over(contents)
    wv.expandos["count"], wv.tokenize = counts, "whitespace"
    training = h.ws, h.epoch, h.min_count, h.neg, file.LOSSES[h.loss], h.model == file.SKIP_GRAM
    settings = FacebookSettings(*training, h.t, h.word_ngrams, h.lr_update_rate)
    return FacebookModel(wv, settings, n_tokens, output)


def _table_of(text: bytes) -> KeyTable:
    """Of words that are each followed by a zero byte."""
    codes = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(codes == 0)
    return from_arrays(codes[codes != 0], np.append(0, ends - np.arange(len(ends))))


def _decode(text: bytes, spelling: Spelling) -> tuple[KeyTable, dict[int, bytes]]:
    """The keys; and by row, the file's bytes for those whose UTF-8 is something else."""
    with suppress(UnicodeError):
        if to_utf8(text.decode(spelling.encoding)) == text:
            keys = _table_of(text)
            keys.find("")  # which refuses a word that repeats
            return keys, {}
    keys, respelled = KeyTable(), {}
    for row, word in enumerate(text.split(b"\0")[:-1]):
        try:
            key = word.decode(spelling.encoding, spelling.errors)
        except UnicodeError:
            key = None
        if key is None or keys.add(key) != row:
            flaw = f"is not valid {spelling.encoding}" if key is None else "reads as an earlier one"
            raise ValueError(
                f"word {row + 1:,}, {word[:60]!r}, {flaw}. Name the file's encoding with "
                "encoding=, or pass unicode_errors='backslashreplace'"
            )
        if to_utf8(key) != word:
            respelled[row] = word
    return keys, respelled


def _keep_vectors(contents: SubwordContents, respelled: dict[int, bytes]) -> None:
    """fastText hashed the file's bytes, and we hash UTF-8: the words' own rows make up for it."""
    rows = np.fromiter(respelled, np.int64)
    # The hash skips a first byte that marks an integer, so a word that has one needs two.
    raw = _table_of(b"".join(b"%c%s\0" % (INTEGER_MARK, word) for word in respelled.values()))
    vectors = contents.compose(raw, contents.vocab[rows])
    contents.vocab[rows] = contents.own_rows_for(contents.index.table().take(rows), vectors)
    logger.warning(
        "%d words were not in UTF-8. They keep their vectors, but unseen words are hashed as UTF-8",
        len(rows),
    )


def write_facebook(path: Path, model: FacebookModel) -> None:
    """Words are written in UTF-8, and an output matrix that is missing as zeros."""
    wv, s, n_tokens, output = model
    vocab, ngrams = _writable_tables(wv)
    keys = wv.contents.index.table()
    check_keys(keys, b"\0", "a fastText .bin", "a zero byte")
    output = np.broadcast_to(np.float32(0), vocab.shape) if output is None else output
    if output.shape != vocab.shape:
        raise ValueError(f"the output matrix has shape {output.shape}, and needs {vocab.shape}")
    losses = {name: number for number, name in file.LOSSES.items()}
    loss, mode = losses[one_of("loss", s.loss, losses)], file.SKIP_GRAM if s.sg else file.CBOW
    # With no bucket, fastText would divide by zero at any n-gram.
    grams = wv.bucket, wv.min_n, wv.max_n if wv.bucket else 0
    training = s.window, s.epochs, s.min_count, s.negative, s.word_ngrams, loss, mode
    header = file.Header(wv.vector_size, *training, *grams, s.lr_update_rate, s.sample)
    header.check()
    with open_output(path) as stream:
        stream.write(struct.pack(file.SIGNATURE, file.MAGIC, file.VERSION))
        stream.write(struct.pack(file.SETTINGS, *header))
        stream.write(struct.pack(file.SIZES, len(wv), len(wv), 0, whole("n_tokens", n_tokens, 0)))
        stream.write(struct.pack(file.PRUNED, -1))
        stream.write(write_entries(keys, _counts(wv)))
        file.write_matrix(stream, vocab, ngrams)
        file.write_matrix(stream, output)


def as_facebook_model(wv: KeyedVectors) -> FacebookModel:
    """Any vectors, as a model whose training is not known."""
    if not isinstance(wv, FastTextKeyedVectors):
        contents, counts = (
            SubwordContents(wv.contents.index.table(), wv.contents.matrix()),
            _counts(wv),
        )
        wv = FastTextKeyedVectors.over(contents)
        wv.expandos["count"] = counts
    return FacebookModel(wv, FacebookSettings(), int(_counts(wv).sum()), None)


def _counts(wv: KeyedVectors) -> np.ndarray:
    counts = wv.expandos.get("count", ())
    counts = counts if len(counts) == len(wv) else ranks_as_counts(len(wv))["count"]
    return np.maximum(0, np.asarray(counts, np.int64))


def _writable_tables(wv: FastTextKeyedVectors) -> tuple[Floats, Floats]:
    """The tables, if fastText would make from them the vectors that `wv` gives."""
    if wv.subwords.jamo and wv.bucket:
        raise ValueError(
            "a model with jamo=True cannot be written as a .bin: fastText does not split Hangul, "
            "and would take the wrong n-grams. Use save(), or save_word2vec_format() for its words"
        )
    if not len(wv):
        raise ValueError("a model with no words cannot be written as a .bin")
    vectors, keys, tables = wv.contents.matrix(), wv.contents.index.table(), wv.contents.tables()
    for start in range(0, len(keys), 8 * BLOCK):
        part = slice(start, start + 8 * BLOCK)
        own = tables[0][part]
        gaps = wv.contents.compose(keys.take(start + np.arange(len(own))), own)
        gaps -= vectors[part]
        is_close = np.abs(gaps, out=gaps).max(axis=1) <= 1e-5 * (1 + np.abs(own).max(axis=1))
        if not is_close.all():
            raise ValueError(
                f"the vector of {keys[start + int(is_close.argmin())]!r} is not what vectors_vocab "
                "and vectors_ngrams give, and a .bin holds only those: call adjust_vectors(), and "
                "set a vector with wv[key] = vector"
            )
    return tables
