"""Corpus files and token lists, against Python's own splitting. The first byte picks options."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from unittest import mock

from sklearn.feature_extraction.text import CountVectorizer

import fastembed as fe
from fastembed.text import decoding, documents, reading
from fuzz.common import lines_of, read_or_refused
from tests.text.test_corpus import SPLITTERS, TRICKY

MODEL = fe.NgramModel(["a b a", "b 한 a"], smoothing="add-k")


def seeds() -> Iterator[bytes]:
    texts = [
        f"\ufeffthe cat\r\n\n{TRICKY}\ra b 한 a_word_of_more_than_sixteen_bytes É 12".encode(),
        b'{"text": "a b\\ud800"}\n\n{"text": null}\n{"id": 1}',
        b"a \xf0\x9f\x98 \xed\xa0\x80 \xfd1\xfe\xff\n" * 40,
    ]
    return (bytes([options]) + text for options in range(0, 256, 7) for text in texts)


def check(data: bytes, folder: Path) -> None:
    options, data = data[0] if data else 0, data[1:]
    tokenize, errors = list(SPLITTERS)[options & 1], ("strict", "replace")[options >> 1 & 1]
    with (
        mock.patch.object(decoding, "READ_SIZE", (3, 64, 999, 9999)[options >> 2 & 3]),
        mock.patch.object(documents, "PIECE", 50),
        mock.patch.object(reading, "SLICE", (20, 9999)[options >> 4 & 1]),
    ):
        reader = CHECKS[options >> 5 & 3]
        reader(data, folder / "corpus.txt", tokenize, errors, workers=1 + (options >> 7))


def plain(data: bytes, path: Path, tokenize: str, errors: str, workers: int) -> None:
    options = {"tokenize": tokenize, "errors": errors, "workers": workers}
    corpus = read_or_refused(fe.Corpus, path, data, **options)
    try:
        expected = list(map(SPLITTERS[tokenize], lines_of(data.decode(errors=errors))))
    except UnicodeError:
        assert corpus is None
        return
    assert list(corpus) == expected
    words = corpus.vocabulary()
    counted = list(zip(words.keys, words.counts.tolist(), strict=True))
    assert counted == Counter(chain(*expected)).most_common()
    if errors == "strict" and tokenize == "whitespace":
        cut = [line[i : i + 3] for line in expected for i in range(0, len(line), 3)]
        assert list(fe.Corpus(fe.LineSentence(path, max_sentence_length=3))) == cut


def records(data: bytes, path: Path, tokenize: str, errors: str, workers: int) -> None:
    options = {"tokenize": tokenize, "errors": errors, "workers": workers}
    corpus = read_or_refused(fe.Corpus, path, data, field="text", **options)
    if corpus is not None:
        lines = filter(str.strip, lines_of(data.decode(errors=errors)))
        texts = (json.loads(line).get("text") or "" for line in lines)
        assert list(corpus) == list(map(SPLITTERS[tokenize], texts))


def in_memory(data: bytes, path: Path, tokenize: str, errors: str, workers: int) -> None:
    texts = ["", *data.decode(errors="surrogateescape").split("|")]
    split = list(map(SPLITTERS[tokenize], texts))
    assert list(fe.Corpus(texts, tokenize=tokenize, workers=workers)) == split
    scores = [MODEL.score(text, tokenize=tokenize) for text in texts]
    assert scores == [MODEL.score(tokens) for tokens in split]
    tokens = [[*text.split(" "), len(text) - 3, 7 ** len(text[:99])] for text in texts]
    assert list(fe.Corpus(tokens, workers=workers)) == tokens


def terms(data: bytes, path: Path, tokenize: str, errors: str, workers: int) -> None:
    texts = ["some words", *data.decode(errors="replace").split("|")]
    options = {
        "analyzer": "word" if tokenize == "words" else "char_wb",
        "strip_accents": None if errors == "strict" else "unicode",
        "ngram_range": (1, 2),
    }
    ours, theirs = fe.CountVectorizer(n_jobs=workers, **options), CountVectorizer(**options)
    expected = theirs.fit_transform(texts)
    assert (ours.fit_transform(texts) != expected).nnz == 0
    assert ours.vocabulary_ == theirs.vocabulary_
    assert (ours.transform(texts) != expected).nnz == 0


CHECKS = plain, records, in_memory, terms
